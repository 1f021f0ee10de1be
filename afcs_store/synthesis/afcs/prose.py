"""Extraction by reading: one sentence goes in, and one short line a fact comes out.

A call reads a single sentence, so a reply has no ids to get wrong and an edit pays for no more.
"""

import asyncio
import re
from typing import NamedTuple

from msgspec.structs import replace

from afcs_store.synthesis.afcs.fact_checks import fact_fault, with_years
from afcs_store.synthesis.afcs.references import antecedent, referents, with_name
from afcs_store.synthesis.afcs.triples import triple_of
from afcs_store.synthesis.ledger import Place
from afcs_store.synthesis.records import Drop, Fact, new_fact
from afcs_store.synthesis.session import Answer, ModelSession
from afcs_store.synthesis.terms import mentions, specifics, terms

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


async def read(session: ModelSession, sentence: Sentence) -> Reading:
    """Read a sentence. Then ask about each clause, and then each value, that is still left out."""
    text = sentence.text.strip()
    values = {"topic": sentence.place.topic, "before": _before(sentence, session), "sentence": text}
    # Each fact repeats its subject, so a sentence full of values takes more than its own length.
    budget = min(40 + len(text) // 4 + 18 * len(mentions(text)), 800)
    first = parse_facts(await session.ask("extract", {**values}, max_tokens=budget), sentence)

    async def follow_up(part: str, held: frozenset[str]) -> Reading:
        shown: dict[str, object] = {**values, "missed": part}
        answer = await session.ask(
            "extract_missed", shown, max_tokens=45 + len(part) // 4, stop=("\n",)
        )
        reading = parse_facts(answer, sentence)
        if reading.facts and not (terms(part) - held) & terms(reading.facts[0].statement):
            return Reading([], [Drop("repeated line")], None)
        return reading

    readings = [first]
    if first.facts or first.drops or mentions(text):
        for missed in (_missed_clauses,) if first.error else (_missed_clauses, _missed_values):
            said = (fact.statement for reading in readings for fact in reading.facts)
            held = terms(sentence.place.context.title).union(*map(terms, said))
            parts = dict.fromkeys(missed(text, held))
            readings += await asyncio.gather(*(follow_up(part, held) for part in parts))
    return Reading(
        with_years(_distinct([fact for reading in readings for fact in reading.facts])),
        [drop for reading in readings for drop in reading.drops],
        first.error if all(reading.error for reading in readings) else None,
    )


def _missed_clauses(text: str, held: frozenset[str]) -> list[str]:
    """Those with a name, date or number that no fact holds, or with several other words."""
    clauses = (clause.strip(" .") for clause in _CLAUSE_BREAK.split(text))
    return [c for c in clauses if specifics(c) - held or len(terms(c) - held) > 2]


def _missed_values(text: str, held: frozenset[str]) -> list[str]:
    """Those that have not been asked about as a clause. A first word has its capital anyway."""
    clauses = _missed_clauses(text, held)
    missed = (each for each in mentions(text) if not terms(each) <= held and each not in clauses)
    return [each for each in missed if " " in each or not text.startswith(each)]


def _before(sentence: Sentence, session: ModelSession) -> str:
    """What the sentence may refer to. Shown whole, earlier sentences get extracted from instead."""
    context = sentence.place.context
    earlier = referents(sentence.text, context.before) if session.is_english else context.before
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
