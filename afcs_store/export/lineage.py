"""Lead from any position in a token shard back to its sample, facts and revision."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from afcs_store.errors import UsageError
from afcs_store.export.formats.format import Write, token_ends
from afcs_store.export.formats.parquet import open_parquet

COLUMNS = ("fact_ids", "document_id", "source", "source_id", "title", "url", "revision_id")


class Origin(msgspec.Struct, frozen=True):
    """A sample's place in its shard, in tokens and with the end exclusive, and its source."""

    start: int
    end: int
    sample_id: int
    fact_ids: list[int]
    document_id: int
    source: str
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


def locate(shard: Path, position: int) -> Origin:
    """The sample that holds a token. `position` counts tokens from 0 at the start of the shard."""
    path = lineage_path(Path(shard).absolute())
    if not path.is_file():
        raise UsageError(
            f"{shard} has no lineage at {path}. "
            "Give a token shard inside its release, such as DIR/tokens/train/part-00000.npy."
        )
    rows = pq.read_table(path, filters=[("start", "<=", position), ("end", ">", position)])
    if not len(rows):
        tokens = pq.read_table(path, columns=["end"])["end"][-1].as_py()
        raise UsageError(f"{shard} has no token {position}. Give one from 0 to {tokens - 1}.")
    return msgspec.convert(rows.to_pylist()[0], Origin)
