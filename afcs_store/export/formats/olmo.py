"""OLMo-core's token files: ids with no header, and a gzipped CSV of where each sample lies."""

import gzip
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

from afcs_store.export.formats.format import Encoding, TokenFormat, Write, token_ends
from afcs_store.export.formats.jsonl import LEVEL
from afcs_store.export.options import ExportOptions

BARE_CSV = pyarrow.csv.WriteOptions(include_header=False, quoting_style="none")


@contextmanager
def _open(path: Path, encoding: Encoding) -> Iterator[Write]:
    position = written = 0
    with (
        path.open("wb") as tokens,
        gzip.GzipFile(path.with_suffix(".csv.gz"), "wb", LEVEL, mtime=0) as sidecar,
    ):

        def write(samples: pa.Table) -> None:
            nonlocal position, written
            ends = token_ends(samples, position)
            rows = {
                "start": np.append(position, ends[:-1]),
                "end": ends,
                "id": samples["id"],
                "src": pa.repeat(f"lineage/{path.parent.name}/{path.stem}.parquet", len(samples)),
                "loc": written + np.arange(1, len(samples) + 1),
            }
            pyarrow.csv.write_csv(pa.table(rows), sidecar, BARE_CSV)
            tokens.write(encoding.to_bytes(samples))
            position, written = int(ends[-1]), written + len(samples)

        yield write


def _source_list(folder: str, options: ExportOptions) -> dict[str, str]:
    """The mix for `SourceMixtureList.from_yaml`, whose paths start from the working directory."""
    if options.share is None:
        return {}
    sources = [
        ("base", round(1 - options.share, 12), options.base or ["base/*.npy"]),
        ("afcs", options.share, [f"{folder}/{FORMAT.folder}/train/*{FORMAT.suffix}"]),
    ]
    entries = (
        f"  - source_name: {name}\n"
        f"    target_ratio: {np.format_float_positional(ratio, trim='0')}\n"
        f"    paths: {json.dumps(list(map(str, paths)), ensure_ascii=False)}\n"
        for name, ratio, paths in sources
        if ratio
    )
    return {"olmo-sources.yaml": "sources:\n" + "".join(entries)}


FORMAT: TokenFormat = TokenFormat(
    folder="tokens",
    suffix=".npy",
    open=_open,
    dtype=lambda size: np.min_scalar_type(size - 1).name,
    own_options=("base",),
    extra_files=_source_list,
)
