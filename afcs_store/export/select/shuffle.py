"""The order of a release, which follows from the seed and the texts and from nothing else."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from afcs_store.export.select.spool import sort_by_lot
from afcs_store.hashing import number

TIES = ("hash", "priority", "document_key", "id")
"""Among the copies of one text, the first in this order is the one that is kept."""


def shuffle_keys_of(samples: pa.Table, *seed: object) -> NDArray[np.uint64]:
    """64 random bits for each text: its hash and the seed, through SplitMix64's finalizer."""
    hashes = samples["hash"].combine_chunks()
    halves = np.frombuffer(hashes.buffers()[1], "<u8", 2 * len(hashes), 16 * hashes.offset)
    shuffle_keys = halves[::2] ^ np.uint64(number(*seed))
    shuffle_keys = (shuffle_keys ^ shuffle_keys >> 30) * np.uint64(0xBF58476D1CE4E5B9)
    shuffle_keys = (shuffle_keys ^ shuffle_keys >> 27) * np.uint64(0x94D049BB133111EB)
    return np.asarray(shuffle_keys ^ shuffle_keys >> 31, np.uint64)


def shuffled(batches: Iterable[pa.Table], stem: Path) -> Iterator[pa.Table]:
    """The samples in the order of their shuffle_keys, where the copies of a text are neighbours."""
    return sort_by_lot(batches, stem, TIES)


def is_duplicate(samples: pa.Table) -> NDArray[np.bool_]:
    """Which of some shuffled samples have the text of the one before."""
    hashes = samples["hash"]
    return np.append(False, pc.equal(hashes[1:], hashes[:-1]).to_numpy())
