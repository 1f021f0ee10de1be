"""Extraction by reading: one sentence goes in, and one short line a fact comes out.

A call reads a single sentence, so a reply has no ids to get wrong and an edit pays for no more.
"""

import re
from typing import NamedTuple

from msgspec.structs import replace

from afcs_store.synthesis.asking import Answer, Asker
from afcs_store.synthesis.fact_checks import fact_fault, with_years
from afcs_store.synthesis.ledger import Place
from afcs_store.synthesis.records import Drop, Fact, new_fact
from afcs_store.synthesis.references import antecedent, referents, with_name
from afcs_store.synthesis.terms import mentions, share_known, terms
from afcs_store.synthesis.triples import triple_of

MAX_CHARACTERS = 900
"""Of the text in one call. A longer sentence is read in parts."""

_LINE = re.compile(r"(?:[-*•]|\d{1,2}[.)]) +(.*\w.*)")
_CLAUSE_BREAK = re.compile(r", (?!\d)|[;:()—]| (?:and|but|which|who|while|when) ")
_NO_FACT = re.compile(r"\W*none\W*", re.IGNORECASE)


class Sentence(NamedTuple):
    """Text to be read: a sentence, a long item or cell, or a part of one."""

    place: Place
    start: int
    end: int
    about: str = ""
    """The row and column that it stands in, or the items above it."""

    @property
    def text(self) -> str:
        return self.place.segment.text[self.start : self.end]


class Reading(NamedTuple):
    """What came of one sentence."""

    facts: list[Fact]
    drops: list[Drop]
    error: str | None
    """Why no reply had a line that could be read."""


def in_parts(sentence: Sentence) -> list[Sentence]:
    """Cut overlong text after a full stop or else between words."""
    parts = []
    while sentence.end - sentence.start > MAX_CHARACTERS:
        window = sentence._replace(end=sentence.start + MAX_CHARACTERS).text
        cuts = (window.rfind(mark, MAX_CHARACTERS // 3) + 1 for mark in (". ", "; ", ", ", " "))
        cut = sentence.start + next(filter(None, cuts), MAX_CHARACTERS)
        parts.append(sentence._replace(end=cut))
        sentence = sentence._replace(start=cut)
    return [*parts, sentence]


async def read(asker: Asker, sentence: Sentence) -> Reading:
    """Read a sentence, and go back to it once for whatever the first reply left out."""
    before = _before(sentence, asker)
    first = await _ask(asker, "extract", sentence, before)
    missed = _missed(sentence, first.facts)
    second = Reading([], [], None)
    if missed or first.error or Drop("cut off") in first.drops or (first.drops and not first.facts):
        second = await _ask(asker, "extract_missed", sentence, before, missed)
    facts = with_years(_distinct(first.facts + second.facts))
    return Reading(facts, first.drops + second.drops, first.error and second.error)


def _missed(sentence: Sentence, facts: list[Fact]) -> list[str]:
    """The names, dates and numbers that no fact holds, and the clauses that they hardly touch."""
    held = terms(sentence.place.context.title).union(*(terms(fact.statement) for fact in facts))
    clauses = [clause.strip(" .") for clause in _CLAUSE_BREAK.split(sentence.text) if facts]
    untouched = [c for c in clauses if len(terms(c) - held) > 1 and share_known(c, held) < 0.5]
    held = held.union(*map(terms, untouched))
    return untouched + [name for name in mentions(sentence.text) if not terms(name) <= held]


def _before(sentence: Sentence, asker: Asker) -> str:
    """What the sentence may refer to. Shown whole, earlier sentences get extracted from instead."""
    context = sentence.place.context
    earlier = referents(sentence.text, context.before) if asker.is_english else context.before
    return "; ".join(filter(None, (*earlier, context.lead_in, sentence.about)))[-MAX_CHARACTERS:]


async def _ask(
    asker: Asker,
    prompt: str,
    sentence: Sentence,
    before: str,
    missed: list[str] | None = None,
) -> Reading:
    values: dict[str, object] = {
        "topic": sentence.place.topic,
        "before": before,
        "sentence": sentence.text.strip(),
        "missed": missed,
    }
    # Each fact repeats its subject, so a sentence full of values takes more than its own length.
    budget = 40 + len(sentence.text) // 4 + 18 * len(missed or mentions(sentence.text))
    answer = await asker.ask(prompt, values, max_tokens=min(budget, 800))
    return parse_facts(answer, sentence)


def parse_facts(answer: Answer, sentence: Sentence) -> Reading:
    """Keep the good lines of a reply, and count the others by reason."""
    if _NO_FACT.fullmatch(answer.text):
        return Reading([], [], None)
    facts: dict[str, Fact] = {}
    reasons = [answer.fault] if answer.fault else []
    lines = [_LINE.fullmatch(line) for line in answer.lines]
    for line in lines:
        fact = _fact(line[1], sentence) if line else None
        if not fact:
            reasons.append("value not in evidence" if line else "malformed line")
        elif fact.statement in facts:
            reasons.append("repeated line")
        elif fault := fact_fault(fact, sentence.place):
            reasons.append(fault)
        else:
            facts[fact.statement] = fact
    error = None if any(lines) else answer.fault or "malformed reply"
    return Reading(list(facts.values()), list(map(Drop, reasons)), error)


def _fact(line: str, sentence: Sentence) -> Fact | None:
    line = with_name(line, sentence.place.context.before)
    if not (triple := triple_of(line, sentence.text)):
        return None
    fact = new_fact(sentence.place.id, (sentence.start, sentence.end), triple, line)
    return replace(fact, antecedent=antecedent(fact, sentence.place))


def _distinct(facts: list[Fact]) -> list[Fact]:
    """The first of those that say the same in other words."""
    return list({(f.value, terms(f.statement)): f for f in reversed(facts)}.values())[::-1]
