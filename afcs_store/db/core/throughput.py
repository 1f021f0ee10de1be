"""How fast each stage moves, and how much is still to come to it."""

from collections import Counter
from collections.abc import Mapping
from uuid import UUID

from afcs_store.db.core.queue import Scope, TaskStage
from afcs_store.db.core.totals import Totals
from afcs_store.db.driver import Connection, arrays, run
from afcs_store.synthesis.records import STAGES

_NOTE = """
    INSERT INTO afcs.paces AS p (worker, stage, jobs, noted_at)
    SELECT w.id, stage, sum(jobs), statement_timestamp()
    FROM afcs.workers w, unnest(%(stages)s::text[], %(jobs)s::float8[]) done (stage, jobs)
    WHERE w.id = %(worker)s GROUP BY w.id, stage
    ON CONFLICT (worker, stage) DO UPDATE
    SET jobs = p.jobs * afcs.faded(p.noted_at) + excluded.jobs, noted_at = excluded.noted_at
"""
_CALLS = """
    SELECT stage, sum(calls)::bigint FROM afcs.usage WHERE recipe = ANY(%(recipes)s) GROUP BY stage
"""


def note(connection: Connection, worker: UUID, done: Mapping[tuple[str, TaskStage], int]) -> None:
    """Takes the jobs that a worker has just done, by recipe and stage."""
    if rows := [(stage, jobs) for (_, stage), jobs in done.items()]:
        run(connection, _NOTE, worker=worker, **arrays("stages jobs", rows))


def rates(connection: Connection) -> dict[TaskStage, float]:
    """The jobs a second that the live workers do in each stage."""
    return dict(run(connection, "SELECT stage, jobs_per_second FROM public.rates"))


def outlook(totals: Totals) -> dict[TaskStage, int]:
    """The jobs left in each stage, with those that the stages before it will yet lead to.

    A job is expected to lead to as many in the next stage as those done so far have.
    """
    left: dict[TaskStage, int] = {}
    share_to_come = 0.0
    for stage in STAGES:
        jobs = totals.of("jobs", stage)
        left[stage] = jobs["left"] + round(jobs.total() * share_to_come)
        if jobs.total():  # a recipe can lack a stage
            share_to_come = left[stage] / jobs["done"] if jobs["done"] else 0.0
    return left | {"embed": totals.of("jobs", "embed")["left"]}


def is_foreseeable(totals: Totals) -> bool:
    """Whether `outlook` is whole. Until a stage has jobs done, what they lead to is not known."""
    early = (totals.of("jobs", stage) for stage in STAGES[:-1])
    return all(jobs["done"] or not jobs["left"] for jobs in early)


def calls_left(connection: Connection, totals: Totals, scope: Scope) -> Counter[TaskStage] | None:
    """The calls that `outlook` comes to. `None` until each stage with jobs left has had some done.

    A stage's price in calls covers its later rounds, and its jobs that need no model.
    """
    made: dict[TaskStage, int] = dict(run(connection, _CALLS, recipes=scope.recipes))
    left: Counter[TaskStage] = Counter()
    for stage, jobs in outlook(totals).items():
        done = totals.of("jobs", stage)["done"]
        if jobs and not done:
            return None
        if jobs and stage in scope.stages:
            left[stage] = round(jobs * made.get(stage, 0) / done)
    return left
