"""Pass tasks through a long queue, and see whether claims slow down or the table grows."""

import time
from collections.abc import Iterator
from statistics import median

from afcs_store.db.connection import create_engine
from afcs_store.db.core import queue
from afcs_store.db.driver import Connection, column, run
from benchmarks.scale.throughput import LEASE, SCOPE

BACKLOG = 500_000
HELD = (False, False, False, True, True, False, False, False)
"""In each round, whether an old snapshot keeps vacuum out, as an export's selection does."""
SECONDS = 30
TASKS_PER_SECOND = 1500
"""About ten times what 64 GPUs finish."""
TASKS_PER_CLAIM = 30

_DOCUMENTS = f"""
    INSERT INTO afcs.documents (source, source_id, title, language, text, fingerprint, recipes)
    SELECT '', n, '', '', '', '', '{{}}' FROM generate_series(1, {BACKLOG}) n RETURNING id
"""
_SIZE = """
    SELECT pg_total_relation_size('afcs.tasks'), pg_total_relation_size('afcs.totals'),
           pg_stat_get_autovacuum_count('afcs.tasks'::regclass)
"""


def churn(url: str) -> Iterator[tuple[str, ...]]:
    """Each task that finishes is queued again at the back, so the backlog stays as long."""
    engine = create_engine(url)
    with engine.connect() as connection, engine.connect() as reader:
        reader.execution_options(isolation_level="REPEATABLE READ")
        with connection.begin():
            _enqueue(connection, column(connection, _DOCUMENTS))
            run(connection, "ANALYZE afcs.tasks")
        claims = SECONDS * TASKS_PER_SECOND // TASKS_PER_CLAIM
        for round, is_held in enumerate(HELD, start=1):
            reader.exec_driver_sql("SELECT") if is_held else reader.rollback()
            seconds = median(_pass_on(connection) for _ in range(claims))
            with connection.begin():
                [(tasks, totals, vacuums)] = run(connection, _SIZE)
            passed = round * claims * TASKS_PER_CLAIM
            sizes = f"{tasks / 1e6:.0f} MB", f"{totals / 1e3:.0f} kB"
            yield f"{passed:,}", "yes" * is_held, f"{seconds * 1000:.1f} ms", *sizes, str(vacuums)
    engine.dispose()


def _pass_on(connection: Connection) -> float:
    """Returns the seconds that the claim took."""
    start = time.perf_counter()
    with connection.begin():
        claims = queue.claim(connection, SCOPE, TASKS_PER_CLAIM, LEASE)
    claimed = time.perf_counter()
    with connection.begin():
        _enqueue(connection, [each.document_id for each in queue.finish(connection, claims)])
    time.sleep(max(start + TASKS_PER_CLAIM / TASKS_PER_SECOND - time.perf_counter(), 0))
    return claimed - start


def _enqueue(connection: Connection, document_ids: list[int]) -> None:
    missing = [queue.Missing(id, SCOPE.recipes[0], "extract", 1) for id in document_ids]
    queue.enqueue(connection, missing)
