"""Tables that wait on disk, and a sort of them that takes the same memory at any size."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import chain, pairwise
from pathlib import Path

import numpy as np
import pyarrow as pa

RUN_BYTES = 48 << 20
"""The most that is sorted in memory at once."""
BITS = 7
"""128 open files, which every system allows."""


class Spool:
    """Tables that are written once and read in that order any number of times."""

    def __init__(self, path: Path) -> None:
        self.path = path

    @contextmanager
    def writing(self) -> Iterator[Callable[[pa.Table], None]]:
        with ExitStack() as stack:
            stream = None

            def write(table: pa.Table) -> None:
                nonlocal stream
                if len(table):
                    if stream is None:
                        file = stack.enter_context(pa.OSFile(str(self.path), "wb"))
                        stream = stack.enter_context(pa.ipc.new_stream(file, table.schema))
                    stream.write_table(table.combine_chunks())

            yield write

    def __iter__(self) -> Iterator[pa.Table]:
        if self.path.exists():
            with pa.OSFile(str(self.path)) as file:
                yield from (pa.table(batch) for batch in pa.ipc.open_stream(file))

    def drain(self) -> Iterator[pa.Table]:
        """Read for the last time, and give the space back."""
        yield from self
        self.path.unlink(missing_ok=True)


def sort_by_lot(
    tables: Iterable[pa.Table], stem: Path, ties: Sequence[str], shift: int = 64 - BITS
) -> Iterator[pa.Table]:
    """Sort by the `shuffle_key` column, whose 64 bits are evenly spread, and then by `ties`.

    Rows go to a file by the top bits of their key, and a file that is still too large is divided
    by the next bits. Rows with one shuffle_key come out in one table.
    """
    runs = _runs(tables)
    first = next(runs, None)
    if first is None:
        return
    if first.nbytes < RUN_BYTES or shift < 0:
        whole = pa.concat_tables([first, *runs])
        del first
        whole = whole.sort_by([(name, "ascending") for name in ("shuffle_key", *ties)])
        yield whole
        return
    buckets = [Spool(stem.with_name(f"{stem.name}-{number}")) for number in range(1 << BITS)]
    runs = chain(iter([first]), runs)
    del first
    _scatter(runs, buckets, shift)
    for bucket in buckets:
        yield from sort_by_lot(bucket.drain(), bucket.path, ties, shift - BITS)


def _runs(tables: Iterable[pa.Table]) -> Iterator[pa.Table]:
    """The rows, in tables of at least `RUN_BYTES` but for the last."""
    waiting: list[pa.Table] = []
    size = 0
    for table in filter(len, tables):
        waiting.append(table)
        size += table.nbytes
        if size >= RUN_BYTES:
            yield _take_all(waiting)
            size = 0
    if waiting:
        yield _take_all(waiting)


def _take_all(tables: list[pa.Table]) -> pa.Table:
    whole = pa.concat_tables(tables)
    tables.clear()
    return whole


def _scatter(runs: Iterable[pa.Table], buckets: list[Spool], shift: int) -> None:
    with ExitStack() as stack:
        writers = [stack.enter_context(bucket.writing()) for bucket in buckets]
        for run in runs:
            numbers = ((run["shuffle_key"].to_numpy() >> shift) % len(buckets)).astype(np.uint8)
            grouped = run.take(np.argsort(numbers, kind="stable"))
            ends = np.bincount(numbers, minlength=len(buckets)).cumsum()
            for write, (start, end) in zip(writers, pairwise([0, *ends]), strict=True):
                write(grouped[start:end])
