"""Shuffle samples on disk, into an order that follows from the seed and the texts alone."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from itertools import chain, pairwise
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from afcs_store.export.streams import Spool
from afcs_store.hashing import number

ORDER = ("shuffle_key", "hash", "text", "priority", "document_key", "id")
"""Copies of one text are neighbours in this order, and the first is the one that is kept."""
RUN_BYTES = 48 << 20
"""The most that is sorted in memory at once."""
BITS = 7
"""128 open files, which every system allows."""


def random_keys(samples: pa.Table, *seed: object) -> NDArray[np.uint64]:
    """64 random bits for each text: its hash and the seed, through SplitMix64's finalizer."""
    if not len(samples):
        return np.empty(0, np.uint64)
    hashes = samples["hash"].combine_chunks()
    halves = np.frombuffer(hashes.buffers()[1], "<u8", 2 * len(hashes), 16 * hashes.offset)
    keys = halves[::2] ^ np.uint64(number(*seed))
    keys = (keys ^ keys >> 30) * np.uint64(0xBF58476D1CE4E5B9)
    keys = (keys ^ keys >> 27) * np.uint64(0x94D049BB133111EB)
    return np.asarray(keys ^ keys >> 31, np.uint64)


def is_duplicate(samples: pa.Table) -> NDArray[np.bool_]:
    """Which of some shuffled samples have the text of the one before."""
    texts = samples["text"]  # some stored hashes are of a question without its answer
    return np.append(False, pc.equal(texts[1:], texts[:-1]).to_numpy())


def shuffled(tables: Iterable[pa.Table], stem: Path, shift: int = 64 - BITS) -> Iterator[pa.Table]:
    """Sort samples into `ORDER`, with the same memory at any size.

    Rows go to a file by the top bits of their key, and a file that is still too large is divided
    by the next bits. Rows with the same key come out in one table.
    """
    runs = _runs(tables)
    first = next(runs, None)
    if first is None:
        return
    if first.nbytes < RUN_BYTES or shift < 0:
        whole = pa.concat_tables([first, *runs])
        del first
        whole = whole.sort_by([(name, "ascending") for name in ORDER])
        yield whole
        return
    buckets = [Spool(stem.with_name(f"{stem.name}-{number}")) for number in range(1 << BITS)]
    runs = chain(iter([first]), runs)
    del first
    _scatter(runs, buckets, shift)
    for bucket in buckets:
        yield from shuffled(bucket.drain(), bucket.path, shift - BITS)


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
