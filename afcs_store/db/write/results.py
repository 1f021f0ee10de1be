"""Commits what tasks produced, with their usage, their follow-up tasks and their completion."""

from collections import Counter
from collections.abc import Mapping, Sequence
from operator import attrgetter
from typing import NamedTuple, TypeVar
from uuid import UUID

import msgspec
from msgspec import Struct, to_builtins
from msgspec.structs import replace
from sqlalchemy import Table

from afcs_store.db import tables
from afcs_store.db.core import queue, throughput, totals
from afcs_store.db.core.queue import TaskStage
from afcs_store.db.core.reconcile import lock, reconcile
from afcs_store.db.derived import columns
from afcs_store.db.driver import Connection, Row, arrays, copy, run
from afcs_store.db.write import rejections
from afcs_store.synthesis.records import (
    Call,
    Drop,
    Extraction,
    Fact,
    Listing,
    Plan,
    Result,
    Sample,
    Verdict,
)

Kind = TypeVar("Kind", bound=Struct)


class Outcome(NamedTuple):
    """What came of a claim. It can be partial: what is still missing is queued again."""

    claim: queue.Claim
    pin_id: int
    results: Sequence[Result]
    usage: Mapping[str, Counter[str]]
    """Calls, prompt tokens and output tokens, by model."""
    calls: Sequence[Call] = ()
    error: str | None = None


_INHERITED = {
    "document_id": "claim.document_id",
    "recipe": "claim.recipe",
    "stage": "claim.stage",
    "pin_id": "pin_id",
}
_KNOWN_FACTS = """
    SELECT segment_id, recipe, subject, predicate, value, slot, plain
    FROM afcs.facts WHERE segment_id = ANY(%(ids)s) AND NOT superseded AND NOT rejected
"""
_ADD_USAGE = """
    INSERT INTO afcs.usage AS u
    SELECT %(worker)s, recipe, stage, model, sum(calls), sum(read), sum(written)
    FROM unnest(%(recipes)s::text[], %(stages)s::text[], %(models)s::text[],
                %(calls)s::bigint[], %(read)s::bigint[], %(written)s::bigint[])
        spent (recipe, stage, model, calls, read, written)
    GROUP BY recipe, stage, model
    ON CONFLICT (worker, recipe, stage, model) DO UPDATE
    SET calls = u.calls + excluded.calls, prompt_tokens = u.prompt_tokens + excluded.prompt_tokens,
        output_tokens = u.output_tokens + excluded.output_tokens
"""


def commit(connection: Connection, worker: UUID, outcomes: Sequence[Outcome]) -> list[Outcome]:
    """Store the outcomes whose claims are still held, and return those."""
    document_ids = lock(connection, (outcome.claim.document_id for outcome in outcomes))
    finished = queue.finish(connection, [each.claim for each in outcomes if not each.error])
    failed = {o.claim for o in outcomes if o.error and queue.fail(connection, o.claim, o.error)}
    kept = [each for each in outcomes if each.claim in finished or each.claim in failed]
    reading = [each.claim.document_id for each in kept if each.claim.stage == "extract"]
    with rejections.holding(connection, reading):
        counts = _store_results(connection, kept) + _drops(kept)
    _keep_calls(connection, kept)
    _count_usage(connection, worker, kept)
    done = _jobs_done(finished, reconcile(connection, document_ids))
    for (recipe, stage), jobs in done.items():
        counts[recipe, "jobs", stage, "done"] = jobs
    totals.add(connection, counts)
    throughput.note(connection, worker, done)
    return kept


