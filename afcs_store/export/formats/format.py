"""What a format declares, and what its writer is given."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path

import numpy as np
import pyarrow as pa
from msgspec import Struct
from numpy.typing import NDArray

from afcs_store.export.files.manifest import Vocabulary
from afcs_store.export.options import ExportOptions

Write = Callable[[pa.Table], None]
"""Appends rows to an open shard."""


class Encoding(Struct, frozen=True):
    """How tokens are stored."""

    vocabulary: Vocabulary
    dtype: str
    sequence_length: int | None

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
    questions_only: bool = False
    """Whether it holds only the samples that are one question and its answer."""
    with_facts: bool = False
    """Whether the facts that its samples state go beside them."""
    numbers_copies: bool = False
    """Whether the copies that `--repeat` makes have ids of their own."""
    own_options: tuple[str, ...] = ()
    """The fields of `ExportOptions` that no other format reads."""
    extra_files: Callable[[str, ExportOptions], dict[str, str]] = lambda folder, options: {}
    """The names and texts of further files, for a release that will lie in this folder."""


class TextFormat(Layout, frozen=True, kw_only=True):
    open: Callable[[Path], AbstractContextManager[Write]]


class TokenFormat(Layout, frozen=True, kw_only=True):
    open: Callable[[Path, Encoding], AbstractContextManager[Write]]
    dtype: Callable[[int], str]
    """The integer type that its reader expects for a vocabulary of this size."""


Format = TextFormat | TokenFormat


def token_ends(samples: pa.Table, start: int) -> NDArray[np.int64]:
    """Where each sample ends, when the first begins at token `start` of its shard."""
    return start + np.cumsum(samples["tokens"], dtype=np.int64)
