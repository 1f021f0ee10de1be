"""Lead from any position in a token shard back to its sample, facts and revision."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pyarrow as pa

from afcs_store.export.formats.format import Write, token_ends
from afcs_store.export.formats.parquet import open_parquet

COLUMNS = ("fact_ids", "document_id", "source", "source_id", "title", "url", "revision_id")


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
