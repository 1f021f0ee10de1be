"""The generate stage of the `afcs` recipe: which samples each supported fact still lacks."""

from collections.abc import Iterator
from functools import partial
from math import ceil, factorial
from random import Random

from afcs_store.hashing import number
from afcs_store.synthesis.afcs.drafts import Item
from afcs_store.synthesis.afcs.options import AfcsOptions
from afcs_store.synthesis.afcs.passages import (
    ORDERS,
    in_passages,
    join_statements,
    style_of,
    write_fluently,
)
from afcs_store.synthesis.afcs.patterns import Pattern
from afcs_store.synthesis.afcs.retelling import Retelling, alike_rows, tellings
from afcs_store.synthesis.afcs.reuse import earlier_drafts, lost_styles
from afcs_store.synthesis.afcs.source import Source
from afcs_store.synthesis.afcs.wordings import Wanted, Wordings
from afcs_store.synthesis.afcs.writing import (
    OPTIONAL_QUESTIONS,
    QUESTIONS,
    WORDINGS,
    Style,
    failure,
    progress,
    slot,
)
from afcs_store.synthesis.failures import guarded
from afcs_store.synthesis.ledger import Ledger, grouped
from afcs_store.synthesis.options import PassageFormat
from afcs_store.synthesis.records import Fact, Result
from afcs_store.synthesis.session import Job, ModelSession

ITEMS_PER_CALL = 10
FACTS_WORTH_A_PATTERN = 3
FACTS_WORTH_A_PASSAGE = 5
PASSAGES_PER_JOB = 600


def generate(ledger: Ledger, options: AfcsOptions) -> Iterator[Job]:
    """One realization at a time, so that the writer sees what it has to differ from."""
    realizations = max(options.realizations, ledger.realizations)
    for turn in range(max(realizations, ceil((options.questions or 0) / len(QUESTIONS)))):
        jobs = list(_wordings(ledger, options, turn, realizations))
        if turn < realizations and any(options.passages.values()):
            jobs += _passages(ledger, options, turn)
        if jobs:
            yield from jobs
            return


