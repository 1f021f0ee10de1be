"""A recipe's samples in the order in which a budget takes them, and how their wording varies."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, pairwise
from math import ceil
from typing import NamedTuple

from afcs_store.evaluation.matching import words
from afcs_store.evaluation.recall import current_samples
from afcs_store.hashing import number
from afcs_store.synthesis.ledger import Ledger
from afcs_store.synthesis.model import tokens_in

COPIED_RUN = 8
"""Words in a row that the source has too."""
DISTINCT_RUN = 4

Count = Callable[[list[str]], Sequence[int]]
"""The tokens of each text."""


class Budget(NamedTuple):
    tokens: int | None
    """`None` for those of the smallest recipe that wrote anything."""
    measure: Count
    seed: int


class CountedSample(NamedTuple):
    document: int
    text: str
    start: int
    """The tokens of all the samples before it."""
    end: int

    def within(self, budget: int) -> str:
        """The part of the text that fits a budget. Dropping it whole would hurt long samples."""
        return self.text[: len(self.text) * max(budget - self.start, 0) // (self.end - self.start)]

    def ends(self, pieces: Sequence[str]) -> list[int]:
        """For each piece of the text, the least budget that includes it."""
        lengths = list(accumulate(map(len, pieces)))
        return [self.start + ceil((self.end - self.start) * n / lengths[-1]) for n in lengths]


def estimated(texts: list[str]) -> list[int]:
    return [tokens_in(text) for text in texts]


def drawn(ledgers: Sequence[Ledger], budget: Budget) -> list[CountedSample]:
    """Shuffle the samples, with one for every segment before any segment has a second.

    A plain shuffle would waste a small budget on the recipes that write of each part many times.
    """
    ranked = sorted(
        (turn, shuffle_key, document, text)
        for document, ledger in enumerate(ledgers)
        for turn, shuffle_key, text in _turns(ledger, budget.seed)
    )
    spans = pairwise(accumulate(budget.measure([text for *_, text in ranked]), initial=0))
    return [
        CountedSample(at, text, *span) for (*_, at, text), span in zip(ranked, spans, strict=True)
    ]


def _turns(ledger: Ledger, seed: int) -> Iterator[tuple[int, int, str]]:
    used: Counter[int] = Counter()
    keyed = ((number(seed, s.text), s.text, s.segment_ids) for s in current_samples(ledger))
    for shuffle_key, text, segment_ids in sorted(keyed):
        yield min((used[id] for id in segment_ids), default=0), shuffle_key, text
        used.update(segment_ids)


def runs(said: Sequence[str], length: int) -> list[tuple[str, ...]]:
    return list(zip(*(said[start:] for start in range(length)), strict=False))


class Copying:
    """Tells which words of a text were copied from one source."""

    def __init__(self, source: str) -> None:
        self._runs = set(runs(words(source), COPIED_RUN))

    def of(self, pieces: Sequence[str]) -> list[tuple[int, int]]:
        """For each piece of one text, its words that were copied, and all its words."""
        split = [words(piece) for piece in pieces]
        said = [word for piece in split for word in piece]
        starts = (at for at, run in enumerate(runs(said, COPIED_RUN)) if run in self._runs)
        copied = {at for start in starts for at in range(start, start + COPIED_RUN)}
        counts, start = [], 0
        for piece in split:
            counts.append((len(copied.intersection(range(start, start + len(piece)))), len(piece)))
            start += len(piece)
        return counts


def distinct_share(texts: Sequence[str]) -> float | None:
    """The share of four-word runs that are distinct. It falls as a corpus grows."""
    found = [run for text in texts for run in runs(words(text), DISTINCT_RUN)]
    return len(set(found)) / len(found) if found else None
