"""The verify stage of the `afcs` recipe: free checks first, and a verifier for what passes them."""

import asyncio
import re
from collections.abc import Iterator
from functools import lru_cache, partial

from msgspec.structs import replace

from afcs_store.document.rows import read_row
from afcs_store.hashing import number
from afcs_store.synthesis.afcs.entries import entry_of
from afcs_store.synthesis.afcs.fact_checks import fact_fault, whole_infobox, with_years
from afcs_store.synthesis.afcs.plans import plain_fact
from afcs_store.synthesis.afcs.references import refers_back
from afcs_store.synthesis.afcs.verifier import Judgement, judge
from afcs_store.synthesis.ledger import Ledger, Place, grouped
from afcs_store.synthesis.options import FactOptions
from afcs_store.synthesis.records import Fact, Result, Verdict
from afcs_store.synthesis.session import Job, ModelSession
from afcs_store.synthesis.terms import holds, specifics, terms

ROWS_PER_SLOT = 3
"""How many rows check the wording that a plan gives to all."""

_SPACE_BY_LETTER = re.compile(r" (?:(?=[^\W\d])|(?<=[^\W\d] ))")


def verify(ledger: Ledger, options: FactOptions) -> Iterator[Job]:
    pending = [fact for fact in ledger.facts.values() if fact.status == "pending"]
    read = [fact for fact in pending if fact.slot is None or fact.plain]
    for facts in grouped(read, lambda fact: fact.segment_id).values():
        yield partial(_verify_segment, facts, ledger.place(facts[0]), options)

    def slot(fact: Fact) -> tuple[int | None, bytes]:
        return fact.slot, ledger.place(fact).context_hash

    planned = (fact for fact in ledger.facts.values() if fact.slot is not None and not fact.plain)
    for facts in grouped(planned, slot).values():
        if any(fact.status == "pending" for fact in facts):
            yield partial(_verify_slot, facts, ledger, options)


async def verify_fact(
    session: ModelSession, fact: Fact, place: Place, options: FactOptions
) -> Verdict:
    verdict = partial(Verdict, fact_id=fact.id, context=place.context_hash)
    if fault := fact_fault(fact, place):
        return verdict(status="unsupported", score=0.0, reason=fault)
    if fact.plain:
        return verdict(status="supported", score=1.0)
    return await ask_verifier(session, fact, place, options)


async def ask_verifier(
    session: ModelSession, fact: Fact, place: Place, options: FactOptions
) -> Verdict:
    verdict = partial(Verdict, fact_id=fact.id, context=place.context_hash)
    tried = premises(fact, place)
    # An edit nearby often leaves the text that supported the fact as it was.
    if unchanged := set(fact.premises) and set(map(_hash, tried)) & set(fact.premises):
        return verdict(status="supported", score=fact.score, premise=min(unchanged))
    for premise in tried:
        status, score = await judge(session, premise, fact.statement, options.threshold)
        if status != "not_found":
            break
    reason = "no usable reply" if score is None else None
    return verdict(
        status=status, score=score, reason=reason, premise=_hash(premise), failed=score is None
    )


@lru_cache(1000)  # the facts of a sentence mostly share one
def _hash(premise: str) -> int:
    """Blind to the case of headings and to spaces around words, some of which FineWiki loses."""
    topic, _, text = premise.partition(". ")
    return number(_SPACE_BY_LETTER.sub("", f"{topic.casefold()}. {text}"))


def premises(fact: Fact, place: Place) -> list[str]:
    """What the verifier reads: the least that can support the fact, then its whole context."""
    context = place.context
    if not place.unit.is_prose:
        parts = (f"{place.topic}.", context.lead_in, *place.segment.labels, _row(fact, place))
        box = whole_infobox(place)
        return [" ".join(filter(None, parts)), *([f"{place.topic}. {box}"] if box else ())]
    evidence = place.segment.text[fact.start : fact.end]
    head, unread, read = f"{place.topic}.", list(context.before), [evidence]
    is_open = fact.antecedent is not None
    while unread and (is_open or not specifics(fact.statement) <= terms(" ".join((head, *read)))):
        read.insert(0, unread.pop())
        is_open = is_open and refers_back(read[0])
    least, whole = " ".join((head, *read)), " ".join((head, *unread, *read))
    return [least, whole] if unread else [least]


def _row(fact: Fact, place: Place) -> str:
    """The cells that the fact draws on, each after its header."""
    if place.unit.section_type == "list":
        return place.segment.text[fact.start : fact.end]
    if place.unit.section_type == "infobox":
        return ": ".join(place.cells)
    said = []
    for header, cell in zip(place.context.header, read_row(place.segment.text), strict=True):
        is_edge = cell.start <= fact.start < cell.end or cell.start < fact.end <= cell.end
        if is_edge or (cell.text not in ("", fact.value) and holds(fact.statement, cell.text)):
            said.append(f"{header}: {cell.text}" if header else cell.text)
    return "; ".join(said) + "."


async def _verify_segment(
    facts: list[Fact], place: Place, options: FactOptions, session: ModelSession
) -> list[Result]:
    return [*await asyncio.gather(*(verify_fact(session, fact, place, options) for fact in facts))]


async def _verify_slot(
    facts: list[Fact], ledger: Ledger, options: FactOptions, session: ModelSession
) -> list[Result]:
    """Give facts that share a wording one verdict, and plain wording if it is against them."""
    pending = [fact for fact in facts if fact.status == "pending"]
    faults = {fact.id: _planned_fault(fact, ledger) for fact in pending}
    if facts[0].slot in ledger.plans:  # plain wording is at hand, so a plan must be beyond doubt
        options = replace(options, threshold=max(options.threshold, options.passage_threshold))
    status, score = _earlier_judgement(facts) or await _judge_rows(
        session, pending, ledger, options
    )
    results: list[Result] = []
    for fact in pending:
        reason = faults[fact.id] or (None if status == "supported" else "wording not supported")
        results.append(
            Verdict(
                fact_id=fact.id,
                context=ledger.place(fact).context_hash,
                status="unsupported" if faults[fact.id] else status,
                score=0.0 if faults[fact.id] else score,
                reason=reason,
            )
        )
        if reason and (entry := entry_of(fact, ledger)):
            results += with_years([plain_fact(entry)])
    return results


def _planned_fault(fact: Fact, ledger: Ledger) -> str | None:
    """A plan's wording can hold a name from a heading that has since been edited."""
    place, plan = ledger.place(fact), ledger.plans.get(fact.slot or 0)
    has_moved = plan and plan.context != place.context_hash
    if has_moved and not specifics(fact.statement) <= terms(place.source):
        return "heading or caption changed"
    return fact_fault(fact, place)


def _earlier_judgement(facts: list[Fact]) -> Judgement | None:
    judged = [fact for fact in facts if fact.status not in ("pending", "rejected")]
    best = max(judged, key=lambda fact: fact.status == "supported", default=None)
    return Judgement(best.status, best.score) if best else None


async def _judge_rows(
    session: ModelSession, facts: list[Fact], ledger: Ledger, options: FactOptions
) -> Judgement:
    """The middle verdict of a few rows spread over the table."""
    rows = facts[:: max(1, len(facts) // ROWS_PER_SLOT)][:ROWS_PER_SLOT]
    checks = (verify_fact(session, fact, ledger.place(fact), options) for fact in rows)
    verdicts = sorted(await asyncio.gather(*checks), key=lambda verdict: verdict.score or 0)
    middle = verdicts[(len(verdicts) - 1) // 2]
    return Judgement(middle.status, middle.score)
