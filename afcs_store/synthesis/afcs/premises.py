"""What a fact's verdict rests on, so that an edit has only the facts that need it verified again.

A verdict is kept by its segment's context. Some rest on more: a name from an earlier sentence, a
neighbouring field, or the absence of another row with the same key. Such a verdict is `wide`, and
lapses when the hash of its premise changes.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from afcs_store.hashing import number
from afcs_store.synthesis.afcs.patterns import named_columns
from afcs_store.synthesis.afcs.source import Source
from afcs_store.synthesis.currency import InputHashes, parts_named
from afcs_store.synthesis.ledger import Ledger, Place
from afcs_store.synthesis.records import Fact
from afcs_store.synthesis.terms import terms

_SPACE_BY_LETTER = re.compile(r" (?:(?=[^\W\d])|(?<=[^\W\d] ))")


class Premise(NamedTuple):
    place: Place
    before: Sequence[str] = ()
    """The sentences of its context, if the fact does not follow from its own."""
    suppliers: Sequence[Place] = ()
    rival: Place | None = None
    """Another row that agrees with its own in every other cell that it names."""

    @property
    def is_wide(self) -> bool:
        return bool(self.suppliers) or self.place.unit.section_type == "table"

    @property
    def hash(self) -> int:
        """Blind to the case of headings and to spaces around words, which FineWiki can lose."""
        place = self.place
        texts = (*self.before, *(supplier.segment.text for supplier in self.suppliers))
        text = "\n".join((place.heading.casefold(), *place.context.legend, *texts))
        return number(_SPACE_BY_LETTER.sub("", text), self.rival is None)


def premise(fact: Fact, ledger: Ledger) -> Premise:
    place, source = ledger.place(fact), ledger.kept(Source)
    if place.unit.is_prose:
        own = terms(place.segment.text)
        stands_alone = terms(fact.subject) <= own and terms(fact.statement) <= own | terms(
            place.topic
        )
        before = () if stands_alone else place.context.before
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
    rows = ledger.kept(InputHashes).fitting(place, keys)
    return Premise(place, (), suppliers, next((row for row in rows if row is not place), None))


def lapsed(ledger: Ledger) -> list[Fact]:
    """The facts whose wide verdict was given on other text than today's."""
    wide = (fact for fact in ledger.facts.values() if fact.wide_premise is not None)
    return [fact for fact in wide if fact.wide_premise != premise(fact, ledger).hash]
