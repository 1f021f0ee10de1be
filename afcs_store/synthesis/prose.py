"""Extraction by reading: one sentence goes in, and one short line a fact comes out.

A call reads a single sentence, so a reply has no ids to get wrong and an edit pays for no more.
"""

import asyncio
import re
from typing import NamedTuple

from msgspec.structs import replace

from afcs_store.synthesis.asking import Answer, Asker
from afcs_store.synthesis.fact_checks import fact_fault, with_years
from afcs_store.synthesis.ledger import Place
from afcs_store.synthesis.records import Drop, Fact, new_fact
from afcs_store.synthesis.references import antecedent, referents, with_name
from afcs_store.synthesis.terms import mentions, specifics, terms
from afcs_store.synthesis.triples import triple_of

MAX_CHARACTERS = 900
"""Of the text in one call. A longer sentence is read in parts."""
LONG_FACT = 16
"""In words. A longer fact is kept only if it says something that the shorter ones do not."""

_LINE = re.compile(r"(?:[-*•]|\d{1,2}[.)]) +(.*\w.*)")
_CLAUSE_BREAK = re.compile(
    r"(?:, (?!\d)|[;:] |—| (?:and|but|which|who|while|when) )(?![^()]{0,30}\))|\((?=[^()]{40})"
)
"""A short aside stays with what it follows."""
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
    """Read a sentence, and ask for one more fact about each part that the reply left out."""
    text = sentence.text.strip()
    values = {"topic": sentence.place.topic, "before": _before(sentence, asker), "sentence": text}
    # Each fact repeats its subject, so a sentence full of values takes more than its own length.
    budget = min(40 + len(text) // 4 + 18 * len(mentions(text)), 800)
    first = parse_facts(await asker.ask("extract", {**values}, max_tokens=budget), sentence)

    async def follow_up(part: str) -> Reading:
        shown: dict[str, object] = {**values, "missed": part}
        budget = 35 + len(part) // 4
        answer = await asker.ask("extract_missed", shown, max_tokens=budget, stop=("\n",))
        reading = parse_facts(answer, sentence)
        new = terms(part) - terms("\n".join(fact.statement for fact in first.facts))
        if reading.facts and not new & terms(reading.facts[0].statement):
            return Reading([], [Drop("repeated line")], None)
        return reading

    says_nothing = not (first.facts or first.drops)
    missed = [] if says_nothing and not mentions(text) else _missed(sentence, first.facts)
    readings = [first, *await asyncio.gather(*map(follow_up, missed))]
    return Reading(
        with_years(_distinct([fact for reading in readings for fact in reading.facts])),
        [drop for reading in readings for drop in reading.drops],
        first.error if all(reading.error for reading in readings) else None,
    )


def _missed(sentence: Sentence, facts: list[Fact]) -> list[str]:
    """The clauses with a name, date or number that no fact holds, or with several other words."""
    held = terms(sentence.place.context.title).union(*(terms(fact.statement) for fact in facts))
    clauses = (clause.strip(" .") for clause in _CLAUSE_BREAK.split(sentence.text))
    missed = (c for c in clauses if specifics(c) - held or len(terms(c) - held) > 2)
    return list(dict.fromkeys(missed))


def _before(sentence: Sentence, asker: Asker) -> str:
    """What the sentence may refer to. Shown whole, earlier sentences get extracted from instead."""
    context = sentence.place.context
    earlier = referents(sentence.text, context.before) if asker.is_english else context.before
    return "; ".join(filter(None, (*earlier, context.lead_in, sentence.about)))[-MAX_CHARACTERS:]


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
    line = with_name(line, sentence.place)
    if not (triple := triple_of(line, sentence.text)):
        return None
    fact = new_fact(sentence.place.id, (sentence.start, sentence.end), triple, line)
    return replace(fact, antecedent=antecedent(fact, sentence.place))


def _distinct(facts: list[Fact]) -> list[Fact]:
    """Without those that say the same in other words, or that only join shorter ones."""
    kept: dict[frozenset[str], list[Fact]] = {}
    for fact in sorted(facts, key=lambda fact: len(terms(fact.statement))):
        said = terms(fact.statement)
        is_joined = fact.statement.count(" ") >= LONG_FACT and said <= frozenset().union(*kept)
        if not is_joined and all(fact.value != other.value for other in kept.get(said, ())):
            kept.setdefault(said, []).append(fact)
    return [fact for fact in facts if fact in kept.get(terms(fact.statement), ())]
