"""The generate stage of the `afcs` recipe: a passage for every fact, and a question for some."""

import re
from collections.abc import Iterator
from functools import partial
from math import ceil

from msgspec.structs import replace

from afcs_store.synthesis.afcs.passages import write_passage
from afcs_store.synthesis.afcs.questions import is_askable, write_question
from afcs_store.synthesis.currency import Currency, InputHashes, Kind, decide
from afcs_store.synthesis.ledger import Ledger, grouped
from afcs_store.synthesis.options import FactOptions
from afcs_store.synthesis.records import Fact
from afcs_store.synthesis.session import Job

SEGMENTS_PER_PASSAGE = 3
"""An edit retires the whole passage, so this is its price."""
FACTS_PER_PASSAGE = (8, 4, 1)
"""At the first try, the second and later ones: a fact that was left out gets fewer neighbours."""

_POINTS_BACK = re.compile(r"\b(?:it|they|them|him|this|these|those)\b", re.IGNORECASE)


def generate(ledger: Ledger, options: FactOptions) -> Iterator[Job]:
    questions = options.questions or 1
    currency = decide(ledger, options.realizations, questions)
    input_hashes = InputHashes(ledger)
    if any(options.passages.values()):
        yield from _passages(ledger, currency, input_hashes, options)
    for fact in _due(ledger, currency, True, questions, tries=questions):
        if is_askable(fact) and _wants_question(fact, currency, options):
            yield partial(
                write_question, fact, currency.tries[True, fact.dedup_key], ledger, input_hashes
            )


def _passages(
    ledger: Ledger, currency: Currency, input_hashes: InputHashes, options: FactOptions
) -> Iterator[Job]:
    due = _due(ledger, currency, False, options.realizations, options.tries)
    by_start = grouped(ledger.supported if due else (), lambda fact: ledger.place(fact).position)
    for tries, facts in grouped(due, lambda fact: currency.tries[False, fact.dedup_key]).items():
        misses = min(tries - currency.stated[False, fact.dedup_key] for fact in facts)
        size = FACTS_PER_PASSAGE[min(max(misses, 0), len(FACTS_PER_PASSAGE) - 1)]
        # What is left over lies far apart, and a writer would invent a link.
        sentences = 1 if misses > 0 else SEGMENTS_PER_PASSAGE
        for passage in _in_passages(facts, size, sentences, ledger):
            # A writer that keeps copying or garbling a fact can still go on from it.
            opens = size == 1 and options.passages.get("continuation")
            sequel = _sequel(passage[0], tries, by_start, ledger) if opens else []
            chosen = replace(options, passages={"continuation": 1}) if sequel else options
            yield partial(write_passage, passage + sequel, tries, ledger, input_hashes, chosen)


def _sequel(fact: Fact, tries: int, by_start: dict[int, list[Fact]], ledger: Ledger) -> list[Fact]:
    """A fact from a sentence next to this one's, and another at each try."""
    place = ledger.place(fact)
    if not place.unit.is_prose:
        return []
    at = place.unit.segments.index(place.segment)
    beside = place.unit.segments[at + 1 : at + 2] + place.unit.segments[max(at - 1, 0) : at]
    facts = (other for segment in beside for other in by_start[segment.start])
    # After another opening, a pronoun would point to something else.
    found = [other for other in facts if not _POINTS_BACK.search(other.statement)]
    return [found[tries % len(found)]] if found else []


def _due(ledger: Ledger, currency: Currency, kind: Kind, wanted: int, tries: int) -> list[Fact]:
    """The first of each set of twins that is stated too seldom and has tries left."""
    twins = grouped(ledger.supported, lambda fact: fact.dedup_key)
    return [
        first
        for dedup_key, (first, *_) in twins.items()
        if currency.stated[kind, dedup_key] < wanted
        and currency.tries[kind, dedup_key] < wanted - 1 + tries
    ]


def _in_passages(
    facts: list[Fact], size: int, sentences: int, ledger: Ledger
) -> Iterator[list[Fact]]:
    """Neighbours within a unit, splitting a segment's facts only where they fill a passage."""
    for unit in grouped(facts, lambda fact: ledger.place(fact).unit.start).values():
        most = sentences if ledger.place(unit[0]).unit.is_prose else size
        passage: list[Fact] = []
        for segment in grouped(unit, lambda fact: fact.segment_id).values():
            is_full = len({fact.segment_id for fact in passage}) == most
            if passage and (is_full or len(passage) + len(segment) > size):
                yield passage
                passage = []
            passage += segment
            while len(passage) > size:
                even = ceil(len(passage) / ceil(len(passage) / size))
                yield passage[:even]
                passage = passage[even:]
        yield passage


def _wants_question(fact: Fact, currency: Currency, options: FactOptions) -> bool:
    """Those that no passage would state, and a draw by hash, which no edit elsewhere changes."""
    share = options.question_share if fact.slot is None else options.cell_question_share
    key = (False, fact.dedup_key)
    is_left_out = currency.tries[key] >= options.tries and not currency.stated[key]
    return fact.dedup_key % 1000 < share * 1000 or (is_left_out and share > 0)
