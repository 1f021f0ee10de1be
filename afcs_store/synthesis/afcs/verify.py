"""The verify stage of the `afcs` recipe. Code can refuse a fact; only the verifier accepts one."""

from collections.abc import Iterator, Sequence
from functools import partial

from msgspec.structs import replace

from afcs_store.synthesis.afcs import alignment
from afcs_store.synthesis.afcs.options import AfcsOptions
from afcs_store.synthesis.afcs.premises import Premise, judge_on, likeness, premise
from afcs_store.synthesis.afcs.source import BEFORE, Source
from afcs_store.synthesis.afcs.verifier import Claim, Judgement
from afcs_store.synthesis.failures import verifying
from afcs_store.synthesis.ledger import Ledger, grouped
from afcs_store.synthesis.records import Fact, Result, Sample, Verdict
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
    found = {fact.id: judgement for fact in facts if (judgement := _known(fact, ledger))}
    groups = _groups([fact for fact in facts if fact.id not in found], ledger)
    examples = {example.id for _, example in groups}
    ordered = [fact for fact in facts if fact.id in examples]
    judged = await ask_verifier(session, ordered, ledger, options) if ordered else {}
    for members, example in groups:
        verdict = judged[example.id]
        for fact in members:
            found[fact.id] = min(found.get(fact.id, verdict), verdict, key=lambda each: each.score)
    return [_verdict(fact, premise(fact, ledger), found[fact.id]) for fact in facts]


def _groups(facts: list[Fact], ledger: Ledger) -> list[tuple[list[Fact], Fact]]:
    """Facts that stand or fall together, each group with the one of them that the verifier reads.

    A planned fact is in two: with its column's other rows of that shape, and with its own row.
    """
    planned = [fact for fact in facts if fact.slot in ledger.plans]
    shapes = grouped(planned, lambda fact: (likeness(fact, ledger), fact.column)).values()
    rows = grouped(planned, lambda fact: fact.segment_id).values()
    return [
        *(([fact], fact) for fact in facts if fact.slot not in ledger.plans),
        *((alike, alike[0]) for alike in shapes),
        *((row, row[number % len(row)]) for number, row in enumerate(rows)),
    ]


async def ask_verifier(
    session: ModelSession, facts: Sequence[Fact], ledger: Ledger, options: AfcsOptions
) -> dict[int, Judgement]:
    """By fact id. The facts are of one run."""
    claims = [(Claim(fact.statement), premise(fact, ledger)) for fact in facts]
    # An NLI model has learnt from sentences, so it must be surer of a row.
    is_row = session.uses_nli and not ledger.place(facts[0]).unit.is_prose
    least = max(options.threshold, options.passage_threshold if is_row else 0)
    judged = await judge_on(session, claims, ledger, least)
    return {fact.id: judgement for fact, judgement in zip(facts, judged, strict=True)}


async def verify_alike(
    groups: list[list[Sample]], ledger: Ledger, threshold: float, session: ModelSession
) -> list[Sample]:
    """Drop each group whose last sample the verifier refuses. The writer has seen the first."""
    lasts = [next((s for s in reversed(alike) if not s.dropped), None) for alike in groups]
    claims = [(_claim(s), premise(ledger.facts[s.states[0]], ledger)) for s in lasts if s]
    verdicts = iter(await judge_on(session, claims, ledger, threshold, "wide"))
    samples = []
    for alike, example in zip(groups, lasts, strict=True):
        verdict = next(verdicts) if example else None
        if verdict and verdict.status != "supported":
            reason = verdict.reason or "not supported"
            alike = [replace(sample, dropped=sample.dropped or reason) for sample in alike]
        samples += alike
    return samples


def _claim(sample: Sample) -> Claim:
    if sample.question is None:
        return Claim(sample.text)
    question, answer = sample.question, sample.answer
    return Claim(f"Q: {question} A: {answer}", parts=[f"{question} {answer}"])


def _known(fact: Fact, ledger: Ledger) -> Judgement | None:
    """The verdict, where it needs no call."""
    place, own = ledger.place(fact), premise(fact, ledger)
    if fact.plain:
        return Judgement("not_found", 0.0, "no model could word it")
    if _is_outread(fact, ledger):
        return Judgement("not_found", 0.0, "read from another revision")
    if fact.premises and own.hash in fact.premises:
        return Judgement("supported", fact.score or 1.0)
    if fact.slot in ledger.plans:
        return None
    sources = [place.source, *(supplier.segment.text for supplier in own.suppliers)]
    if alignment.adds_number(fact.statement, sources):
        return Judgement("unsupported", 0.0, "number not in source")
    if place.unit.is_prose and not alignment.is_in(fact.value, " ".join(sources)):
        return Judgement("unsupported", 0.0, "value not in source")
    return None


def _is_outread(fact: Fact, ledger: Ledger) -> bool:
    """After a revert, the facts that were read from today's context are back, and are enough."""
    place = ledger.place(fact)
    plan = ledger.plans.get(fact.slot or 0)
    is_todays = plan is not None and plan.context == place.context_hash
    if fact.was_supported is None or is_todays or not ledger.is_extracted(place):
        return False
    return any(other.status == "supported" for other in ledger.facts_by_segment[place.id])


def _verdict(fact: Fact, premise: Premise, judgement: Judgement) -> Verdict:
    """A refusal is wide too, since what the fact lacks can come back outside its context."""
    return Verdict(
        fact_id=fact.id,
        context=premise.place.context_hash,
        status=judgement.status,
        score=judgement.score,
        reason=judgement.reason,
        premise=premise.hash,
        wide=premise.is_wide or judgement.status != "supported",
    )
