"""What a user can do to results: try failures again, redo a stage, and overrule."""

from collections.abc import Callable, Iterable
from typing import Literal

from afcs_store.db import queue
from afcs_store.db.driver import Connection, Database, column, run
from afcs_store.db.reconcile import changing
from afcs_store.synthesis.records import Stage

DOCUMENTS_PER_TRANSACTION = 100

_SEGMENTS = "SELECT id FROM afcs.segments WHERE document_id = ANY(%(ids)s)"
_FACTS = (
    f"SELECT id FROM afcs.facts WHERE segment_id IN ({_SEGMENTS}) AND recipe = ANY(%(recipes)s)"
)
_OWN = "document_id = ANY(%(ids)s) AND recipe = ANY(%(recipes)s)"

_WITH_FAILURES = """
    SELECT document_id FROM afcs.tasks WHERE state = 'failed'
    UNION SELECT document_id FROM public.failures
    UNION SELECT document_id FROM afcs.samples WHERE text = '' AND NOT superseded
"""
_FORGET_FAILURES = (
    f"DELETE FROM afcs.extractions WHERE error IS NOT NULL AND segment_id IN ({_SEGMENTS}) RETURNING 1",
    f"""DELETE FROM afcs.verdicts v USING afcs.facts f
        WHERE v.failed AND f.id = v.fact_id AND f.segment_id IN ({_SEGMENTS}) RETURNING 1""",
    "DELETE FROM afcs.samples WHERE text = '' AND document_id = ANY(%(ids)s) RETURNING 1",
)

# Rejected rows are never superseded: they stay, and keep their like from coming back.
_SUPERSEDE_SAMPLES = f"""
    UPDATE afcs.samples SET superseded = true, current = false
    WHERE {_OWN} AND NOT superseded AND NOT rejected
"""
_REDO: dict[Stage, tuple[str, ...]] = {
    "extract": (
        f"UPDATE afcs.facts SET superseded = true WHERE id IN ({_FACTS}) AND NOT rejected",
        f"DELETE FROM afcs.extractions WHERE segment_id IN ({_SEGMENTS}) AND recipe = ANY(%(recipes)s)",
        f"DELETE FROM afcs.plans WHERE {_OWN}",
        _SUPERSEDE_SAMPLES,
    ),
    "verify": (f"DELETE FROM afcs.verdicts WHERE fact_id IN ({_FACTS} AND NOT superseded)",),
    "generate": (_SUPERSEDE_SAMPLES,),
}
_FORGET_TRIES = f"""
    UPDATE afcs.samples SET superseded = true, current = false
    WHERE {_OWN} AND NOT superseded AND NOT rejected AND NOT current
"""

_OWNERS = {
    "facts": """
        SELECT s.document_id FROM afcs.facts f JOIN afcs.segments s ON s.id = f.segment_id
        WHERE f.id = ANY(%(ids)s)
    """,
    "samples": "SELECT document_id FROM afcs.samples WHERE id = ANY(%(ids)s)",
}
_REJECT = {
    "facts": """
        UPDATE afcs.facts f SET rejected = %(rejected)s FROM afcs.facts chosen
        WHERE chosen.id = ANY(%(ids)s) AND f.rejected <> %(rejected)s AND NOT f.superseded
          AND (f.segment_id, f.recipe, f.subject, f.predicate, f.value)
            = (chosen.segment_id, chosen.recipe, chosen.subject, chosen.predicate, chosen.value)
        RETURNING 1
    """,
    "samples": """
        UPDATE afcs.samples SET rejected = %(rejected)s, superseded = false
        WHERE id = ANY(%(ids)s) AND rejected <> %(rejected)s RETURNING 1
    """,
}


def in_batches(
    database: Database, document_ids: Iterable[int], write: Callable[[Connection, list[int]], int]
) -> int:
    """Write to many documents in short transactions, and sum what `write` counts."""
    ids, total = sorted(set(document_ids)), 0
    for start in range(0, len(ids), DOCUMENTS_PER_TRANSACTION):
        with database.begin() as connection:
            total += write(connection, ids[start : start + DOCUMENTS_PER_TRANSACTION])
    return total


def retry(database: Database) -> int:
    """Queue again every failed task, and all that the model gave no usable reply for."""

    def write(connection: Connection, batch: list[int]) -> int:
        with changing(connection, batch) as ids:
            forgotten = sum(len(run(connection, sql, ids=ids)) for sql in _FORGET_FAILURES)
            return forgotten + queue.retry(connection, ids)

    with database.begin() as connection:
        failing = column(connection, _WITH_FAILURES)
    return in_batches(database, failing, write)


def redo(database: Database, stage: Stage, document_ids: list[int], recipes: list[str]) -> int:
    """Supersede a stage's results, so that it runs again. Counts the documents."""
    return _start_over(database, _REDO[stage], document_ids, recipes)


def repair(database: Database, document_ids: list[int], recipes: list[str]) -> int:
    """Give the facts that no sample states new tries. Counts the documents."""
    return _start_over(database, (_FORGET_TRIES,), document_ids, recipes)


def _start_over(
    database: Database, statements: Iterable[str], document_ids: list[int], recipes: list[str]
) -> int:
    def write(connection: Connection, batch: list[int]) -> int:
        with changing(connection, batch) as ids:
            queue.revoke(connection, ids, recipes)
            for sql in statements:
                run(connection, sql, ids=ids, recipes=recipes)
        return len(ids)

    return in_batches(database, document_ids, write)


def reject(
    database: Database, view: Literal["facts", "samples"], ids: list[int], *, undo: bool
) -> int:
    """Overrule facts or samples, or take that back. Counts those that changed."""
    total = 0
    for start in range(0, len(ids), DOCUMENTS_PER_TRANSACTION * 10):
        batch = ids[start : start + DOCUMENTS_PER_TRANSACTION * 10]
        with database.begin() as connection:
            with changing(connection, column(connection, _OWNERS[view], ids=batch)):
                total += len(run(connection, _REJECT[view], ids=batch, rejected=not undo))
    return total
