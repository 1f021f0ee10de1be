"""Looks for each reference fact in each recipe's text, and notes how far in it first stands."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from msgspec import Struct

from afcs_store.db.read.comparison import FinishedDocument
from afcs_store.evaluation.compare.corpus import Copying, CountedSample
from afcs_store.evaluation.compare.references import Reference, Source
from afcs_store.evaluation.compare.rule import Text
from afcs_store.evaluation.compare.statements import Statement, statements

DENSITY_EDGES = (20, 100)
DENSITIES = tuple(f"{span} facts a document" for span in ("1-19", "20-99", "100+"))
COPY_SHARE = 0.8
"""Of a statement's words, from which it counts as a copy."""


class Found(Struct, frozen=True):
    statement: str
    tokens: int
    """The least budget at which the recipe covers the fact."""
    own_words: int | None
    """The same without its copied statements."""


class Finding(Struct, frozen=True):
    """One reference fact, and the recipes that cover it."""

    document: int
    title: str
    about: str
    value: str
    groups: list[str]
    found: dict[str, Found]


class Scored(NamedTuple):
    findings: list[Finding]
    left_out: int
    copied: dict[str, tuple[int, int]]
    """For each recipe, the copied words and all the words within the budget."""


class _Written:
    """What one recipe wrote about one document."""

    def __init__(self, samples: Sequence[CountedSample], language: str, copying: Copying) -> None:
        found: list[Statement] = []
        self._ends: list[int] = []
        self._copied: list[tuple[int, int]] = []
        for sample in samples:
            found += (own := statements(sample.text, language))
            pieces = [statement.text for statement in own]
            self._ends += sample.ends(pieces)
            self._copied += copying.of(pieces)
        self._text = Text(found)

    def find(self, reference: Reference) -> Found | None:
        if not (covering := list(self._text.covering(reference.target))):
            return None
        own = (at for at in covering if self._copied[at][0] < COPY_SHARE * self._copied[at][1])
        first, own_words = covering[0], next((self._ends[at] for at in own), None)
        return Found(self._text.statements[first].text, self._ends[first], own_words)

    def copied(self, budget: int) -> tuple[int, int]:
        counts = self._copied[: bisect_right(self._ends, budget)]
        return sum(copied for copied, _ in counts), sum(words for _, words in counts)


def score(
    position: int,
    document: FinishedDocument,
    source: Source,
    references: Iterable[Reference],
    samples: dict[str, list[CountedSample]],
    budget: int,
) -> Scored:
    copying = Copying("\n".join(statement.text for statement in source.text.statements))
    written = {name: _Written(each, document.language, copying) for name, each in samples.items()}
    kept, left_out = source.checkable(references)
    density = DENSITIES[bisect_right(DENSITY_EDGES, len(kept))]
    findings = [
        Finding(
            position,
            document.title,
            reference.about,
            reference.value,
            [density, *source.kinds(reference)],
            {name: found for name, each in written.items() if (found := each.find(reference))},
        )
        for reference in kept
    ]
    return Scored(findings, left_out, {name: each.copied(budget) for name, each in written.items()})
