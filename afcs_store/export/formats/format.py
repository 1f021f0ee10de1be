"""What a format declares, and what its writer is given."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path

import numpy as np
import pyarrow as pa
from msgspec import Struct
from numpy.typing import NDArray

from afcs_store.export.files.manifest import Vocabulary

Write = Callable[[pa.Table], None]
"""Appends rows to an open shard."""


class Encoding(Struct, frozen=True):
    """How tokens are stored."""

    vocabulary: Vocabulary
    dtype: str
    sequence_length: int

    @property
    def width(self) -> int:
        return np.dtype(self.dtype).itemsize

    def to_bytes(self, samples: pa.Table) -> bytes:
        return self.ids(samples).tobytes()

    def ids(self, samples: pa.Table) -> NDArray[np.integer]:
        """The samples' tokens back to back, little-endian."""
        ids = samples["input_ids"].combine_chunks().flatten()
        return np.asarray(ids).astype(np.dtype(self.dtype).newbyteorder("<"))


class Layout(Struct, frozen=True, kw_only=True):
    """Shards lie at FOLDER/SPLIT/part-NNNNN + SUFFIX."""

    folder: str
    suffix: str
    config: bool = False
    """Whether the dataset card lists the shards, for `datasets.load_dataset`."""


class TextFormat(Layout, frozen=True, kw_only=True):
    open: Callable[[Path], AbstractContextManager[Write]]
    sample_formats: tuple[str, ...] = ()
    """The only samples that it can hold, if it cannot hold all."""
    with_facts: bool = False


class TokenFormat(Layout, frozen=True, kw_only=True):
    open: Callable[[Path, Encoding], AbstractContextManager[Write]]
    dtype: Callable[[int], str]
    """The integer type that its reader expects for a vocabulary of this size."""


Format = TextFormat | TokenFormat


def token_ends(samples: pa.Table, start: int) -> NDArray[np.int64]:
    """Where each sample ends, when the first begins at token `start` of its shard."""
    return start + np.cumsum(samples["tokens"], dtype=np.int64)
