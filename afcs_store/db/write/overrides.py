"""Has work done again: what failed, a whole stage, or the facts that no sample states."""

from collections.abc import Iterable
from typing import Literal

from afcs_store.db.core import declarations, extensions, queue
from afcs_store.db.core.reconcile import changing, in_batches
from afcs_store.db.driver import Connection, Database, column, run, value
from afcs_store.db.read import status
from afcs_store.synthesis.records import Stage

View = Literal["facts", "samples"]

_QUEUED = """
    SELECT count(DISTINCT document_id) FROM afcs.tasks
    WHERE document_id = ANY(%(ids)s) AND recipe = ANY(%(recipes)s)
"""
_WITH_RECIPES = "SELECT id FROM afcs.documents WHERE recipes <> '{}'"
_UNCOVERED = """
    SELECT document_id, sum(facts - covered)::bigint FROM public.coverage
    WHERE recipe = %(recipe)s AND covered < facts GROUP BY 1
"""

_WITH_FAILURES = """
    SELECT document_id FROM afcs.tasks WHERE state = 'failed'
    UNION SELECT document_id FROM public.failures
"""
_FORGET_FAILURES = (
    """
    DELETE FROM afcs.extractions e USING afcs.segments s
    WHERE e.error IS NOT NULL AND s.id = e.segment_id AND s.document_id = ANY(%(ids)s)
    """,
    """
    DELETE FROM afcs.verdicts v USING afcs.facts f, afcs.segments s
    WHERE v.failed AND f.id = v.fact_id AND s.id = f.segment_id AND s.document_id = ANY(%(ids)s)
    """,
    "DELETE FROM afcs.samples WHERE failed AND document_id = ANY(%(ids)s)",
)

# Rejected rows are never superseded: they stay, and keep their like from coming back.
_SUPERSEDE_FACTS = """
    UPDATE afcs.facts f SET superseded = true FROM afcs.segments s
    WHERE s.id = f.segment_id AND s.document_id = ANY(%(ids)s) AND f.recipe = ANY(%(recipes)s)
      AND NOT f.superseded AND NOT f.rejected
"""
_SUPERSEDE_SAMPLES = """
    UPDATE afcs.samples SET superseded = true, current = false
    WHERE document_id = ANY(%(ids)s) AND recipe = ANY(%(recipes)s)
      AND NOT superseded AND NOT rejected
"""
_FORGET_TRIES = """
    UPDATE afcs.samples SET superseded = true
    WHERE document_id = ANY(%(ids)s) AND recipe = ANY(%(recipes)s)
      AND NOT superseded AND NOT rejected AND NOT current
"""
_FORGET_EXTRACTIONS = """
    DELETE FROM afcs.extractions e USING afcs.segments s
    WHERE s.id = e.segment_id AND s.document_id = ANY(%(ids)s) AND e.recipe = ANY(%(recipes)s)
"""
_FORGET_PLANS = """
    DELETE FROM afcs.plans WHERE document_id = ANY(%(ids)s) AND recipe = ANY(%(recipes)s)
"""
_FORGET_DROPS = """
    DELETE FROM afcs.drops WHERE document_id = ANY(%(ids)s) AND recipe = ANY(%(recipes)s)
"""
_FORGET_VERDICTS = """
    DELETE FROM afcs.verdicts v USING afcs.facts f, afcs.segments s
    WHERE f.id = v.fact_id AND s.id = f.segment_id AND s.document_id = ANY(%(ids)s)
      AND f.recipe = ANY(%(recipes)s) AND NOT f.superseded
"""
_REDO: dict[Stage, tuple[str, ...]] = {
    "extract": (
        _SUPERSEDE_FACTS,
        _FORGET_EXTRACTIONS,
        _FORGET_PLANS,
        _FORGET_DROPS,
        _SUPERSEDE_SAMPLES,
    ),
    "verify": (_FORGET_VERDICTS,),
    "generate": (_SUPERSEDE_SAMPLES,),
}


def retry(database: Database) -> int:
    """Queue again every failed task, and all that the model gave no usable reply for."""

    def write(connection: Connection, batch: list[int]) -> int:
        with changing(connection, batch) as ids:
            failures = status.count_failures(connection, ids, declarations.names(connection))
            for sql in _FORGET_FAILURES:
                run(connection, sql, ids=ids)
            return failures + queue.retry(connection, ids)

    with database.begin() as connection:
        failing = column(connection, _WITH_FAILURES)
    return in_batches(database, failing, write)


def redo(
    database: Database, stage: Stage, document_ids: list[int] | None, recipes: list[str]
) -> int:
    """Supersede a stage's results, so that it runs again. Counts the documents queued.

    With no ids it takes removed documents too, so that none brings old results back.
    """
    if document_ids is None:
        with database.begin() as connection:
            document_ids = column(connection, _WITH_RECIPES)
    return _start_over(database, _REDO[stage], document_ids, recipes, stage == "extract")


def repair(database: Database, recipes: list[str]) -> int:
    """Give the facts that no sample states new tries, and count those facts."""
    total = 0
    for recipe in recipes:
        with database.begin() as connection:
            gaps: dict[int, int] = dict(run(connection, _UNCOVERED, recipe=recipe))
        _start_over(database, (_FORGET_TRIES,), list(gaps), [recipe])
        total += sum(gaps.values())
    return total


def _start_over(
    database: Database,
    statements: Iterable[str],
    document_ids: list[int],
    recipes: list[str],
    from_scratch: bool = False,
) -> int:
    def write(connection: Connection, batch: list[int]) -> int:
        with changing(connection, batch) as ids:
            queue.revoke(connection, ids, recipes)
            for sql in statements:
                run(connection, sql, ids=ids, recipes=recipes)
            for extension in extensions.of_documents(connection, ids) if from_scratch else ():
                extension.forget(connection, ids, recipes)
        return int(value(connection, _QUEUED, ids=ids, recipes=recipes))

    return in_batches(database, document_ids, write)
