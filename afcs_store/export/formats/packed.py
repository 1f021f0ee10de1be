"""Samples joined end to end and cut into windows of one length, as a Hugging Face dataset."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from afcs_store.export.formats.format import Encoding, TokenFormat, Write
from afcs_store.export.formats.parquet import open_parquet

SEQUENCE_LENGTH = 8192


@contextmanager
def _open(path: Path, encoding: Encoding) -> Iterator[Write]:
    length = encoding.sequence_length or SEQUENCE_LENGTH
    rest: NDArray[np.integer] = np.empty(0, encoding.dtype)
    with open_parquet(path) as write_windows:

        def write(samples: pa.Table) -> None:
            nonlocal rest
            ids = np.append(rest, encoding.ids(samples))
            whole, rest = np.split(ids, [len(ids) // length * length])
            if len(whole):
                write_windows(_windows(whole, length, length))

        yield write
        if len(rest):  # padded, since dropping it would lose the shard's last facts
            padded = np.pad(rest, (0, length - len(rest)), constant_values=rest[-1])
            write_windows(_windows(padded, length, len(rest)))


def _windows(ids: NDArray[np.integer], length: int, filled: int) -> pa.Table:
    windows = pa.FixedSizeListArray.from_arrays(ids, length)
    return pa.table({"input_ids": windows, "length": np.full(len(windows), filled, np.int32)})


# PyTorch has no use for unsigned ids, and Parquet packs them into as few bits as they need.
FORMAT = TokenFormat(
    folder="windows",
    suffix=".parquet",
    config=True,
    open=_open,
    dtype=lambda size: "int32",
    own_options=("sequence_length",),
)
