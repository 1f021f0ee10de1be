"""Has the model word each fact again and ask for it both ways, and verifies all that it wrote."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

from msgspec.structs import replace

from afcs_store.synthesis.afcs import alignment, lines
from afcs_store.synthesis.afcs.options import AfcsOptions
from afcs_store.synthesis.afcs.patterns import PLACEHOLDER, Pattern, UnfitError, named_columns
from afcs_store.synthesis.afcs.premises import premise
from afcs_store.synthesis.afcs.source import Source
from afcs_store.synthesis.afcs.verifier import Claim, judge_all, premise_of
from afcs_store.synthesis.afcs.writing import Style, failure, new_sample, progress, slot
from afcs_store.synthesis.currency import InputHashes, parts_named
from afcs_store.synthesis.ledger import Ledger, grouped
from afcs_store.synthesis.model import tokens_in
from afcs_store.synthesis.records import (
    Drop,
    Fact,
    Format,
    Result,
    Sample,
    folded,
    question_and_answer,
)
from afcs_store.synthesis.session import ModelSession, together
from afcs_store.synthesis.terms import spans, specifics, terms

FIELDS: tuple[Style, ...] = ("wording", "question", "second_question", "reverse")
"""The parts of a line of the reply."""
KNOWN_FACTS = 4
"""How many facts of the first sentence the writer may use to say which subject is meant."""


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
class Wordings:
    """One call's items, all of one run."""

    items: list[Item]
    turn: int
    wanted: dict[int, set[Style]]
    """By fact id."""
    ledger: Ledger
    options: AfcsOptions

    async def write(self, session: ModelSession) -> list[Result]:
        calls = [[item] for item in self.items] if session.is_small else [self.items]
        replies = await together(self._ask(items, session) for items in calls)
        texts = [fields for reply in replies for fields in reply]
        drafts = [
            list(self._samples(item, style, own.get(style, "")))
            for item, own in zip(self.items, texts, strict=True)
            for style in FIELDS
        ]
        samples = await self._verified(drafts, session)
        # A refusal counts as a try only where a call would be made for it.
        return [
            Drop(sample.dropped) if sample.dropped and not self._leads(sample) else sample
            for sample in samples
            if sample.text or self._leads(sample)
        ]

    def failed(self, error: str) -> list[Result]:
        facts = (fact for item in self.items for fact in item.facts)
        by_style = grouped(facts, lambda fact: self._lead(fact.id)).items()
        return [
            r for each in by_style for r in failure(self.ledger, each[0], self.turn, each[1], error)
        ]

    def _lead(self, fact_id: int) -> Style:
        return lead_style(self.wanted[fact_id])

    def _leads(self, sample: Sample) -> bool:
        return sample.style == self._lead(sample.states[0])

    async def _ask(self, items: list[Item], session: ModelSession) -> list[dict[Style, str]]:
        """For each item, the parts of its line. What a cut-off reply lacks is a try."""
        first, tries = items[0].facts[0], self.ledger.kept(progress).tries
        values: dict[str, object] = {
            "title": self.ledger.title,
            "known": [] if session.is_small else [fact.statement for fact in self._known()],
            "facts": [item.line for item in items],
            "earlier": self._earlier(items),
        }
        budget = sum(50 + 6 * tokens_in(item.facts[0].statement) for item in items)
        variant = 100 * self.turn + tries[slot(self._lead(first.id), self.turn, first)]
        answer = await session.ask("wordings", values, max_tokens=budget, variant=variant or None)
        found = dict(reversed(list(lines.numbered(answer.or_fail(), len(items)))))
        parts = (found.get(index, "").split("|") for index in range(len(items)))
        return [dict(zip(FIELDS, map(str.strip, each), strict=False)) for each in parts]

    def _known(self) -> list[Fact]:
        """The facts of the first sentence, unless the items are those."""
        about = self.ledger.kept(Source).about
        own = {fact.id for item in self.items for fact in item.facts}
        facts = self.ledger.supported_by_segment[about.id] if about else []
        return [fact for fact in facts if fact.id not in own][:KNOWN_FACTS]

    def _earlier(self, items: list[Item]) -> list[str]:
        """What has been written of these facts before, and should not be again."""
        samples = self.ledger.kept(progress).by_fact
        earlier = (sample for item in items for sample in samples[item.facts[0].id])
        return [sample.question or sample.text for sample in earlier if sample.style in FIELDS]

    def _samples(self, item: Item, style: Style, text: str) -> Iterator[Sample]:
        """A sample for each fact that wants one. An empty one says that the model wrote none."""
        text = "" if text.lower() in lines.NOTHING else _without_marks(text, item)
        others = [each.facts[0] for each in self.items if each is not item and not each.pattern]
        drawn_on = _drawn_on(text, item.facts[0], [*others, *self._known()], self.ledger.title)
        for fact in item.facts:
            if style in self.wanted[fact.id]:
                yield self._sample(item, fact, style, text, drawn_on)

    def _sample(
        self, item: Item, fact: Fact, style: Style, text: str, drawn_on: list[Fact]
    ) -> Sample:
        ledger, place, filled = self.ledger, self.ledger.place(fact), ""
        if item.pattern is None:
            filled = text
        elif _names(text) <= _names(item.pattern.text):
            with suppress(UnfitError):
                filled = item.pattern.fill(text, place, fact.column or 0)
        fault = _fault(filled, style, fact, drawn_on, ledger.title)
        common: dict[str, Any] = {"drawn_on": drawn_on, "filled": item.pattern is not None}
        if style == "wording" or not filled:
            format: Format = "rewrite" if style == "wording" else "qa"
            return new_sample(
                ledger, style, self.turn, format, filled, [fact], dropped=fault, **common
            )
        answer = fact.subject if style == "reverse" else fact.value
        columns: tuple[int, ...] = ()
        if place.unit.section_type == "table":
            columns = (
                named_columns(text, fact.column or 0) if item.pattern else parts_named(text, place)
            )
            fault = fault or self._rival_fault(fact, answer, columns)
        return new_sample(
            ledger,
            style,
            self.turn,
            "qa",
            question_and_answer(filled, answer),
            [fact],
            columns=columns,
            question=filled,
            answer=answer,
            dropped=fault,
            **common,
        )

    def _rival_fault(self, fact: Fact, answer: str, columns: tuple[int, ...]) -> str | None:
        """Every row that a question fits must have its answer."""
        place = self.ledger.place(fact)
        rows = self.ledger.kept(InputHashes).fitting(place, columns) if columns else [place]
        if len(rows) == 1:
            return None
        column = fact.column if answer == fact.value else alignment.column_of(answer, place)
        if column is None:
            return None
        differs = any(row.cells[column : column + 1] != (place.cells[column],) for row in rows)
        return "fits another row" if differs else None

    async def _verified(self, drafts: list[list[Sample]], session: ModelSession) -> list[Sample]:
        """The verifier reads the first and the last sample that one text gave, for all of them."""
        passed = [[sample for sample in alike if not sample.dropped] for alike in drafts]
        examples = list({s.text: s for alike in passed for s in (*alike[:1], *alike[-1:])}.values())
        refusals: dict[str, str] = {}
        if examples:
            premises = [premise(self.ledger.facts[s.states[0]], self.ledger) for s in examples]
            places = [place for each in premises for place in (each.place, *each.suppliers)]
            claims = [
                _claim(sample, premise_of([*each.suppliers, each.place], each.before))
                for sample, each in zip(examples, premises, strict=True)
            ]
            source, least = self.ledger.kept(Source).show(places), self.options.passage_threshold
            judged = zip(examples, await judge_all(session, source, claims, least), strict=True)
            refusals = {
                s.text: j.reason or "not supported" for s, j in judged if j.status != "supported"
            }
        samples = []
        for alike, good in zip(drafts, passed, strict=True):
            refusal = refusals.get(good[0].text) or refusals.get(good[-1].text) if good else None
            samples += [replace(s, dropped=s.dropped or refusal) if refusal else s for s in alike]
        return samples


