"""Tells each row of a planned table in a sentence or two, from patterns that one call writes.

A row's statements each repeat what the table is about, so joined they are stiff and teach little.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from msgspec.structs import replace

from afcs_store.synthesis.afcs import alignment, lines
from afcs_store.synthesis.afcs.passages import in_passages
from afcs_store.synthesis.afcs.patterns import PLACEHOLDER, Pattern, has_bad_forms
from afcs_store.synthesis.afcs.premises import likeness
from afcs_store.synthesis.afcs.source import Source
from afcs_store.synthesis.afcs.verify import verify_alike
from afcs_store.synthesis.afcs.writing import failure, new_sample, progress
from afcs_store.synthesis.ledger import Ledger, grouped
from afcs_store.synthesis.model import tokens_in
from afcs_store.synthesis.options import PassageFormat
from afcs_store.synthesis.records import Fact, Plan, Result, Sample
from afcs_store.synthesis.session import ModelSession
from afcs_store.synthesis.terms import terms

TELLINGS = 3
"""In each realization. The prompt asks for as many."""

Row = list[Fact]
"""The facts of a row, or as many of them as a passage takes."""


def tellings(turn: int) -> range:
    return range(TELLINGS * turn, TELLINGS * (turn + 1))


def alike_rows(facts: Iterable[Fact], ledger: Ledger) -> Iterable[list[Row]]:
    """Rows of several facts, by the patterns that worded them. Those with `@*` are left out."""

    def has_own_pattern(fact: Fact) -> bool:
        plan = ledger.plans.get(fact.slot or 0)
        return plan is not None and not Pattern.of(plan).is_for_any_column

    def kind(row: Row) -> object:
        return ledger.kept(Source).run(ledger.place(row[0])), *(fact.slot for fact in row)

    whole = grouped(filter(has_own_pattern, facts), lambda fact: fact.segment_id).values()
    return grouped((row for own in whole for row in in_passages(own) if row[1:]), kind).values()


@dataclass(frozen=True)
class Retelling:
    """One call's rows, which the same patterns have worded."""

    rows: list[Row]
    turn: int
    format: PassageFormat
    threshold: float
    ledger: Ledger

    async def write(self, session: ModelSession) -> list[Result]:
        had = self.ledger.kept(progress).by_fact[self.rows[0][0].id]
        example = " ".join(fact.statement for fact in self.rows[0])
        values: dict[str, object] = {
            "title": self.ledger.title,
            "patterns": self._patterns,
            "example": example,
            "earlier": [sample.text for sample in had if sample.style == "row"],
        }
        budget = TELLINGS * (30 + tokens_in(example))
        answer = await session.ask("row", values, max_tokens=budget, variant=self.turn or None)
        written = dict(reversed(list(lines.numbered(answer.or_fail(), TELLINGS))))
        groups = [
            alike
            for index, telling in enumerate(tellings(self.turn))
            for alike in self._samples(written.get(index, ""), telling)
        ]
        return [*await verify_alike(groups, self.ledger, self.threshold, session)]

    def failed(self, error: str) -> list[Result]:
        facts = [fact for row in self.rows for fact in row]
        return failure(self.ledger, "row", tellings(self.turn)[0], facts, error)

    @cached_property
    def _patterns(self) -> list[str]:
        """Without their marks."""
        stretches = (lines.cut(Pattern.of(plan).text) for plan in self._plans)
        return ["".join(each[:5]) for each in stretches if each]

    @cached_property
    def _plans(self) -> list[Plan]:
        return [self.ledger.plans[fact.slot or 0] for fact in self.rows[0]]

    @cached_property
    def _filler(self) -> Pattern:
        """It knows the codes of all the columns."""
        codes = tuple(code for plan in self._plans for code in plan.codes)
        return Pattern(replace(self._plans[0], codes=codes))

    def _samples(self, text: str, telling: int) -> Iterable[list[Sample]]:
        """In groups of rows that read alike, and have the same of the pattern's own words."""
        words = terms(PLACEHOLDER.sub(" ", text))

        def kind(row: Row) -> object:
            shared = words & terms(self.ledger.place(row[0]).segment.text)
            return shared, *(likeness(fact, self.ledger) for fact in row)

        wanted = set(PLACEHOLDER.findall(" ".join(self._patterns)))
        is_whole = set(PLACEHOLDER.findall(text)) == wanted and not has_bad_forms(text)
        for alike in grouped(self.rows, kind).values():
            yield [self._sample(text if is_whole else "", telling, row) for row in alike]

    def _sample(self, pattern: str, telling: int, row: Row) -> Sample:
        text = self._filler.fill(pattern, self.ledger.place(row[0]), 0)
        fault = self._fault(text, row)
        return new_sample(
            self.ledger, "row", telling, self.format, text, row, filled=True, dropped=fault
        )

    def _fault(self, text: str, row: Row) -> str | None:
        if not text:
            return "not written"
        if alignment.is_looping(text, ""):
            return "loops"
        sources = (self.ledger.title, *(fact.statement for fact in row))
        return "number not in source" if alignment.adds_number(text, sources) else None
