"""Megatron-LM's indexed dataset: a `.bin` of ids and its `.idx`, one sequence a sample."""

import struct
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from afcs_store.export.formats.format import Encoding, TokenFormat, Write

HEADER = struct.Struct("<9sQBQQ")
MAGIC, VERSION = b"MMIDIDX\0\0", 1
DTYPE_CODES = {"int32": 4, "uint16": 8}


@contextmanager
def _open(path: Path, encoding: Encoding) -> Iterator[Write]:
    lengths: list[NDArray[np.int32]] = []
    with path.open("wb") as tokens:

        def write(samples: pa.Table) -> None:
            tokens.write(encoding.to_bytes(samples))
            lengths.append(np.array(samples["tokens"], "<i4"))

        yield write
    _write_index(path.with_suffix(".idx"), np.concatenate(lengths), encoding)


def _write_index(path: Path, lengths: NDArray[np.int32], encoding: Encoding) -> None:
    count = len(lengths)
    starts = (lengths.cumsum(dtype=np.int64) - lengths) * encoding.width
    with path.open("wb") as index:
        index.write(HEADER.pack(MAGIC, VERSION, DTYPE_CODES[encoding.dtype], count, count + 1))
        index.write(lengths.tobytes())
        index.write(starts.astype("<i8").tobytes())
        index.write(np.arange(count + 1, dtype="<i8").tobytes())


FORMAT = TokenFormat(
    folder="tokens",
    suffix=".bin",
    open=_open,
    dtype=lambda size: "uint16" if size < 65_500 else "int32",
)