def lead_style(wanted: set[Style]) -> Style:
    """The style that a call is made for. The others come with it, or not at all."""
    return "question" if "question" in wanted else "wording"


def _claim(sample: Sample, premise: str) -> Claim:
    if sample.question is None:
        return Claim(sample.text, premise)
    text = f"Q: {sample.question} A: {sample.answer}"
    return Claim(text, premise, [f"{sample.question} {sample.answer}"])


def _names(pattern: str) -> set[str]:
    return {match[0] for match in PLACEHOLDER.finditer(pattern)}


def _without_marks(text: str, item: Item) -> str:
    """The model may copy the marks. Brackets that the statement itself has stay."""
    marks = [mark for mark in "[]{}" if mark not in item.facts[0].statement]
    return text.translate(dict.fromkeys(map(ord, marks)))


def _drawn_on(text: str, fact: Fact, others: Sequence[Fact], title: str) -> list[Fact]:
    """The other facts that a text takes words from."""
    borrowed, found = terms(text) - terms(fact.statement) - terms(title), []
    for other in others:
        if borrowed & terms(other.value) or borrowed & specifics(other.statement):
            borrowed -= terms(other.statement)
            found.append(other)
    return found


def _fault(text: str, style: Style, fact: Fact, drawn_on: list[Fact], title: str) -> str | None:
    if not text:
        return "not written"
    if alignment.is_looping(text, fact.statement):
        return "loops"
    if alignment.adds_number(text, (fact.statement, title, *(f.statement for f in drawn_on))):
        return "number not in source"
    if style == "wording":
        if folded(text) == folded(fact.statement):
            return "repeats the statement"
        is_whole = alignment.is_in(fact.value, text) and alignment.is_in(fact.subject, text)
        return None if is_whole else "subject or value lost"
    asked, answer = (fact.value, fact.subject) if style == "reverse" else (fact.subject, fact.value)
    if spans(text, answer) and fact.statement.count(answer) < 2:
        return "holds its answer"
    return None if alignment.is_in(asked, text) else "does not say what it asks about"
