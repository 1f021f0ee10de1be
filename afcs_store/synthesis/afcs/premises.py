"""What a fact's verdict rests on, so that an edit has only the facts that need it verified again.

A verdict is kept by its segment's context. Some rest on more: a name from an earlier sentence, a
neighbouring field, or the absence of another row with the same key. Such a verdict is `wide`, and
lapses when the hash of its premise changes.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from afcs_store.hashing import number
from afcs_store.synthesis.afcs.patterns import Pattern, named_columns
from afcs_store.synthesis.afcs.source import Source, View, spelled_out
from afcs_store.synthesis.afcs.verifier import Claim, Judgement, in_batches, judge_all
from afcs_store.synthesis.ledger import Ledger, Place
from afcs_store.synthesis.records import Fact
from afcs_store.synthesis.rows import Rows, parts_named
from afcs_store.synthesis.session import ModelSession
from afcs_store.synthesis.terms import terms

_SPACE_BY_LETTER = re.compile(r" (?:(?=[^\W\d])|(?<=[^\W\d] ))")


class Premise(NamedTuple):
    place: Place
    before: Sequence[str] = ()
    """The sentence before, or both of its context if the fact has words that its own lacks."""
    suppliers: Sequence[Place] = ()
    rival: Place | None = None
    """Another row that agrees with its own in every other cell that it names."""

    @property
    def is_wide(self) -> bool:
        return bool(self.suppliers) or self.place.unit.section_type == "table"

    @property
    def text(self) -> str:
        """For an NLI model, which reads one short premise at a time."""
        context = self.place.context
        segments = (spelled_out(each) for each in (*self.suppliers, self.place))
        *others, own = (text.replace(" | ", "; ") for text in segments)
        parts = (
            f"{self.place.topic}.",
            context.lead_in,
            *context.legend,
            *others,
            *self.before,
            own,
        )
        return " ".join(filter(None, parts))

    @property
    def hash(self) -> int:
        """Blind to the case of headings and to spaces around words, which FineWiki can lose."""
        place = self.place
        texts = (*self.before, *(supplier.segment.text for supplier in self.suppliers))
        text = "\n".join((place.heading.casefold(), *place.context.legend, *texts))
        return number(_SPACE_BY_LETTER.sub("", text), self.rival is None)


def premise(fact: Fact, ledger: Ledger) -> Premise:
    known = ledger.kept(_known_premises)
    if fact.id not in known:
        known[fact.id] = _premise(fact, ledger)
    return known[fact.id]


def _known_premises(_: Ledger) -> dict[int, Premise]:
    return {}


def _premise(fact: Fact, ledger: Ledger) -> Premise:
    place, source = ledger.place(fact), ledger.kept(Source)
    if place.unit.is_prose:
        own = terms(place.segment.text)
        stands_alone = terms(fact.subject) <= own and terms(fact.statement) <= own | terms(
            place.topic
        )
        before = place.context.before[-1:] if stands_alone else place.context.before
        return Premise(place, before, source.suppliers(fact.statement, place))
    plan = ledger.plans.get(fact.slot or 0)
    if plan and plan.statement:
        columns = named_columns(plan.statement, fact.column or 0)
        about = source.about
        borrowed = terms(plan.statement) - terms(place.heading)
        suppliers = [about] if about and borrowed & terms(about.segment.text) else []
    else:
        columns = parts_named(fact.statement, place)
        suppliers = source.suppliers(fact.statement, place)
    if fact.column is None or place.unit.section_type != "table":
        return Premise(place, (), suppliers)
    keys = tuple(column for column in columns if column != fact.column + 1)
    rows = ledger.kept(Rows).fitting(place, keys)
    return Premise(place, (), suppliers, next((row for row in rows if row is not place), None))


def likeness(fact: Fact, ledger: Ledger) -> object:
    """Equal for the facts of one pattern in rows of one shape."""
    plan, own = ledger.plans[fact.slot or 0], premise(fact, ledger)
    shape = Pattern.of(plan).shape(own.place, fact.column or 0)
    return plan.slot, shape, own.rival is None


def lapsed(ledger: Ledger) -> list[Fact]:
    """The facts whose wide verdict was given on other text than today's."""
    wide = (fact for fact in ledger.facts.values() if fact.wide_premise is not None)
    return [fact for fact in wide if fact.wide_premise != premise(fact, ledger).hash]


async def judge_on(
    session: ModelSession,
    claims: Sequence[tuple[Claim, Premise]],
    ledger: Ledger,
    threshold: float,
    view: View = "close",
) -> list[Judgement]:
    """Have the verifier read claims about one run, each against its premise."""

    async def judge(batch: Sequence[tuple[Claim, Premise]]) -> list[Judgement]:
        if session.uses_nli:
            paired = [claim._replace(premise=each.text) for claim, each in batch]
            return await judge_all(session, "", paired, threshold)
        shown = [each.place for _, each in batch]
        shown += [place for _, each in batch for place in (*each.suppliers, each.rival) if place]
        source = ledger.kept(Source).show(shown, view)
        return await judge_all(session, source, [claim for claim, _ in batch], threshold)

    return await in_batches(claims, judge)
