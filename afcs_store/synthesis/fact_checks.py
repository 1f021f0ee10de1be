"""The checks on a fact that cost no model call."""

import re

from msgspec.structs import replace

from afcs_store.synthesis.english import PRONOUN
from afcs_store.synthesis.grammar import BOUND
from afcs_store.synthesis.ledger import Place
from afcs_store.synthesis.qualifiers import governing, qualifiers
from afcs_store.synthesis.records import Fact, new_fact
from afcs_store.synthesis.references import antecedent, refers_back
from afcs_store.synthesis.terms import (
    holds,
    loops,
    numbers,
    share_known,
    specifics,
    terms,
    year_of,
)

LISTED = "is listed under"
"""The only words that plain wording adds to those of its source."""


def fact_fault(fact: Fact, place: Place) -> str | None:
    """Why the source cannot support the fact, whatever a verifier might say."""
    known = terms(place.source)
    if fact.plain:
        is_intact = terms(fact.statement) <= known | terms(LISTED)
        return None if is_intact else "heading or caption changed"
    # Whether "more than 70" agrees with 73 is for the verifier to say.
    if not specifics(BOUND.sub("", fact.statement)) <= known:
        return "name or number not in source"
    return _reading_fault(fact, place) if fact.slot is None else None


def _reading_fault(fact: Fact, place: Place) -> str | None:
    evidence = place.segment.text[fact.start : fact.end]
    if not numbers(fact.statement) <= terms(place.source):
        return "name or number not in source"
    if not holds(evidence, fact.value):
        return "value not in evidence"
    if PRONOUN.match(fact.subject) or not (terms(fact.subject) or fact.subject == "There"):
        return "subject not named"
    if share_known(fact.subject, terms(place.source)) < 0.5:
        return "subject not in context"
    if terms(fact.value) <= terms(fact.subject) or loops(fact.statement):
        return "repeats itself"
    if place.unit.is_prose and _borrows(fact, evidence, terms(f"{place.topic}\n{evidence}")):
        return "says more than its sentence"
    if lost := governing(evidence, fact.value) - qualifiers(fact.statement):
        return f"{min(lost)} lost"
    if "negation" in qualifiers(fact.statement) - qualifiers(place.source):
        return "negation added"
    if fact.antecedent not in (None, antecedent(fact, place)):
        return "pronoun may point elsewhere"
    return None


def _borrows(fact: Fact, sentence: str, own: frozenset[str]) -> bool:
    """Whether the fact takes more from earlier sentences than what its own refers to."""
    said = f"{fact.predicate} {fact.value}"
    if share_known(said, own) < 0.7:
        return True
    if PRONOUN.search(sentence):
        return not numbers(said) <= own
    return not specifics(said) <= own or not (terms(fact.subject) <= own or refers_back(sentence))


def with_years(facts: list[Fact]) -> list[Fact]:
    """The facts, each full date followed by the same fact about its year."""
    found = []
    for fact in facts:
        found.append(fact)
        if (year := year_of(fact.value)) and fact.value in fact.statement:
            before, after = fact.statement.split(fact.value, 1)
            statement = _in_for_on(before) + year + after
            predicate = f"{fact.predicate} (year)" if fact.slot else _in_for_on(fact.predicate)
            triple = (fact.subject, predicate, year)
            dated = new_fact(fact.segment_id, (fact.start, fact.end), triple, statement)
            found.append(
                replace(dated, slot=fact.slot, plain=fact.plain, antecedent=fact.antecedent)
            )
    return found


def _in_for_on(text: str) -> str:
    return re.sub(r"\b([Oo])n( ?)$", lambda on: ("In" if on[1] == "O" else "in") + on[2], text)
