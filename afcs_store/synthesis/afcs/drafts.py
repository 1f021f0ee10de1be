"""Makes samples of a wording or question by the model, and marks those that code refuses."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from msgspec.structs import replace

from afcs_store.hashing import number
from afcs_store.synthesis.afcs import alignment, lines
from afcs_store.synthesis.afcs.patterns import (
    PLACEHOLDER,
    Pattern,
    UnfitError,
    has_bad_forms,
    named_columns,
)
from afcs_store.synthesis.afcs.writing import WORDINGS, Style, new_sample
from afcs_store.synthesis.ledger import Ledger
from afcs_store.synthesis.records import Fact, Format, Sample, folded, question_and_answer
from afcs_store.synthesis.rows import Rows, parts_named
from afcs_store.synthesis.terms import spans, terms

STAMPS = 2**15
"""A stamp is stored as a `smallint`."""


class Item(NamedTuple):
    """One line of the prompt: a fact, or a pattern that stands for many."""

    facts: list[Fact]
    pattern: Pattern | None = None

    @property
    def line(self) -> str:
        fact = self.facts[0]
        if self.pattern:
            return f"{self.pattern.text} (as in: {fact.statement})"
        return lines.with_marks(fact.statement, fact.subject, fact.value)


@dataclass(frozen=True)
class Draft:
    """One part of a line of the reply."""

    item: Item
    style: Style
    turn: int
    written: str
    seen: Sequence[Fact]
    """The facts that the writer was shown."""
    ledger: Ledger

    def sample(self, fact: Fact) -> Sample:
        """It is empty where the model wrote nothing that fits the fact."""
        text = self._filled(fact)
        answer = fact.subject if self.style == "reverse" else fact.value
        fault = self._fault(text, fact)
        format: Format = "rewrite" if self.style in WORDINGS else "qa"
        is_question = format == "qa" and text
        columns = self._named_parts(fact) if is_question else ()
        if columns and not fault and not self._has_one_answer(fact, columns):
            fault = "fits another row"
        sample = new_sample(
            self.ledger,
            self.style,
            self.turn,
            format,
            question_and_answer(text, answer) if is_question else text,
            [fact],
            drawn_on=self._drawn_on,
            columns=columns,
            stamp=self.stamp,
            filled=self.item.pattern is not None,
            dropped=fault,
        )
        return replace(sample, question=text, answer=answer) if is_question else sample

    @cached_property
    def stamp(self) -> int:
        """A short hash of what it was written from, which outlives the facts' segments."""
        statements = sorted(fact.statement for fact in (self.item.facts[0], *self._drawn_on))
        return number(self.ledger.title, self.ledger.language, statements) % STAMPS

    def words_shared_with(self, fact: Fact) -> frozenset[str]:
        """A pattern with such a word may be true only of the rows that have it."""
        return self._words & self._words_of_row(fact)

    @cached_property
    def _words(self) -> frozenset[str]:
        return terms(PLACEHOLDER.sub(" ", self._text))

    @cached_property
    def _text(self) -> str:
        """Without the marks, which the model may copy. Brackets that the statement has stay."""
        text, statement = self.written, self.item.facts[0].statement
        for mark in "[]{}":
            if mark in text and mark not in statement:
                text = text.replace(mark, "")
        is_nothing = text.lower() in lines.NOTHING
        return "" if is_nothing or (self.item.pattern and not self._fits_every_row(text)) else text

    def _fits_every_row(self, text: str) -> bool:
        """Whether a pattern has no new placeholder, and no word that only some rows have."""
        assert self.item.pattern is not None
        own = self.item.pattern.text
        if has_bad_forms(text) or set(PLACEHOLDER.findall(text)) - set(PLACEHOLDER.findall(own)):
            return False
        example, *others = self.item.facts
        place = self.ledger.place(example)
        shared = terms(" ".join((own, place.heading, *place.context.header)))
        words = terms(PLACEHOLDER.sub(" ", text)) - shared
        copied = words & self._words_of_row(example)
        return not copied or all(copied <= self._words_of_row(fact) for fact in others)

    def _words_of_row(self, fact: Fact) -> frozenset[str]:
        return terms(fact.statement) | terms(self.ledger.place(fact).segment.text)

    def _filled(self, fact: Fact) -> str:
        if self.item.pattern is None:
            return self._text
        with suppress(UnfitError):
            return self.item.pattern.fill(self._text, self.ledger.place(fact), fact.column or 0)
        return ""

    @cached_property
    def _drawn_on(self) -> list[Fact]:
        """The other facts that it takes words from."""
        fact = self.item.facts[0]
        borrowed = terms(self._text) - terms(fact.statement) - terms(self.ledger.title)
        found = []
        for other in self.seen if borrowed else ():
            if not borrowed.isdisjoint(terms(other.statement)):
                borrowed -= terms(other.statement)
                found.append(other)
        return found

    def _fault(self, text: str, fact: Fact) -> str | None:
        if not text:
            return "not written"
        if alignment.is_looping(text, fact.statement):
            return "loops"
        sources = (fact.statement, self.ledger.title, *(f.statement for f in self._drawn_on))
        if alignment.adds_number(text, sources):
            return "number not in source"
        if self.style in WORDINGS:
            if folded(text) == folded(fact.statement):
                return "repeats the statement"
            is_whole = alignment.is_in(fact.value, text) and alignment.is_in(fact.subject, text)
            return None if is_whole else "subject or value lost"
        if text.endswith((".", ":")):  # languages differ in what a question does end in
            return "is no question"
        asked, answer = fact.subject, fact.value
        if self.style == "reverse":
            asked, answer = answer, asked
        if fact.statement.count(answer) < 2 and spans(text, answer):
            return "holds its answer"
        return None if alignment.is_in(asked, text) else "does not say what it asks about"

    def _named_parts(self, fact: Fact) -> tuple[int, ...]:
        place = self.ledger.place(fact)
        if place.unit.section_type != "table":
            return ()
        if self.item.pattern:
            return named_columns(self._text, fact.column or 0)
        return parts_named(self._text, place)

    def _has_one_answer(self, fact: Fact, parts: tuple[int, ...]) -> bool:
        """Every row that a question fits must have its answer."""
        place, rows = self.ledger.place(fact), self.ledger.kept(Rows)
        if len(rows.fitting(place, parts)) == 1:
            return True
        column = (
            alignment.column_of(fact.subject, place) if self.style == "reverse" else fact.column
        )
        return column is None or rows.agree(place, parts, column + 1)