def _store_results(connection: Connection, outcomes: list[Outcome]) -> Counter[totals.Key]:
    """Returns how many rows each table got."""
    short = tables.SHORT_HASH
    facts = _unknown(connection, _each(Fact, outcomes))
    derived = columns.derive(connection, [fact for _, fact in facts])
    rows: dict[Table, Sequence[tuple[Outcome, Struct]]] = {
        tables.extractions: _each(Extraction, outcomes),
        tables.plans: _each(Plan, outcomes),
        tables.listings: _each(Listing, outcomes),
        tables.drops: _each(Drop, outcomes),
        tables.facts: [(o, fact) for (o, _), (fact, _) in zip(facts, derived, strict=True)],
        tables.verdicts: [
            (o, replace(v, context=v.context[:short])) for o, v in _each(Verdict, outcomes)
        ],
        # Stored as current unless dropped, which `reconcile` then seldom has to correct.
        tables.samples: [
            (o, replace(s, current=not s.dropped)) for o, s in _each(Sample, outcomes)
        ],
    }
    made: Counter[totals.Key] = Counter()
    for table, found in rows.items():
        names, values = _rows(table, found)
        if table is tables.facts:
            names += columns.NAMES
            values = [own + more for own, (_, more) in zip(values, derived, strict=True)]
        copy(connection, table, " ".join(names), values)
        made.update((outcome.claim.recipe, "made", "table", table.name) for outcome, _ in found)
    return made


def _jobs_done(
    finished: Mapping[queue.Claim, int], missing: list[queue.Missing]
) -> Counter[tuple[str, TaskStage]]:
    """By recipe and stage. Jobs that came straight back to the queue are no progress."""
    again = {(each.document_id, each.recipe, each.stage): each.jobs for each in missing}
    done: Counter[tuple[str, TaskStage]] = Counter()
    for claim, jobs in finished.items():
        back = again.get((claim.document_id, claim.recipe, claim.stage), 0)
        done[claim.recipe, claim.stage] += max(jobs - back, 0)
    return done


def _each(kind: type[Kind], outcomes: list[Outcome]) -> list[tuple[Outcome, Kind]]:
    return [(o, result) for o in outcomes for result in o.results if isinstance(result, kind)]


def _rows(table: Table, found: Sequence[tuple[Outcome, Struct]]) -> tuple[list[str], list[Row]]:
    """Column names and rows. A column takes the field of its name, or else that of the outcome."""
    if not found:
        return [], []
    fields = msgspec.structs.fields(found[0][1])
    own = {f.encode_name: f.name for f in fields if f.encode_name in table.c and f.name != "id"}
    inherited = {name: path for name, path in _INHERITED.items() if name in table.c}
    of_record, of_outcome = attrgetter(*own.values()), list(map(attrgetter, inherited.values()))
    rows = [(*of_record(record), *[get(o) for get in of_outcome]) for o, record in found]
    return [*own, *inherited], rows


def _unknown(
    connection: Connection, found: list[tuple[Outcome, Fact]]
) -> list[tuple[Outcome, Fact]]:
    """Leave out the facts that their segment has already, as when it is extracted again."""
    ids = list({fact.segment_id for _, fact in found})
    known = set(run(connection, _KNOWN_FACTS, ids=ids) if ids else [])
    unknown = []
    for outcome, fact in found:
        identity = (fact.segment_id, outcome.claim.recipe, fact.subject, fact.predicate, fact.value)
        reading = (*identity, fact.slot, fact.plain)
        if reading not in known:
            known.add(reading)
            unknown.append((outcome, fact))
    return unknown


def _keep_calls(connection: Connection, outcomes: list[Outcome]) -> None:
    rows = [
        (each.claim.document_id, each.claim.recipe, each.claim.stage, *to_builtins(call).values())
        for each in outcomes
        for call in each.calls
    ]
    names = " ".join(("document_id", "recipe", "stage", *Call.__struct_fields__))
    copy(connection, tables.calls, names, rows)


def _count_usage(connection: Connection, worker: UUID, outcomes: list[Outcome]) -> None:
    rows = [
        (o.claim.recipe, o.claim.stage, model, n["calls"], n["prompt_tokens"], n["output_tokens"])
        for o in outcomes
        for model, n in o.usage.items()
    ]
    if rows:
        values = arrays("recipes stages models calls read written", rows)
        run(connection, _ADD_USAGE, worker=worker, **values)


def _drops(outcomes: list[Outcome]) -> Counter[totals.Key]:
    return Counter(
        (outcome.claim.recipe, "drops", outcome.claim.stage, reason.partition(": ")[0])
        for outcome in outcomes
        for result in outcome.results
        if (reason := _reason(result))
    )


def _reason(result: Result) -> str | None:
    match result:
        case Drop(reason=reason) | Sample(dropped=reason):
            return reason
        case Verdict(status=status, reason=reason) if status != "supported":
            return reason or status
        case _:
            return None
