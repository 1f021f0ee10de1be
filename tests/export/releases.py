"""Read a release back."""

import gzip
import json
from pathlib import Path
from typing import Any

import pyarrow.parquet as pq


def lines(folder: Path, split: str = "train") -> list[dict[str, Any]]:
    shards = sorted(folder.glob(f"*/{split}/*.jsonl.gz"))
    return [
        json.loads(line)
        for shard in shards
        for line in gzip.decompress(shard.read_bytes()).splitlines()
    ]


def texts(folder: Path, split: str = "train") -> list[str]:
    return [line["text"] for line in lines(folder, split)]


def ids(folder: Path, split: str = "train") -> list[int]:
    return [line["metadata"]["sample_id"] for line in lines(folder, split)]


def rows(folder: Path) -> list[dict[str, Any]]:
    return [
        row for file in sorted(folder.glob("*.parquet")) for row in pq.read_table(file).to_pylist()
    ]


def contents(folder: Path) -> dict[str, bytes]:
    files = (path for path in folder.rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}
