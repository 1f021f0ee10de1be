"""Write a token shard's lineage, and find the sample at any position of any shard."""

import gzip
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from afcs_store.errors import UsageError
from afcs_store.export.files.manifest import read_manifest
from afcs_store.export.formats.format import Write, token_ends
from afcs_store.export.formats.parquet import open_parquet

COLUMNS = ("fact_ids", "document_id", "source", "source_id", "title", "url", "revision_id")


class Origin(msgspec.Struct, frozen=True, kw_only=True):
    """A sample's place in its shard, with the end exclusive, and its source at the export."""

    release_id: str
    """Empty where the shard lies outside its release."""
    start: int
    end: int
    sample_id: int
    fact_ids: list[int]
    document_id: int
    source_id: str
    title: str
    url: str | None
    revision_id: int | None


def lineage_path(shard: Path) -> Path:
    """That of `tokens/train/part-00000.ds` is `lineage/train/part-00000.parquet`."""
    split = shard.parent
    return split.parent.parent / "lineage" / split.name / f"{shard.name.partition('.')[0]}.parquet"


@contextmanager
def open_lineage(shard: Path) -> Iterator[Write]:
    path = lineage_path(shard)
    path.parent.mkdir(parents=True, exist_ok=True)
    position = 0
    with open_parquet(path) as write_rows:

        def write(samples: pa.Table) -> None:
            nonlocal position
            ends = token_ends(samples, position)
            places = {"start": np.append(position, ends[:-1]), "end": ends}
            sources = {name: samples[name] for name in COLUMNS}
            write_rows(pa.table(places | {"sample_id": samples["id"]} | sources))
            position = int(ends[-1])

        yield write


def locate(shard: Path | str, position: int) -> Origin:
    """The sample at `position`, which counts a shard's tokens, lines or rows from 0."""
    path = Path(shard).absolute()
    if not path.is_file():
        raise UsageError(f"{shard} is no file. Give one of a release's shards.")
    manifest = read_manifest(path.parent.parent.parent)
    try:
        row = _row(path, position) | {"release_id": manifest.id if manifest else ""}
        return msgspec.convert(row, Origin)
    except (OSError, EOFError, KeyError, ValueError, zlib.error, pa.ArrowException) as error:
        raise UsageError(
            f"{shard} cannot be read as a shard of samples ({error}). "
            "Give one as `afcs export` wrote it."
        ) from None


def _row(shard: Path, position: int) -> dict[str, Any]:
    if lineage_path(shard).is_file():
        return _token(shard, position)
    one_row = {"start": position, "end": position + 1}
    if shard.name.endswith(".jsonl.gz"):
        return _line(shard, position) | one_row
    if shard.suffix == ".parquet" and "fact_ids" in pq.read_schema(shard).names:
        return _parquet_row(shard, position) | one_row
    raise UsageError(
        f"{shard} has no lineage at {lineage_path(shard)}. "
        "Give a shard inside its release, such as DIR/tokens/train/part-00000.npy."
    )


def _token(shard: Path, position: int) -> dict[str, Any]:
    path = lineage_path(shard)
    rows = pq.read_table(path, filters=[("start", "<=", position), ("end", ">", position)])
    if not len(rows):
        tokens = pq.read_table(path, columns=["end"])["end"][-1].as_py()
        raise _beyond(shard, "token", position, tokens)
    return dict(rows.to_pylist()[0])


def _line(shard: Path, position: int) -> dict[str, Any]:
    count = 0
    with gzip.open(shard) as lines:
        for count, line in enumerate(lines, 1):
            if count - 1 == position:
                return dict(msgspec.json.decode(line, type=dict)["metadata"])
    raise _beyond(shard, "line", position, count)


def _parquet_row(shard: Path, position: int) -> dict[str, Any]:
    start = 0
    with pq.ParquetFile(shard) as file:
        for group in range(file.num_row_groups):
            end = start + file.metadata.row_group(group).num_rows
            if start <= position < end:
                [row] = file.read_row_group(group).slice(position - start, 1).to_pylist()
                return dict(row, sample_id=row["id"])
            start = end
    raise _beyond(shard, "row", position, start)


def _beyond(shard: Path, unit: str, position: int, count: int) -> UsageError:
    return UsageError(f"{shard} has no {unit} {position}. Give one from 0 to {count - 1}.")