def _wordings(ledger: Ledger, options: AfcsOptions, turn: int, realizations: int) -> Iterator[Job]:
    done, source, wanted = ledger.kept(progress), ledger.kept(Source), {}
    due = []
    for fact, *_ in grouped(ledger.writable, lambda fact: fact.dedup_key).values():
        styles = _styles(fact, ledger, options, turn, realizations)
        # Every fact gets the lead. Another style is asked for once, if an edit has taken it.
        lead: Style = "question" if "question" in styles else "wording"
        lost = lost_styles(fact, turn, ledger)
        tries = dict.fromkeys(lost, 1) | {lead: options.tries}
        earlier = earlier_drafts(fact, turn, ledger) if lost else {}
        tries |= {style: tries[style] + 1 for style in earlier}  # reuse is a try of its own
        unmet = {s for s in styles & tries.keys() if done.is_open(s, turn, fact, tries[s])}
        if unmet:
            lacking = {s for s in styles if slot(s, turn, fact) not in done.filled}
            untried = (s for s in earlier if s in unmet and not done.tries[slot(s, turn, fact)])
            wanted[fact.id] = Wanted(unmet, lacking, {style: earlier[style] for style in untried})
            due.append(fact)
    for facts in grouped(due, lambda fact: source.run(ledger.place(fact))).values():
        items = list(_items(facts, ledger))
        calls = ceil(len(items) / ITEMS_PER_CALL)
        for call in range(calls):
            own = items[call * len(items) // calls : (call + 1) * len(items) // calls]
            wordings = Wordings(own, turn, wanted, ledger, options)
            yield guarded(wordings.write, wordings.failed)


def _styles(
    fact: Fact, ledger: Ledger, options: AfcsOptions, turn: int, realizations: int
) -> set[Style]:
    styles: set[Style] = set()
    if options.asks_about(fact, ledger.place(fact)):
        if options.questions:
            styles.update(QUESTIONS[: max(options.questions - turn * len(QUESTIONS), 0)])
        else:
            styles.update(QUESTIONS, OPTIONAL_QUESTIONS)
    if turn < realizations and options.passages.get("rewrite"):
        styles.update(WORDINGS)
    return styles


def _items(facts: list[Fact], ledger: Ledger) -> Iterator[Item]:
    for same in grouped(facts, lambda fact: fact.slot or -fact.id).values():
        plan = ledger.plans.get(same[0].slot or 0)
        if plan and len(same) >= FACTS_WORTH_A_PATTERN:
            yield Item(same, Pattern.of(plan))
        else:
            yield from (Item([fact]) for fact in same)


def _passages(ledger: Ledger, options: AfcsOptions, turn: int) -> Iterator[Job]:
    done, orders = ledger.kept(progress), range(ORDERS * turn, ORDERS * (turn + 1))
    retellings = list(_retellings(ledger, options, turn))
    yield from (guarded(each.write, each.failed) for each in retellings)
    # Statements are shuffled only where their row has not been told, and is not about to be.
    told = {fact.id for each in retellings for row in each.rows for fact in row}
    told |= {
        id for style, n, id in done.filled | done.failed if style == "row" and n in tellings(turn)
    }
    due = [(facts, order) for order in orders for facts in _to_join(order, told, ledger, options)]
    for at in range(0, len(due), PASSAGES_PER_JOB):
        yield partial(_join, due[at : at + PASSAGES_PER_JOB], ledger, options)
    new = (facts for facts, order in due if not order)
    old = (sample for sample in done.current if sample.style == "statements")
    for facts in (*new, *([ledger.facts[id] for id in sample.states] for sample in old)):
        is_wanted = _is_told_fluently(facts, turn, ledger, options)
        if is_wanted and all(done.is_open("passage", turn, fact, 1) for fact in facts):
            format = _format(facts[0], turn, options)
            write = partial(write_fluently, facts, turn, format, ledger, options)
            yield guarded(write, partial(failure, ledger, "passage", turn, facts))


def _retellings(ledger: Ledger, options: AfcsOptions, turn: int) -> Iterator[Retelling]:
    done, first, order = ledger.kept(progress), tellings(turn)[0], ORDERS * turn + 1
    planned = (fact for fact in ledger.writable if fact.slot in ledger.plans)
    untold = (fact for fact in planned if done.is_open("row", first, fact, 1))
    due = (fact for fact in untold if done.is_open("shuffled", order, fact, 1))
    for rows in alike_rows(due, ledger):
        if len(rows) >= FACTS_WORTH_A_PATTERN and _is_drawn(rows[0], turn, options):
            yield Retelling(rows, turn, _plain_format(options), options.passage_threshold, ledger)


def _is_told_fluently(facts: list[Fact], turn: int, ledger: Ledger, options: AfcsOptions) -> bool:
    """A call for each few rows of a planned table would cost more than all the rest of it."""
    is_read = all(fact.slot not in ledger.plans for fact in facts)
    return is_read and len(facts) >= FACTS_WORTH_A_PASSAGE and _is_drawn(facts, turn, options)


def _is_drawn(facts: list[Fact], turn: int, options: AfcsOptions) -> bool:
    return number(facts[0].dedup_key, turn) < options.fluent_share * 2**63


def _format(fact: Fact, turn: int, options: AfcsOptions) -> PassageFormat:
    formats, weights = zip(*options.passages.items(), strict=True)
    chosen: PassageFormat = Random(number(turn, fact.dedup_key)).choices(formats, weights)[0]
    return chosen


def _plain_format(options: AfcsOptions) -> PassageFormat:
    """Of a passage that code joins or fills in."""
    formats = [format for format, weight in options.passages.items() if weight]
    return "summary" if "summary" in formats else formats[0]


def _to_join(order: int, told: set[int], ledger: Ledger, options: AfcsOptions) -> list[list[Fact]]:
    """The passages of the facts that lack one, if they are long enough to have that many orders."""
    done, style = ledger.kept(progress), style_of(order)
    read = (fact for fact in ledger.writable if not fact.is_old and not (order and fact.id in told))
    due = (fact for fact in read if done.is_open(style, order, fact, options.tries))
    units = grouped(due, lambda fact: ledger.place(fact).unit.start).values()
    return [each for facts in units for each in in_passages(facts) if factorial(len(each)) > order]


async def _join(
    passages: list[tuple[list[Fact], int]], ledger: Ledger, options: AfcsOptions, _: ModelSession
) -> list[Result]:
    tries, format = ledger.kept(progress).tries, _plain_format(options)
    return [
        join_statements(facts, order, tries[slot(style_of(order), order, facts[0])], ledger, format)
        for facts, order in passages
    ]
