"""Streams of tables that are too large for memory: worked on by threads, or kept on disk."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Self, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Item = TypeVar("Item")
Result = TypeVar("Result")


def prefetch_map(
    function: Callable[[Item], Result], items: Iterable[Item], threads: int = 2
) -> Iterator[Result]:
    """`map` on threads, in order. Unlike `Executor.map`, it holds only a few items at a time.

    Postgres, Arrow, zlib and tokenizers all work without the GIL.
    """
    with ThreadPoolExecutor(threads) as pool:
        running: deque[Future[Result]] = deque()
        for item in items:
            running.append(pool.submit(function, item))
            if len(running) > threads:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()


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

    def fill(self, tables: Iterable[pa.Table]) -> Self:
        with self.writing() as write:
            for table in tables:
                write(table)
        return self

    def __iter__(self) -> Iterator[pa.Table]:
        if self.path.exists():
            with pa.OSFile(str(self.path)) as file:
                yield from (pa.table(batch) for batch in pa.ipc.open_stream(file))

    def drain(self) -> Iterator[pa.Table]:
        """Read for the last time, and give the space back."""
        yield from self
        self.path.unlink(missing_ok=True)


def among(values: pa.ChunkedArray, others: pa.Array | pa.ChunkedArray) -> NDArray[np.bool_]:
    return np.asarray(pc.is_in(values, others), np.bool_)
