"""The checks on a fact that cost no model call."""

import re

from msgspec.structs import replace

from afcs_store.document.rows import read_row
from afcs_store.synthesis.afcs.grammar import BOUND
from afcs_store.synthesis.afcs.plain import OWN_WORDS
from afcs_store.synthesis.afcs.qualifiers import governing, qualifiers, unquotes, widens_superlative
from afcs_store.synthesis.afcs.references import antecedent, is_in_reach
from afcs_store.synthesis.english import PRONOUN
from afcs_store.synthesis.ledger import Place
from afcs_store.synthesis.records import Fact, new_fact
from afcs_store.synthesis.terms import (
    holds,
    loops,
    numbers,
    share_known,
    spans,
    specifics,
    terms,
    year_of,
)

_POINTS_OUT = re.compile(r"\bhere\b(?![^\"]*\")|:$")
_COPULA = re.compile(r"(?:is|are|was|were)(?: also)?")
_JOINS = re.compile(r"^ ?[,(]|\b(?:is|are|was|were|been|becomes?|became|remain\w*|as|called)\b")


def fact_fault(fact: Fact, place: Place) -> str | None:
    """Why the source cannot support the fact, whatever a verifier might say."""
    known = terms(place.source)
    if fact.plain:
        is_intact = terms(fact.statement) <= known | terms(OWN_WORDS)
        return None if is_intact else "heading or caption changed"
    if fact.slot is None:
        return _reading_fault(fact, place)
    # Whether "more than 70" agrees with 73 is for the verifier to say.
    if unknown := numbers(BOUND.sub("", fact.statement)) - known:
        return None if unknown <= terms(whole_infobox(place)) else "name or number not in source"
    return None


def whole_infobox(place: Place) -> str:
    """All the fields beside this one, or nothing for any other kind of unit."""
    fields = place.unit.segments if place.unit.section_type == "infobox" else ()
    return " ".join(": ".join(cell.text for cell in read_row(each.text)) + "." for each in fields)


def _reading_fault(fact: Fact, place: Place) -> str | None:
    evidence = place.segment.text[fact.start : fact.end]
    if not specifics(fact.statement) <= terms(place.source):
        return "name or number not in source"
    if not holds(evidence, fact.value):
        return "value not in evidence"
    return (
        _subject_fault(fact, place)
        or _wording_fault(fact, evidence, place)
        or _qualifier_fault(fact, evidence, place)
    )


def _subject_fault(fact: Fact, place: Place) -> str | None:
    is_pointer = re.match(r"Th(?:is|ese|ose)\b", fact.subject) and not specifics(fact.subject)
    is_empty = not terms(fact.subject) and fact.subject != "There"
    if is_pointer or is_empty or PRONOUN.match(fact.subject):
        return "subject not named"
    if share_known(fact.subject, terms(place.source)) < 0.5:
        return "subject not in context"
    if place.unit.is_prose and not is_in_reach(fact.subject, place):
        return "sentence is about another subject"
    if fact.antecedent not in (None, antecedent(fact, place)):
        return "pronoun may point elsewhere"
    return None


def _wording_fault(fact: Fact, evidence: str, place: Place) -> str | None:
    if _POINTS_OUT.search(fact.statement):
        return "makes no sense alone"
    if terms(fact.value) <= terms(fact.subject) or loops(fact.statement):
        return "repeats itself"
    own = terms(f"{place.topic}\n{evidence}")
    if place.unit.is_prose and (_borrows(fact, evidence, own) or _equates(fact, evidence)):
        return "says more than its sentence"
    return None


def _qualifier_fault(fact: Fact, evidence: str, place: Place) -> str | None:
    if lost := governing(evidence, fact.value) - qualifiers(fact.statement):
        return f"{min(lost)} lost"
    if unquotes(fact.statement, evidence, fact.value):
        return "attribution lost"
    if widens_superlative(fact.statement, evidence):
        return "restriction lost"
    if "negation" in qualifiers(fact.statement) and "negation" not in qualifiers(place.source):
        return "negation added"
    return None


def _borrows(fact: Fact, sentence: str, own: frozenset[str]) -> bool:
    """Whether the fact takes more from earlier sentences than what its own refers to."""
    said = f"{fact.predicate} {fact.value}"
    if len(terms(said) - own) > 1 and share_known(said, own) < 0.8:
        return True
    return not (numbers if PRONOUN.search(sentence) else specifics)(said) <= own


def _equates(fact: Fact, sentence: str) -> bool:
    """Whether the fact turns "A consists of B" into "A is B", which an NLI model lets pass."""
    if not _COPULA.fullmatch(fact.predicate):
        return False
    gaps = [
        sentence[min(subject[1], value[1]) : max(subject[0], value[0])]
        for subject in spans(sentence, fact.subject)
        for value in spans(sentence, fact.value)
    ]
    return bool(gaps) and not any(_JOINS.search(gap) or not terms(gap) for gap in gaps)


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
