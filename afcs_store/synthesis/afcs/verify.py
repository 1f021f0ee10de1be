"""The verify stage of the `afcs` recipe. Code can refuse a fact; only the verifier accepts one."""

from collections.abc import Iterator, Sequence
from functools import partial

from afcs_store.synthesis.afcs import alignment
from afcs_store.synthesis.afcs.options import AfcsOptions
from afcs_store.synthesis.afcs.patterns import Pattern
from afcs_store.synthesis.afcs.premises import Premise, premise
from afcs_store.synthesis.afcs.source import BEFORE, Source
from afcs_store.synthesis.afcs.verifier import (
    CLAIMS_PER_CALL,
    Claim,
    Judgement,
    judge_all,
    premise_of,
)
from afcs_store.synthesis.failures import verifying
from afcs_store.synthesis.ledger import Ledger, grouped
from afcs_store.synthesis.records import Fact, Result, Verdict
from afcs_store.synthesis.session import Job, ModelSession


def verify(ledger: Ledger, options: AfcsOptions) -> Iterator[Job]:
    pending = [fact for id in ledger.places for fact in ledger.facts_by_segment[id]]
    pending = [fact for fact in pending if fact.status == "pending"]
    for facts in grouped(pending, lambda fact: _batch(fact, ledger)).values():
        yield verifying(facts, ledger, partial(_verify, facts, ledger, options))


def _batch(fact: Fact, ledger: Ledger) -> object:
    """A table's planned facts are one batch, and other facts go by stretches of their run."""
    place = ledger.place(fact)
    run = ledger.kept(Source).run(place)
    stretch = (place.position - run.places[0].position) // (2 * BEFORE)
    return run, place.context.header, None if fact.slot in ledger.plans else stretch


async def _verify(
    facts: list[Fact], ledger: Ledger, options: AfcsOptions, session: ModelSession
) -> list[Result]:
    premises = {fact.id: premise(fact, ledger) for fact in facts}
    found = {fact.id: _known(fact, premises[fact.id], ledger) for fact in facts}
    undecided = (fact for fact in facts if found[fact.id] is None)
    groups = list(grouped(undecided, lambda f: _likeness(f, premises[f.id], ledger)).values())
    size = CLAIMS_PER_CALL // min(max(map(len, groups), default=1), 2)
    for at in range(0, len(groups), size):
        some = groups[at : at + size]
        examples = list(
            {fact.id: fact for alike in some for fact in (alike[0], alike[-1])}.values()
        )
        judged = await ask_verifier(session, examples, ledger, options)
        for alike in some:
            worst = min(judged[alike[0].id], judged[alike[-1].id], key=lambda each: each.score)
            found.update(dict.fromkeys((fact.id for fact in alike), worst))
    return [_verdict(fact, premises[fact.id], found[fact.id]) for fact in facts]


async def ask_verifier(
    session: ModelSession, facts: Sequence[Fact], ledger: Ledger, options: AfcsOptions
) -> dict[int, Judgement]:
    """By fact id. The facts are of one run."""
    premises = [premise(fact, ledger) for fact in facts]
    shown = [each.place for each in premises]
    shown += [place for each in premises for place in (*each.suppliers, each.rival) if place]
    claims = [
        Claim(fact.statement, premise_of([*each.suppliers, each.place], each.before))
        for fact, each in zip(facts, premises, strict=True)
    ]
    # An NLI model has learnt from sentences, so it must be surer of a row.
    is_row = session.uses_nli and not shown[0].unit.is_prose
    least = max(options.threshold, options.passage_threshold if is_row else 0)
    judged = await judge_all(session, ledger.kept(Source).show(shown, "close"), claims, least)
    return {fact.id: judgement for fact, judgement in zip(facts, judged, strict=True)}


def _known(fact: Fact, premise: Premise, ledger: Ledger) -> Judgement | None:
    """The verdict, where it needs no call."""
    place = premise.place
    if fact.plain:
        return Judgement("not_found", 0.0, "no model could word it")
    if _is_outread(fact, ledger):
        return Judgement("not_found", 0.0, "read from another revision")
    if fact.premises and premise.hash in fact.premises:
        return Judgement("supported", fact.score or 1.0)
    if fact.slot in ledger.plans:
        return None
    sources = [place.source, *(supplier.segment.text for supplier in premise.suppliers)]
    if alignment.adds_number(fact.statement, sources):
        return Judgement("unsupported", 0.0, "number not in source")
    if place.unit.is_prose and not alignment.is_in(fact.value, " ".join(sources)):
        return Judgement("unsupported", 0.0, "value not in source")
    return None


def _is_outread(fact: Fact, ledger: Ledger) -> bool:
    """After a revert, the facts that were read from today's context are back, and are enough."""
    place = ledger.place(fact)
    if fact.was_supported is None or not ledger.is_extracted(place):
        return False
    return any(other.status == "supported" for other in ledger.facts_by_segment[place.id])


def _likeness(fact: Fact, premise: Premise, ledger: Ledger) -> object:
    """Equal for the facts of one pattern in rows of one shape. Two of them are read for all."""
    plan = ledger.plans.get(fact.slot or 0)
    if plan is None:
        return fact.id
    return plan.slot, Pattern.of(plan).shape(premise.place, fact.column or 0), premise.rival is None


def _verdict(fact: Fact, premise: Premise, judgement: Judgement | None) -> Verdict:
    """A refusal is wide too, since what the fact lacks can come back outside its context."""
    assert judgement is not None
    return Verdict(
        fact_id=fact.id,
        context=premise.place.context_hash,
        status=judgement.status,
        score=judgement.score,
        reason=judgement.reason,
        premise=premise.hash,
        wide=premise.is_wide or judgement.status != "supported",
    )
