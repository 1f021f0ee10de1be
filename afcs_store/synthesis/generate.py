"""The generate stage of the `afcs` recipe: a passage for every fact, and a question for some."""

from collections.abc import Iterator
from functools import partial

from afcs_store.synthesis.asking import Job
from afcs_store.synthesis.currency import Bases, Currency, Kind, decide
from afcs_store.synthesis.ledger import Ledger, grouped
from afcs_store.synthesis.options import Options
from afcs_store.synthesis.passages import write_passage
from afcs_store.synthesis.questions import write_question
from afcs_store.synthesis.records import Fact

SEGMENTS_PER_PASSAGE = 3
"""An edit retires the whole passage, so this is its price."""
FACTS_PER_PASSAGE = (8, 4, 2)
"""At the first try, the second and later ones: a fact that was left out gets fewer neighbours."""
MAX_ANSWER = 80


def generate(ledger: Ledger, options: Options) -> Iterator[Job]:
    currency = decide(ledger, options.realizations)
    bases = Bases(ledger)
    if any(options.passages.values()):
        due = _due(ledger, currency, False, options.realizations, options.tries)
        for tries, facts in grouped(due, lambda fact: currency.tries[False, fact.gist]).items():
            misses = min(tries - currency.stated[False, fact.gist] for fact in facts)
            size = FACTS_PER_PASSAGE[min(max(misses, 0), len(FACTS_PER_PASSAGE) - 1)]
            for passage in _in_passages(facts, size, ledger):
                yield partial(write_passage, passage, tries, ledger, bases, options)
    for fact in _due(ledger, currency, True, 1, tries=1):
        if _wants_question(fact, options):
            yield partial(write_question, fact, currency.tries[True, fact.gist], ledger, bases)


def _due(ledger: Ledger, currency: Currency, kind: Kind, wanted: int, tries: int) -> list[Fact]:
    """The first of each set of twins that is stated too seldom and has tries left."""
    twins = grouped(ledger.supported, lambda fact: fact.gist)
    return [
        first
        for gist, (first, *_) in twins.items()
        if currency.stated[kind, gist] < wanted and currency.tries[kind, gist] < wanted - 1 + tries
    ]


def _in_passages(facts: list[Fact], size: int, ledger: Ledger) -> Iterator[list[Fact]]:
    """Neighbours within a unit, splitting a segment's facts only where they fill a passage."""
    for unit in grouped(facts, lambda fact: ledger.place(fact).unit.start).values():
        most = SEGMENTS_PER_PASSAGE if ledger.place(unit[0]).unit.is_prose else size
        passage: list[Fact] = []
        for segment in grouped(unit, lambda fact: fact.segment_id).values():
            is_full = len({fact.segment_id for fact in passage}) == most
            if passage and (is_full or len(passage) + len(segment) > size):
                yield passage
                passage = []
            passage += segment
            while len(passage) > size:
                yield passage[:size]
                passage = passage[size:]
        yield passage


def _wants_question(fact: Fact, options: Options) -> bool:
    """Drawn by the fact's own hash, so that no edit elsewhere changes the draw."""
    share = options.question_share if fact.slot is None else options.cell_question_share
    return len(fact.value) <= MAX_ANSWER and fact.gist % 1000 < share * 1000
