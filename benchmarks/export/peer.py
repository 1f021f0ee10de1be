"""datatrove's side of the speed benchmark. It runs in the consumers' environment.

python benchmarks/export/peer.py jsonl|parquet|datatrove INPUT OUTPUT TOKENIZER EOS_TOKEN
"""

import os
import sys

from datatrove.executor import LocalPipelineExecutor
from datatrove.pipeline.readers import JsonlReader
from datatrove.pipeline.tokens.tokenizer import DocumentTokenizer
from datatrove.pipeline.writers import JsonlWriter, ParquetWriter


def main(format: str, source: str, output: str, tokenizer: str, eos_token: str) -> None:
    steps = {
        "jsonl": lambda: JsonlWriter(output),
        "parquet": lambda: ParquetWriter(output),
        "datatrove": lambda: DocumentTokenizer(output, tokenizer, eos_token=eos_token, seed=0),
    }
    pipeline = [JsonlReader(source, add_file_path=False), steps[format]()]
    cores = len(os.sched_getaffinity(0))
    LocalPipelineExecutor(pipeline, tasks=cores, workers=cores, logging_dir=f"{output}/logs").run()


if __name__ == "__main__":
    main(*sys.argv[1:])
