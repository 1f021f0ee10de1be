"""datatrove's side of the CPU benchmark. It runs in the consumers' environment.

python benchmarks/fleet/peer.py URL FOLDER
"""

import json
import sys
import time

from datatrove.pipeline.inference.run_inference import InferenceConfig, InferenceRunner
from datatrove.pipeline.readers import JsonlReader
from datatrove.pipeline.writers import JsonlWriter


async def rollout(document, generate):
    """The prompt is not written out again, since afcs does not keep it either."""
    body = json.loads(document.text)
    document.text = (await generate(body)).text or " "
    return True


def main(url: str, folder: str) -> None:
    config = InferenceConfig("endpoint", "standin", endpoint_url=url.removesuffix("/v1"))
    writer = JsonlWriter(f"{folder}/output", "${rank}_${chunk_index}.jsonl", compression=None)
    runner = InferenceRunner(rollout, config, writer, checkpoints_local_dir=f"{folder}/checkpoints")
    started = time.process_time()
    runner.run(JsonlReader(f"{folder}/input").run())
    print(time.process_time() - started)


if __name__ == "__main__":
    main(*sys.argv[1:])
