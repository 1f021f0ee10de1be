"""Cut a stream of rows into the train and validation shards of a format."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from afcs_store.export.formats.format import Encoding, Format, TextFormat, Write
from afcs_store.export.origins import open_lineage

SPLITS = ("train", "validation")


class Shards(ExitStack):
    """One split's files. A shard closes with the row that brings it to `size` bytes."""

    def __init__(self, folder: Path, format: Format, encoding: Encoding | None, size: int) -> None:
        super().__init__()
        self._folder, self._format, self._encoding, self._size = folder, format, encoding, size
        self._writers: list[Write] = []
        self._opened = 0
        self._room = 0

    def write(self, rows: pa.Table) -> None:
        while len(rows):
            if self._room <= 0:
                self._open_next()
            filled = self._bytes(rows).cumsum()
            count = min(int(np.searchsorted(filled, self._room)) + 1, len(rows))
            for write in self._writers:
                write(rows[:count])
            self._room -= int(filled[count - 1])
            rows = rows[count:]

    def _bytes(self, rows: pa.Table) -> NDArray[np.int64]:
        """Each row's size before compression, so that the cuts do not depend on a library."""
        if self._encoding:
            return np.asarray(rows["tokens"], np.int64) * self._encoding.width
        texts = [name for name in ("text", "statement", "evidence") if name in rows.column_names]
        lengths = [np.asarray(pc.binary_length(rows[name])) for name in texts]
        return np.asarray(np.sum(lengths, axis=0), np.int64)

    def _open_next(self) -> None:
        self.close()
        self._folder.mkdir(parents=True, exist_ok=True)
        path = self._folder / f"part-{self._opened:05}{self._format.suffix}"
        if isinstance(self._format, TextFormat):
            files = [self._format.open(path)]
        else:
            assert self._encoding
            files = [self._format.open(path, self._encoding), open_lineage(path)]
        self._writers = [self.enter_context(file) for file in files]
        self._opened += 1
        self._room = self._size


@contextmanager
def open_splits(
    release: Path, format: Format, encoding: Encoding | None, size: int
) -> Iterator[Write]:
    """Send each row to the split that its `split` column names."""
    with ExitStack() as stack:
        splits = {
            name: stack.enter_context(
                Shards(release / format.folder / name, format, encoding, size)
            )
            for name in SPLITS
        }

        def write(rows: pa.Table) -> None:
            names = pc.unique(rows["split"]).to_pylist()
            for name in names:
                own = rows if len(names) == 1 else rows.filter(pc.equal(rows["split"], name))
                splits[name].write(own.drop_columns("split"))

        yield write
