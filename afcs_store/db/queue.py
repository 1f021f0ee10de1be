"""The task queue. Every change of a task's state is made here.

    pending ──claim──▶ running ──finish──▶ (gone)
       ▲                  │
       ├── error, lease ──┴── on the last attempt ──▶ failed
       └────────────── retry, or an edit ───────────────┘

Whoever also locks documents locks them first. Claims and heartbeats skip locked rows, so they
never wait and cannot be part of a deadlock.
"""

from collections.abc import Collection, Sequence
from typing import NamedTuple
from uuid import UUID, uuid4

from afcs_store.db.driver import Connection, arrays, column, run
from afcs_store.synthesis.records import STAGES, Stage

MAX_ATTEMPTS = 3


class Missing(NamedTuple):
    document_id: int
    recipe: str
    stage: Stage
    jobs: int


class Claim(NamedTuple):
    task_id: int
    token: UUID
    document_id: int
    recipe: str
    stage: Stage
    jobs: int
    is_last_attempt: bool


class Scope(NamedTuple):
    """The tasks that a worker takes."""

    stages: list[str]
    recipes: list[str]


_IN_SCOPE = "stage = ANY(%(stages)s) AND recipe = ANY(%(recipes)s)"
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
    INSERT INTO afcs.tasks AS t (document_id, recipe, stage, jobs, priority)
    SELECT * FROM unnest(%(documents)s::bigint[], %(recipes)s::text[], %(stages)s::text[],
                         %(jobs)s::int[], %(priorities)s::smallint[])
    ON CONFLICT (document_id, recipe) DO UPDATE
    SET stage = excluded.stage, jobs = excluded.jobs, priority = excluded.priority
    WHERE t.state <> 'running' AND (t.stage, t.jobs) <> (excluded.stage, excluded.jobs)
"""
# Materialized, or the planner may run the locking query twice and claim more than the limit.
_CLAIM = f"""
    WITH chosen AS MATERIALIZED (
        SELECT id FROM afcs.tasks
        WHERE state = 'pending' AND (attempts >= {MAX_ATTEMPTS - 1}) = %(last)s AND {_IN_SCOPE}
        ORDER BY priority, id LIMIT %(limit)s
        FOR UPDATE SKIP LOCKED
    )
    UPDATE afcs.tasks t
    SET state = 'running', attempts = attempts + 1, token = %(token)s,
        lease_until = clock_timestamp() + %(lease)s * interval '1 second'
    FROM chosen WHERE t.id = chosen.id
    RETURNING t.id, t.token, t.document_id, t.recipe, t.stage, t.jobs, t.attempts >= {MAX_ATTEMPTS}
"""
_EXPIRE = f"""
    UPDATE afcs.tasks SET {_AFTER_A_FAULT}, error = 'Its worker died, or stalled past its lease.'
    WHERE id IN (
        SELECT id FROM afcs.tasks WHERE state = 'running' AND lease_until < clock_timestamp()
        FOR UPDATE SKIP LOCKED
    )
"""
_RENEW = f"""
    UPDATE afcs.tasks SET lease_until = clock_timestamp() + %(lease)s * interval '1 second'
    WHERE id IN (SELECT id FROM afcs.tasks WHERE {_HELD} FOR UPDATE SKIP LOCKED)
"""


def set_missing(connection: Connection, document_ids: list[int], missing: list[Missing]) -> None:
    """Make these the only tasks that wait for these documents. Later stages are claimed first."""
    rows = ((*task, -STAGES.index(task.stage)) for task in sorted(missing))
    values = arrays("documents recipes stages jobs priorities", rows)
    run(connection, _DROP_NEEDLESS, all=document_ids, **values)
    run(connection, _ENQUEUE, **values)


def claim(
    connection: Connection, scope: Scope, limit: int, lease: float, *, is_idle: bool
) -> list[Claim]:
    """Take tasks. One on its last attempt goes alone to an idle worker, in case it is a killer."""
    run(connection, _EXPIRE)
    values = {"token": uuid4(), "lease": lease, **scope._asdict()}
    rows = run(connection, _CLAIM, last=False, limit=limit, **values)
    if is_idle and not rows:
        rows = run(connection, _CLAIM, last=True, limit=1, **values)
    return sorted(Claim(*row) for row in rows)


def renew(connection: Connection, claims: Collection[Claim], lease: float) -> set[int]:
    """Extend leases, and return the ids of the tasks that are still held."""
    run(connection, _RENEW, lease=lease, **_held(claims))
    return set(column(connection, f"SELECT id FROM afcs.tasks WHERE {_HELD}", **_held(claims)))


def finish(connection: Connection, claims: Collection[Claim]) -> set[int]:
    """Remove the tasks that are still held, and return their ids."""
    sql = f"DELETE FROM afcs.tasks WHERE {_HELD} RETURNING id"
    return set(column(connection, sql, **_held(claims)))


def fail(connection: Connection, claim: Claim, error: str) -> bool:
    """End an attempt with an error. False if the task was no longer held."""
    sql = f"UPDATE afcs.tasks SET {_AFTER_A_FAULT}, error = %(error)s WHERE {_HELD} RETURNING id"
    return bool(run(connection, sql, error=error, **_held([claim])))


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


def has_work(connection: Connection, scope: Scope) -> bool:
    """Whether a task in scope is pending or running, or an ingest may yet bring one."""
    sql = f"""
        SELECT EXISTS (SELECT FROM afcs.tasks WHERE state <> 'failed' AND {_IN_SCOPE})
            OR EXISTS (SELECT FROM afcs.ingests WHERE alive_until > clock_timestamp())
    """
    return bool(column(connection, sql, **scope._asdict())[0])


def backlog(connection: Connection, scope: Scope) -> dict[Stage, int]:
    """The jobs that wait or run in each stage."""
    sql = f"SELECT stage, sum(jobs) FROM afcs.tasks WHERE state <> 'failed' AND {_IN_SCOPE} GROUP BY 1"
    return {stage: jobs for stage, jobs in run(connection, sql, **scope._asdict())}


def count_failed(connection: Connection, scope: Scope) -> int:
    sql = f"SELECT count(*) FROM afcs.tasks WHERE state = 'failed' AND {_IN_SCOPE}"
    return int(column(connection, sql, **scope._asdict())[0])


def recipes_queued(connection: Connection) -> list[str]:
    return column(connection, "SELECT DISTINCT recipe FROM afcs.tasks")


def _held(claims: Collection[Claim]) -> dict[str, list[object]]:
    return arrays("ids tokens", ((claim.task_id, claim.token) for claim in claims))
