"""Leads from a position in a shard to its sample, with nothing but the release's own files."""

import gzip
import zlib
from pathlib import Path
from typing import Any

import msgspec
import pyarrow as pa
import pyarrow.parquet as pq

from afcs_store.errors import UsageError
from afcs_store.export.files.lineage import lineage_path
from afcs_store.export.files.manifest import read_manifest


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


def locate(shard: Path | str, position: int) -> Origin:
    """`position` counts from 0: tokens in a token shard, and lines or rows in a text shard."""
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
