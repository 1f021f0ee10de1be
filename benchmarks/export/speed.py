"""Time `afcs export` and datatrove on the same samples and cores, one after the other.

    python -m benchmarks.export.speed [jsonl] [parquet] [parquet+facts] [datatrove]

It needs a store from `benchmarks.scale.fill` and the environment of `make consumers`. afcs starts
from Postgres, and selects, deduplicates and shuffles. datatrove starts from plain JSON Lines, one
file and one worker a core, with the fields that afcs writes; to tokenize, it gets only ids and
texts.
"""

import gzip
import itertools
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import pyarrow.parquet as pq
from huggingface_hub import hf_hub_download

HERE = Path(__file__).parent
AFCS = Path(sys.executable).with_name("afcs")
PEER = [HERE.parents[1] / ".venv-consumers/bin/python", HERE / "peer.py"]
MODEL, EOS_TOKEN = "HuggingFaceTB/SmolLM2-135M-Instruct", "<|endoftext|>"
OPTIONS = {
    "jsonl": [],
    "parquet": ["--format=parquet", "--no-facts"],
    "parquet+facts": ["--format=parquet"],
    "datatrove": ["--format=datatrove", f"--tokenizer={MODEL}", f"--eos-token={EOS_TOKEN}"],
}


def seconds(*command: object) -> float:
    start = time.perf_counter()
    subprocess.run(list(map(str, command)), check=True, capture_output=True)
    return time.perf_counter() - start


def documents(release: Path, case: str, work: Path) -> Iterator[dict[str, Any]]:
    """What a release holds, as datatrove's documents."""
    if case.startswith("parquet"):
        for path in sorted(release.glob("*/train/*.parquet")):
            for batch in pq.ParquetFile(path).iter_batches():
                for row in batch.to_pylist():
                    text = row.pop("text", None) or row.pop("statement")
                    # datatrove takes its schema from the first row, where a null has no type.
                    row = {name: "" if value is None else value for name, value in row.items()}
                    yield {"id": str(row.pop("id")), "text": text, "metadata": row}
        return
    if case == "datatrove":
        seconds(AFCS, "export", release := work / "texts")
    for path in sorted(release.glob("documents/train/*")):
        with gzip.open(path) as file:
            for line in map(msgspec.json.decode, file):
                yield line if case == "jsonl" else {"id": line["id"], "text": line["text"]}


def deal(rows: Iterable[dict[str, Any]], folder: Path) -> None:
    """Spread rows over one file a core."""
    folder.mkdir(parents=True)
    with ExitStack() as stack:
        paths = [folder / f"{core}.jsonl" for core in os.sched_getaffinity(0)]
        files = [stack.enter_context(path.open("wb")) for path in paths]
        for row, file in zip(rows, itertools.cycle(files)):
            file.write(msgspec.json.encode(row) + b"\n")


def encoded_samples(folder: Path) -> list[int]:
    """A hash of each sample's ids, in no particular order."""
    hashes = []
    for path in folder.rglob("*.ds"):
        ends = np.fromfile(f"{path}.index", "<u8").astype(int)
        hashes += [hash(ids.tobytes()) for ids in np.split(np.fromfile(path, "<u2"), ends[:-1])]
    return sorted(hashes)


def compare(case: str, work: Path) -> str:
    ours = seconds(AFCS, "export", work / "afcs", *OPTIONS[case])
    # A Parquet file has one schema, so the facts are a job of their own.
    jobs = itertools.groupby(
        documents(work / "afcs", case, work), lambda row: "evidence" in row.get("metadata", ())
    )
    tokenizer = hf_hub_download(MODEL, "tokenizer.json")
    peers = 0.0
    for name, rows in jobs:
        deal(rows, source := work / f"input/{name}")
        output = work / f"peer/{name}"
        peers += seconds(*PEER, case.partition("+")[0], source, output, tokenizer, EOS_TOKEN)
    if case == "datatrove":
        assert encoded_samples(work / "afcs") == encoded_samples(work / "peer"), "the ids differ"
    return f"{case}: afcs {ours:.1f} s, datatrove {peers:.1f} s, {peers / ours:.1f} times as fast"


if __name__ == "__main__":
    for case in sys.argv[1:] or OPTIONS:
        with tempfile.TemporaryDirectory() as work:
            print(compare(case, Path(work)), flush=True)
