"""The task queue. Every change of a task's state is made here.

    pending ──claim──▶ running ──finish──▶ (gone)
       ▲                  │
       ├── error, lease ──┴── on the last attempt ──▶ failed
       └────────────── retry, or an edit ───────────────┘

Whoever also locks documents locks them first. Claims and heartbeats skip locked rows, so they
never wait and cannot be part of a deadlock.
"""

from collections.abc import Collection, Sequence
from typing import Literal, NamedTuple
from uuid import UUID, uuid4

from afcs_store.db.core import totals
from afcs_store.db.driver import Connection, arrays, column, run
from afcs_store.synthesis.records import STAGES, Stage

MAX_ATTEMPTS = 4
ALONE_FROM = 3
"""The last two attempts run alone, so a task that crashes its worker cannot fail others."""
MAX_ERROR = 1000
TASKS_PER_CLAIM = 128
RESTART_GRACE = 10
"""Seconds after the server starts in which no lease lapses, so that workers can come back."""

TaskStage = Stage | Literal["embed"]
TASK_STAGES: tuple[TaskStage, ...] = (*STAGES, "embed")


class Missing(NamedTuple):
    document_id: int
    recipe: str
    stage: TaskStage
    jobs: int


class Claim(NamedTuple):
    task_id: int
    token: UUID
    document_id: int
    recipe: str
    stage: TaskStage
    runs_alone: bool
    """Whether this is one of the task's last two attempts."""
    edits: int
    """How often its document had been edited."""


class Scope(NamedTuple):
    """The tasks that a worker takes."""

    stages: list[TaskStage]
    recipes: list[str]

    @property
    def values(self) -> dict[str, object]:
        return {"priorities": list(map(_priority, self.stages)), "recipes": self.recipes}


# By priority and not by stage, so that a claim never walks past the backlog of another stage.
_IN_SCOPE = "priority = ANY(%(priorities)s::smallint[]) AND recipe = ANY(%(recipes)s)"
_EDITS = "(SELECT count(*) FROM afcs.edits WHERE document_id = t.document_id)"
_LEASE = "%(lease)s * interval '1 second'"
_HELD = "(id, token) IN (SELECT * FROM unnest(%(ids)s::bigint[], %(tokens)s::uuid[]))"
_AFTER_A_FAULT = f"""
    state = CASE WHEN attempts < {MAX_ATTEMPTS} THEN 'pending' ELSE 'failed' END,
    token = NULL, lease_until = NULL
"""

# A running task is left alone in both: when it finishes, its document is reconciled again.
_DROP_NEEDLESS = """
    DELETE FROM afcs.tasks
    WHERE document_id = ANY(%(all)s) AND state <> 'running' AND (document_id, recipe) NOT IN (
        SELECT * FROM unnest(%(documents)s::bigint[], %(recipes)s::text[])
    )
"""
_ENQUEUE = """
    INSERT INTO afcs.tasks AS t (document_id, recipe, stage, jobs, priority, rank)
    SELECT *, (SELECT rank FROM afcs.documents WHERE id = new.document_id)
    FROM unnest(%(documents)s::bigint[], %(recipes)s::text[], %(stages)s::text[],
                %(jobs)s::int[], %(priorities)s::smallint[]) new (document_id)
    ON CONFLICT (document_id, recipe) DO UPDATE
    SET stage = excluded.stage, jobs = excluded.jobs, priority = excluded.priority
    WHERE t.state <> 'running' AND (t.stage, t.jobs) <> (excluded.stage, excluded.jobs)
"""
_RERANK = """
    UPDATE afcs.tasks t SET rank = d.rank FROM afcs.documents d
    WHERE d.id = ANY(%(ids)s) AND t.document_id = d.id AND t.rank IS DISTINCT FROM d.rank
"""
# Materialized, or the planner may run the locking query twice and claim more than the limit.
_CLAIM = f"""
    WITH free AS MATERIALIZED (
        SELECT id, priority, rank, jobs FROM afcs.tasks
        WHERE state = 'pending' AND (attempts >= {ALONE_FROM - 1}) = %(last)s AND {_IN_SCOPE}
        ORDER BY priority, rank DESC NULLS LAST, id LIMIT least(%(jobs)s, {TASKS_PER_CLAIM})
        FOR UPDATE SKIP LOCKED
    ), line AS (
        SELECT id, row_number() OVER place, sum(jobs) OVER place - jobs AS jobs_ahead FROM free
        WINDOW place AS (ORDER BY priority, rank DESC NULLS LAST, id)
    )
    UPDATE afcs.tasks t
    SET state = 'running', attempts = attempts + 1, token = %(token)s,
        lease_until = clock_timestamp() + {_LEASE}
    FROM line WHERE t.id = line.id AND line.jobs_ahead < %(jobs)s
    RETURNING line.row_number, t.id, t.token, t.document_id, t.recipe, t.stage,
              t.attempts >= {ALONE_FROM}, {_EDITS}
"""
_EXPIRE = f"""
    UPDATE afcs.tasks SET {_AFTER_A_FAULT}, error = 'Its worker died, or stalled past its lease.'
    WHERE id IN (
        SELECT id FROM afcs.tasks
        WHERE state = 'running' AND lease_until < clock_timestamp() AND id <> ALL(%(own)s::bigint[])
          AND pg_postmaster_start_time() + least({_LEASE}, interval '{RESTART_GRACE} seconds')
              < clock_timestamp()
        FOR UPDATE SKIP LOCKED
    )
"""
# Most heartbeats only look: a lease is written again once a quarter of it has gone.
_RENEW = f"""
    UPDATE afcs.tasks SET lease_until = clock_timestamp() + {_LEASE}
    WHERE id IN (
        SELECT id FROM afcs.tasks
        WHERE {_HELD} AND lease_until < clock_timestamp() + 0.75 * {_LEASE}
        FOR UPDATE SKIP LOCKED
    )
"""
# A worker that is running an earlier stage is about to queue a later one.
_HAS_WORK = f"""
    SELECT EXISTS (SELECT FROM afcs.tasks WHERE state = 'pending' AND {_IN_SCOPE})
        OR EXISTS (
            SELECT FROM afcs.tasks
            WHERE state = 'running' AND recipe = ANY(%(recipes)s)
              AND priority >= ANY(%(priorities)s::smallint[])
        )
        OR EXISTS (SELECT FROM afcs.ingests WHERE alive_until > clock_timestamp())
"""


