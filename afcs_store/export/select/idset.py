"""Sets of ids that stay small at a billion members."""

from array import array
from collections.abc import Iterator
from itertools import islice

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pyroaring import BitMap64 as IdSet

__all__ = ["IdSet", "id_set", "in_parts", "is_in"]

PART = 100_000


def id_set(ids: ArrayLike) -> IdSet:
    return IdSet(array("Q", np.sort(np.asarray(ids, np.uint64)).tobytes()))


def is_in(ids: ArrayLike, members: IdSet) -> NDArray[np.bool_]:
    present = (id_set(ids) & members).to_array()
    return np.isin(np.asarray(ids, np.int64), np.asarray(present, np.int64))


def in_parts(members: IdSet) -> Iterator[list[int]]:
    """The ids in order, as many at a time as one short statement can take."""
    ids = iter(members)
    while part := list(islice(ids, PART)):
        yield part
