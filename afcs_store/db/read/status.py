"""What `afcs status` shows. It reads the totals, so a large store takes no longer than a small."""

from datetime import datetime
from uuid import UUID

from msgspec import Struct

from afcs_store.db.core import throughput, totals
from afcs_store.db.core.queue import TASK_STAGES, TaskStage
from afcs_store.db.core.totals import Totals
from afcs_store.db.driver import Connection, run, value
from afcs_store.db.read.coverage import Completeness, by_recipe, completeness


class StageStatus(Struct, frozen=True):
    stage: str
    pending: int
    running: int
    failed: int
    jobs: int
    """In its pending and running tasks, and expected from the stages before it."""
    jobs_per_second: float
    seconds_left: int | None
    """For its jobs, at the pace of all stages together. `None` while that is not known."""


class Worker(Struct, frozen=True):
    id: UUID
    host: str
    pid: int
    model: str
    started_at: datetime
    tasks: int
    in_flight: int
    calls: int
    output_tokens: int
    jobs_per_second: float
    tokens_per_second: float


class Usage(Struct, frozen=True):
    recipe: str
    stage: str
    model: str
    calls: int
    prompt_tokens: int
    output_tokens: int


class Reason(Struct, frozen=True):
    stage: str
    reason: str
    count: int


class Status(Struct, frozen=True, kw_only=True):
    documents: int
    facts: dict[str, int]
    """By status."""
    verified: int
    """The facts that have a verdict. A failed call gave none."""
    covered: int
    """The supported facts that a sample of their own recipe states."""
    coverage: dict[str, Completeness]
    """By recipe, for those that work with facts."""
    samples: dict[str, int]
    """By format."""
    tokens: dict[str, int]
    """Of the samples, by format."""
    tasks: list[StageStatus]
    """The stages that have work, or will have."""
    workers: list[Worker]
    usage: list[Usage]
    drops: list[Reason]
    failures: list[Reason]
    """Of tasks, and of segments and facts that the model gave no usable reply for."""

    @property
    def seconds_left(self) -> int | None:
        times = [stage.seconds_left for stage in self.tasks if stage.jobs]
        return sum(filter(None, times)) if times and None not in times else None


_WORKERS = """
    SELECT id, host, pid, model, started_at, tasks, in_flight, calls, output_tokens,
           jobs_per_second, tokens_per_second
    FROM public.workers ORDER BY host, pid
"""
_USAGE = """
    SELECT * FROM public.usage ORDER BY recipe, array_position(%(stages)s::text[], stage), model
"""
_FAILED_TASKS = (
    "SELECT stage, error, count(*) FROM public.tasks WHERE state = 'failed' GROUP BY 1, 2"
)
_FAILURES = """
    SELECT count(*) FROM public.failures
    WHERE document_id = ANY(%(ids)s) AND recipe = ANY(%(recipes)s)
"""


def count_failures(connection: Connection, document_ids: list[int], recipes: list[str]) -> int:
    """The segments and facts of these documents that are still without a usable reply."""
    return int(value(connection, _FAILURES, ids=document_ids, recipes=recipes))


def status(connection: Connection) -> Status:
    found = totals.read(connection)
    failed_tasks = [Reason(*row) for row in run(connection, _FAILED_TASKS)]
    workers = [Worker(*row) for row in run(connection, _WORKERS)]
    facts, recipes = found.of("facts", "status"), by_recipe(found)
    judged = facts.total() - facts["pending"] - facts["rejected"]
    owners = (own for own in recipes.values() if own.of("facts", "status"))
    return Status(
        documents=found.of("documents", "all").total(),
        facts=dict(facts),
        verified=judged - found.of("failures", "verify").total(),
        covered=sum(completeness(own).covered for own in owners),
        coverage={recipe: completeness(own) for recipe, own in recipes.items()},
        samples=dict(found.of("samples", "format")),
        tokens=dict(found.of("tokens", "format")),
        tasks=_stages(found, throughput.rates(connection), workers),
        workers=workers,
        usage=[Usage(*row) for row in run(connection, _USAGE, stages=list(TASK_STAGES))],
        drops=_most_first(_reasons(found, "drops")),
        failures=_most_first(_reasons(found, "failures") + failed_tasks),
    )


def _stages(
    found: Totals, rates: dict[TaskStage, float], workers: list[Worker]
) -> list[StageStatus]:
    """Workers move from stage to stage, so one stage's own rate says little of its time left.

    The stages' rates count only finished tasks. A worker's own rate also counts those under way.
    """
    embedding = rates.get("embed", 0.0)
    pace = max(sum(rates.values()), sum(worker.jobs_per_second for worker in workers)) - embedding
    if not throughput.is_foreseeable(found):
        pace = 0
    stages = []
    for stage, jobs in throughput.outlook(found).items():
        tasks, rate = found.of("tasks", stage), embedding if stage == "embed" else pace
        if tasks or jobs:
            states = tasks["pending"], tasks["running"], tasks["failed"]
            seconds = round(jobs / rate) if rate >= 0.001 else None
            stages.append(StageStatus(stage, *states, jobs, round(rates.get(stage, 0), 3), seconds))
    return stages


def _reasons(found: Totals, measure: str) -> list[Reason]:
    return [
        Reason(stage, *each) for stage in TASK_STAGES for each in found.of(measure, stage).items()
    ]


def _most_first(reasons: list[Reason]) -> list[Reason]:
    return sorted(reasons, key=lambda each: (-each.count, each.stage, each.reason or ""))
