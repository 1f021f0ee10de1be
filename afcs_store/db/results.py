"""Commits what tasks produced, with their usage, their follow-up tasks and their completion."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeVar
from uuid import UUID

from msgspec import to_builtins

from afcs_store.db import queue, tables
from afcs_store.db.driver import Connection, arrays, copy, run
from afcs_store.db.reconcile import changing
from afcs_store.synthesis.records import Call, Drop, Extraction, Fact, Plan, Result, Sample, Verdict

Kind = TypeVar("Kind")


class Outcome(NamedTuple):
    """What came of a claim. It can be partial: what is still missing is queued again."""

    claim: queue.Claim
    pin_id: int
    results: Sequence[Result] = ()
    usage: dict[str, Counter[str]] = {}  # noqa: RUF012
    calls: Sequence[Call] = ()
    error: str | None = None


_KNOWN_FACTS = """
    SELECT segment_id, recipe, subject, predicate, value, rejected, slot, plain, antecedent
    FROM afcs.facts WHERE segment_id = ANY(%(ids)s) AND NOT superseded
"""
_ADD_USAGE = """
    INSERT INTO afcs.usage AS u
    SELECT %(worker)s, * FROM unnest(%(recipes)s::text[], %(stages)s::text[], %(models)s::text[],
                                     %(calls)s::bigint[], %(read)s::bigint[], %(written)s::bigint[])
    ON CONFLICT (worker, recipe, stage, model) DO UPDATE
    SET calls = u.calls + excluded.calls, prompt_tokens = u.prompt_tokens + excluded.prompt_tokens,
        output_tokens = u.output_tokens + excluded.output_tokens
"""
_ADD_DROPS = """
    INSERT INTO afcs.drops AS d
    SELECT %(worker)s, * FROM unnest(%(recipes)s::text[], %(stages)s::text[], %(reasons)s::text[],
                                     %(counts)s::bigint[])
    ON CONFLICT (worker, recipe, stage, reason) DO UPDATE SET count = d.count + excluded.count
"""


def commit(connection: Connection, worker: UUID, outcomes: Sequence[Outcome]) -> list[Outcome]:
    """Store the outcomes whose claims are still held, and return those."""
    with changing(connection, (outcome.claim.document_id for outcome in outcomes)):
        held = queue.finish(connection, [each.claim for each in outcomes if not each.error])
        kept = [
            each
            for each in outcomes
            if (
                queue.fail(connection, each.claim, each.error)
                if each.error
                else each.claim.task_id in held
            )
        ]
        for write in (_extractions, _plans, _facts, _verdicts, _samples, _calls):
            write(connection, kept)
        _count_usage(connection, worker, kept)
        _count_drops(connection, worker, kept)
    return kept


def _each(kind: type[Kind], outcomes: list[Outcome]) -> Iterator[tuple[Outcome, Kind]]:
    return ((o, result) for o in outcomes for result in o.results if isinstance(result, kind))


def _extractions(connection: Connection, outcomes: list[Outcome]) -> None:
    rows = [
        (o.claim.recipe, e.segment_id, e.context, e.error) for o, e in _each(Extraction, outcomes)
    ]
    copy(connection, tables.extractions, "recipe, segment_id, context, error", rows)


def _plans(connection: Connection, outcomes: list[Outcome]) -> None:
    fields = "slot context key_columns label statement question fallback"
    rows = [_row(outcome, plan, fields) for outcome, plan in _each(Plan, outcomes)]
    copy(connection, tables.plans, f"document_id recipe pin_id {fields}", rows)


def _facts(connection: Connection, outcomes: list[Outcome]) -> None:
    """A segment that is extracted again mostly gives facts that it has. Those are left as they are."""
    found = list(_each(Fact, outcomes))
    if not found:
        return
    stored = run(connection, _KNOWN_FACTS, ids=list({fact.segment_id for _, fact in found}))
    rejected = {row[:5] for row in stored if row[5]}
    known = {row[:5] + row[6:] for row in stored}
    fields = "segment_id start end subject predicate value value_type statement gist slot plain antecedent"
    rows = []
    for outcome, fact in found:
        identity = (fact.segment_id, outcome.claim.recipe, fact.subject, fact.predicate, fact.value)
        reading = (*identity, fact.slot, fact.plain, fact.antecedent)
        if identity not in rejected and reading not in known:
            known.add(reading)
            rows.append(_row(outcome, fact, fields)[1:])
    copy(connection, tables.facts, f"recipe pin_id {fields}", rows)


def _verdicts(connection: Connection, outcomes: list[Outcome]) -> None:
    fields = "fact_id context status score reason premise failed"
    rows = [_row(outcome, verdict, fields)[2:] for outcome, verdict in _each(Verdict, outcomes)]
    copy(connection, tables.verdicts, f"pin_id {fields}", rows)


def _samples(connection: Connection, outcomes: list[Outcome]) -> None:
    """Stored as current unless dropped, which `reconcile` then seldom has to correct."""
    fields = (
        "format text hash tokens question answer filled segment_ids columns basis written_from "
        "states dropped"
    )
    rows = [(not s.dropped, *_row(outcome, s, fields)) for outcome, s in _each(Sample, outcomes)]
    copy(connection, tables.samples, f"current document_id recipe pin_id {fields}", rows)


def _calls(connection: Connection, outcomes: list[Outcome]) -> None:
    rows = [
        (c.document_id, c.recipe, c.stage, *to_builtins(call).values())
        for c, calls in ((outcome.claim, outcome.calls) for outcome in outcomes)
        for call in calls
    ]
    copy(
        connection,
        tables.calls,
        "document_id recipe stage model prompt messages reply cut_off",
        rows,
    )


def _row(outcome: Outcome, record: Result, fields: str) -> tuple[object, ...]:
    """The document, recipe and pin, and then the record's fields."""
    values = (getattr(record, field) for field in fields.split())
    origin = (outcome.claim.document_id, outcome.claim.recipe, outcome.pin_id)
    return (*origin, *(list(value) if isinstance(value, tuple) else value for value in values))


def _count_usage(connection: Connection, worker: UUID, outcomes: list[Outcome]) -> None:
    totals: dict[tuple[str, str, str], Counter[str]] = defaultdict(Counter)
    for outcome in outcomes:
        for model, spent in outcome.usage.items():
            totals[outcome.claim.recipe, outcome.claim.stage, model].update(spent)
    rows = [(*key, n["calls"], n["prompt_tokens"], n["output_tokens"]) for key, n in totals.items()]
    if rows:
        run(
            connection,
            _ADD_USAGE,
            worker=worker,
            **arrays("recipes stages models calls read written", rows),
        )


def _count_drops(connection: Connection, worker: UUID, outcomes: list[Outcome]) -> None:
    totals = Counter(
        (outcome.claim.recipe, outcome.claim.stage, reason.partition(": ")[0])
        for outcome in outcomes
        for result in outcome.results
        if (reason := _reason(result))
    )
    if rows := [(*key, count) for key, count in totals.items()]:
        run(connection, _ADD_DROPS, worker=worker, **arrays("recipes stages reasons counts", rows))


def _reason(result: Result) -> str | None:
    match result:
        case Drop(reason=reason) | Sample(dropped=reason):
            return reason
        case Verdict(status=status, reason=reason) if status != "supported":
            return reason or status
        case _:
            return None
