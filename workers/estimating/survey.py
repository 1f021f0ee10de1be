"""Chooses a pilot's documents in one pass over a source, and scales what they show up to it.

Every record is counted with its size. Up to a thousand, chosen at random, are parsed, which tells
how much text the source has. The pilot is drawn from those, each with a chance in proportion to its
text, since that is where the cost is.
"""

import heapq
import math
import random
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from afcs_store.hashing import number
from afcs_store.ingest import IngestReport
from afcs_store.sources.record import Fault, Parsed, Record, Skip

PARSED = 1000
"""The most records that are held and parsed, unless the pilot itself is larger."""
OVERHEAD = 100
"""What any document costs, in characters of text."""
Z = 1.96

Floats = NDArray[np.float64]


class Range(NamedTuple):
    estimate: float
    low: float
    high: float
    """With `low`, a 95% interval for the error of sampling."""


class _Measured(NamedTuple):
    record: Record
    text: int
    """Characters to extract from. Zero for a record that is no document after all."""
    prose_share: float


class Survey:
    """Reads a whole source, writing nothing, and chooses `size` documents of it as the `pilot`."""

    def __init__(
        self,
        found: Iterable[Record | Skip | Fault],
        size: int,
        seed: int,
        progress: Callable[[int], None] | None = None,
    ) -> None:
        self.passed_over = IngestReport()
        self._records = self._size = 0
        held = self._count(found, max(PARSED, 4 * size), seed, progress)
        latest = {(record.source, record.source_id): record for record in held}
        self._measured = [
            self._measure(record, is_replaced=latest[record.source, record.source_id] is not record)
            for record in held
        ]
        # In this order an even draw takes the right mix of prose and tables.
        documents = sorted((d for d in self._measured if d.text), key=lambda d: d.prose_share)
        chances = _chances([each.text for each in documents], size)
        drawn = _draw(chances, random.Random(seed).random())
        self.pilot, self._chances = [documents[at].record for at in drawn], chances[drawn]

    def _count(
        self,
        found: Iterable[Record | Skip | Fault],
        most: int,
        seed: int,
        progress: Callable[[int], None] | None,
    ) -> list[Record]:
        """Count all the records, and return some at random, in their order."""
        kept: list[tuple[int, int, Record]] = []
        for each in found:
            if not isinstance(each, Record):
                self.passed_over.pass_over(each)
                continue
            self._records += 1
            self._size += _size(each)
            push = heapq.heappush if len(kept) < most else heapq.heappushpop
            push(kept, (number(seed, each.source, each.source_id), self._records, each))
            if progress:
                progress(self._records)
        return [record for _, _, record in sorted(kept, key=lambda entry: entry[1])]

    def _measure(self, record: Record, is_replaced: bool) -> _Measured:
        parsed = Skip("repeated id") if is_replaced else record.parse()
        if not isinstance(parsed, Parsed):
            self.passed_over.pass_over(parsed)
            return _Measured(record, 0, 0)
        units = parsed.document.units
        parts = [(unit, part) for unit in units for part in unit.segments if not part.hole]
        text = sum(len(part.text) for _, part in parts) + OVERHEAD
        prose = sum(len(part.text) for unit, part in parts if unit.is_prose)
        return _Measured(record, text, prose / text)

    def documents(self) -> Range:
        ones = np.ones(len(self._measured))
        is_document = [each.text > 0 for each in self._measured]
        scale, variance = self._scale(is_document, ones, self._records)
        return _range(sum(is_document) * scale, Z * math.sqrt(variance))

    def total(self, of_pilot: ArrayLike) -> Range:
        """The whole source's sum of a figure, from its value for each document of the pilot."""
        weighted = np.asarray(of_pilot, float) / self._chances
        texts, sizes = np.array([(each.text, _size(each.record)) for each in self._measured]).T
        scale, variance = self._scale(texts, sizes, self._size)
        margin = Z**2 * variance
        is_drawn = self._chances < 1
        if (count := int(is_drawn.sum())) and weighted.any():
            drawn, left_out = weighted[is_drawn], 1 - self._chances[is_drawn]
            # One document shows no spread, so it is taken to be as large as the figure.
            spread = (drawn - drawn.mean()) ** 2 * count / (count - 1) if count > 1 else drawn**2
            margin += _student(count - 1) ** 2 * (left_out @ spread) / weighted.sum() ** 2
        return _range(weighted.sum() * scale, math.sqrt(margin))

    def _scale(self, values: ArrayLike, sizes: Floats, whole: int) -> tuple[float, float]:
        """From the parsed records to all of them: the factor, and its relative variance."""
        found = np.asarray(values, float)
        residuals = found - sizes * found.sum() / sizes.sum()
        unseen = 1 - len(found) / self._records
        return whole / sizes.sum(), unseen * (residuals @ residuals) / found.sum() ** 2


def _size(record: Record) -> int:
    return record.size + OVERHEAD


def _chances(weights: Sequence[int], count: int) -> Floats:
    """In proportion to the weights, adding up to `count`, with none over one."""
    shares, chances = np.array(weights, float), np.ones(len(weights))
    is_open = np.full(len(weights), count < len(weights))
    while is_open.any():
        chances[is_open] = shares[is_open] * (count - (~is_open).sum()) / shares[is_open].sum()
        if not (chances[is_open] >= 1).any():
            break
        is_open &= chances < 1
        chances[~is_open] = 1
    return chances


def _draw(chances: Floats, start: float) -> NDArray[np.intp]:
    """Lay the chances end to end, and take the ones at `start` and at each whole step from it."""
    steps = np.floor(np.cumsum([0, *chances]) + start)
    return np.flatnonzero(np.diff(steps))


def _student(freedom: int) -> float:
    """Student's factor for a 95% interval, to within 2% from four degrees of freedom on."""
    return Z + 2.4 / max(freedom, 1) + 3 / max(freedom, 1) ** 2


def _range(estimate: float, margin: float) -> Range:
    """The margin is relative, and is applied as a factor, since the figures are skewed."""
    return Range(estimate, estimate * math.exp(-margin), estimate * math.exp(margin))