def set_missing(connection: Connection, document_ids: list[int], missing: list[Missing]) -> None:
    """Make these the only tasks that wait for these documents."""
    wanted = arrays("documents recipes", (task[:2] for task in missing))
    run(connection, _DROP_NEEDLESS, all=document_ids, **wanted)
    enqueue(connection, missing)


def enqueue(connection: Connection, missing: list[Missing]) -> None:
    if rows := [(*task, _priority(task.stage)) for task in sorted(missing)]:
        run(connection, _ENQUEUE, **arrays("documents recipes stages jobs priorities", rows))


def rerank(connection: Connection, document_ids: list[int]) -> None:
    """Give these locked documents' tasks the rank that their documents now have."""
    run(connection, _RERANK, ids=document_ids)


def claim(
    connection: Connection,
    scope: Scope,
    jobs: int,
    lease: float,
    held: Collection[Claim] = (),
    *,
    expire: bool = True,
) -> list[Claim]:
    """Take the fewest tasks that hold this many jobs, so that the rest are left for other workers.

    A task on its last attempts goes alone to an idle worker, in case it is what crashes workers.
    Expired leases are reclaimed first, apart from those that this worker has `held`. With
    `expire=False` none is reclaimed: after an outage, no worker has been able to renew.
    """
    if expire:
        run(connection, _EXPIRE, lease=lease, own=[each.task_id for each in held])
    values = {"token": uuid4(), "lease": lease, **scope.values}
    rows = run(connection, _CLAIM, last=False, jobs=jobs, **values)
    if not held and not rows:
        rows = run(connection, _CLAIM, last=True, jobs=1, **values)
    return [Claim._make(row[1:]) for row in sorted(rows)]


def renew(connection: Connection, claims: Collection[Claim], lease: float) -> dict[Claim, int]:
    """Extend leases. Returns the claims that still hold, each with its document's edits now."""
    run(connection, _RENEW, lease=lease, **_held(claims))
    sql = f"SELECT id, token, {_EDITS} FROM afcs.tasks t WHERE {_HELD}"
    edits = {row[:2]: row[2] for row in run(connection, sql, **_held(claims))}
    return {each: edits[each[:2]] for each in claims if each[:2] in edits}


def finish(connection: Connection, claims: Collection[Claim]) -> dict[Claim, int]:
    """Remove the tasks that are still held, and return their claims with the jobs they had."""
    sql = f"DELETE FROM afcs.tasks WHERE {_HELD} RETURNING id, token, jobs"
    jobs = {row[:2]: row[2] for row in run(connection, sql, **_held(claims))}
    return {each: jobs[each[:2]] for each in claims if each[:2] in jobs}


def fail(connection: Connection, claim: Claim, error: str) -> bool:
    """End an attempt with an error. False if the task was no longer held."""
    sql = f"UPDATE afcs.tasks SET {_AFTER_A_FAULT}, error = %(error)s WHERE {_HELD} RETURNING id"
    return bool(run(connection, sql, error=error[:MAX_ERROR], **_held([claim])))


def retry(connection: Connection, document_ids: Sequence[int]) -> int:
    """Give these documents' failed tasks new attempts, and count them."""
    sql = """
        UPDATE afcs.tasks SET state = 'pending', attempts = 0, error = NULL
        WHERE state = 'failed' AND document_id = ANY(%(ids)s) RETURNING id
    """
    return len(run(connection, sql, ids=list(document_ids)))


def revoke(connection: Connection, document_ids: list[int], recipes: list[str]) -> None:
    """Take tasks away, even from a worker that is running them: it will write nothing."""
    sql = "DELETE FROM afcs.tasks WHERE document_id = ANY(%(ids)s) AND recipe = ANY(%(recipes)s)"
    run(connection, sql, ids=document_ids, recipes=recipes)


def revoke_all(connection: Connection, recipe: str) -> None:
    """Take away every task of a recipe."""
    run(connection, "DELETE FROM afcs.tasks WHERE recipe = %(recipe)s", recipe=recipe)


def has_work(connection: Connection, scope: Scope) -> bool:
    """Whether a task in scope is pending or running, or others may yet bring one."""
    return bool(column(connection, _HAS_WORK, **scope.values)[0])


def recipes_queued(connection: Connection) -> list[str]:
    return sorted({row.recipe for row in totals.read(connection).rows if row.measure == "tasks"})


def _priority(stage: TaskStage) -> int:
    """Later stages are claimed first, so that samples appear early."""
    return -TASK_STAGES.index(stage)


def _held(claims: Collection[Claim]) -> dict[str, list[object]]:
    return arrays("ids tokens", ((claim.task_id, claim.token) for claim in claims))
