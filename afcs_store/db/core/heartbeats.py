"""Which workers are alive, and what becomes of the locks of one that is not."""

import os
import socket
from typing import NamedTuple
from uuid import UUID

from afcs_store.db.driver import Connection, run, value

_LEASE = "%(lease)s * interval '1 second'"
_ANNOUNCE = f"""
    INSERT INTO afcs.workers (id, host, pid, model, alive_until, tasks, in_flight, calls,
                              output_tokens, jobs_per_second, tokens_per_second)
    VALUES (%(id)s, %(host)s, %(pid)s, %(model)s, clock_timestamp() + {_LEASE}, %(tasks)s,
            %(in_flight)s, %(calls)s, %(output_tokens)s, %(jobs_per_second)s, %(tokens_per_second)s)
    ON CONFLICT (id) DO UPDATE
    SET alive_until = excluded.alive_until, tasks = excluded.tasks, in_flight = excluded.in_flight,
        calls = excluded.calls, output_tokens = excluded.output_tokens,
        jobs_per_second = excluded.jobs_per_second, tokens_per_second = excluded.tokens_per_second
"""
# No timeout of the server's would do this: none ends a session that is stuck inside a COPY.
_EVICT = f"""
    SELECT pg_terminate_backend(a.pid) FROM pg_stat_activity a
    WHERE a.datname = current_database() AND pg_has_role(a.usesysid, 'USAGE')
      AND a.xact_start < clock_timestamp() - {_LEASE} AND starts_with(a.application_name, %(label)s)
      AND a.application_name <> current_setting('application_name') AND NOT EXISTS (
          SELECT FROM afcs.workers w
          WHERE a.application_name = %(label)s || w.id AND w.alive_until > clock_timestamp()
      )
"""
_FORGET = """
    DELETE FROM afcs.workers WHERE id IN (
        SELECT id FROM afcs.workers WHERE alive_until < clock_timestamp() - interval '1 hour'
        FOR UPDATE SKIP LOCKED
    )
"""
_LABEL = "afcs worker "


class WorkerStats(NamedTuple):
    tasks: int = 0
    in_flight: int = 0
    calls: int = 0
    output_tokens: int = 0
    jobs_per_second: float = 0.0
    tokens_per_second: float = 0.0


def announce(
    connection: Connection, id: UUID, model: str, lease: float, stats: WorkerStats
) -> None:
    """Count this worker as alive for the length of a lease."""
    process = {"host": socket.gethostname(), "pid": os.getpid()}
    run(connection, _ANNOUNCE, id=id, model=model, lease=lease, **process, **stats._asdict())


def count_alive(connection: Connection, model: str) -> int:
    sql = "SELECT count(*) FROM afcs.workers WHERE model = %(model)s AND alive_until > now()"
    return int(value(connection, sql, model=model))


def leave(connection: Connection, id: UUID) -> None:
    run(connection, "DELETE FROM afcs.workers WHERE id = %(id)s", id=id)


def label(connection: Connection, id: UUID) -> None:
    """Mark this transaction as a worker's. The mark ends with it, as PgBouncer needs."""
    run(connection, "SELECT set_config('application_name', %(name)s, true)", name=f"{_LABEL}{id}")


def evict_stalled(connection: Connection, lease: float) -> int:
    """End the old transactions of other workers that have fallen silent, and count them.

    A worker that is frozen, or whose machine is gone, closes no connection. Its locks would keep
    its tasks from every other worker, and hold up each ingest of its documents.
    """
    evicted = run(connection, _EVICT, lease=lease, label=_LABEL)
    run(connection, _FORGET)
    return len(evicted)
