"""Deletes retired rows, except rejections and whatever a release still refers to."""

from collections import Counter
from typing import NamedTuple

from afcs_store.db.driver import Connection, Database, column, run
from afcs_store.db.reconcile import lock
from afcs_store.db.releases import held_sample_ids

DOCUMENTS_PER_TRANSACTION = 500


class Pruned(NamedTuple):
    segments: int
    facts: int
    samples: int


_HOLD = f"""
    CREATE TEMP TABLE held AS {held_sample_ids().compile(compile_kwargs={"literal_binds": True})};
    CREATE INDEX ON held (sample_id);
    ANALYZE held
"""
_NEXT = f"SELECT id FROM afcs.documents WHERE id > %(after)s ORDER BY id LIMIT {DOCUMENTS_PER_TRANSACTION}"
# While a document has a task, a sample may only be waiting for a verdict. A dropped sample on
# current text is kept because it counts as a try.
_SAMPLES = """
    DELETE FROM afcs.samples s
    WHERE document_id = ANY(%(ids)s) AND NOT current AND NOT rejected
      AND NOT EXISTS (SELECT FROM held WHERE sample_id = s.id)
      AND (
          superseded
          OR EXISTS (SELECT FROM afcs.segments WHERE id = ANY(s.segment_ids) AND unit_id IS NULL)
          OR dropped IS NULL AND NOT EXISTS (SELECT FROM afcs.tasks WHERE document_id = s.document_id)
      )
    RETURNING 1
"""
_FACTS = """
    DELETE FROM afcs.facts f USING afcs.segments s
    WHERE s.document_id = ANY(%(ids)s) AND f.segment_id = s.id
      AND (f.superseded OR s.unit_id IS NULL) AND NOT f.rejected
      AND f.id NOT IN (
          SELECT unnest(written_from || states) FROM afcs.samples WHERE document_id = ANY(%(ids)s)
      )
    RETURNING f.segment_id, f.superseded
"""
_SEGMENTS = """
    DELETE FROM afcs.segments s
    WHERE document_id = ANY(%(ids)s) AND unit_id IS NULL
      AND NOT EXISTS (SELECT FROM afcs.facts WHERE segment_id = s.id)
    RETURNING 1
"""
# A segment that is spared has lost some facts, so it must be extracted again if it returns.
_EXTRACTIONS = "DELETE FROM afcs.extractions WHERE segment_id = ANY(%(ids)s)"
_IDLE = """
    SELECT id FROM unnest(%(ids)s::bigint[]) id
    WHERE id NOT IN (SELECT document_id FROM afcs.tasks WHERE state = 'running')
"""


def prune(database: Database, *, dry_run: bool) -> Pruned:
    """A dry run makes the same deletions and rolls them back."""
    total: Counter[str] = Counter()
    with database.connect() as connection:
        try:
            with connection.begin():
                connection.exec_driver_sql(_HOLD)
            after = 0
            while after >= 0:
                with connection.begin() as transaction:
                    ids = column(connection, _NEXT, after=after)
                    total += _delete(connection, lock(connection, ids))
                    if dry_run:
                        transaction.rollback()
                after = ids[-1] if ids else -1
        finally:
            connection.invalidate()  # which takes the temporary table with it
    return Pruned(*(total[name] for name in Pruned._fields))


def _delete(connection: Connection, locked: list[int]) -> Counter[str]:
    ids = column(connection, _IDLE, ids=locked)  # a running task may yet write to a retired segment
    samples = run(connection, _SAMPLES, ids=ids)
    facts = run(connection, _FACTS, ids=ids)
    run(connection, _EXTRACTIONS, ids=[id for id, superseded in facts if not superseded])
    segments = run(connection, _SEGMENTS, ids=ids)
    return Counter(segments=len(segments), facts=len(facts), samples=len(samples))
