"""Fills in the derived columns of a store that release 0.1.0 made, in batches that each commit.

The table `afcs.backfill` holds the last document that is done, and is there until all are.
"""

from collections.abc import Callable

from msgspec import convert

from afcs_store.db.core.reconcile import DOCUMENTS_PER_TRANSACTION, lock
from afcs_store.db.derived import columns
from afcs_store.db.driver import Connection, Database, arrays, column, run, value
from afcs_store.db.migrate import MIGRATION_LOCK, is_half_done
from afcs_store.synthesis.records import Fact

_TAKE_TURN = "SELECT pg_advisory_xact_lock(%(key)s)"
_NEXT = """
    SELECT id FROM afcs.documents
    WHERE id > (SELECT done_until FROM afcs.backfill) ORDER BY id LIMIT %(limit)s
"""
_LAST = "SELECT max(id) FROM afcs.documents"
_DONE = "UPDATE afcs.backfill SET done_until = %(id)s"
_ALL_DONE = "DROP TABLE afcs.backfill; ANALYZE afcs.facts, afcs.segments"
# A segment came with the first edit that added it, or else with the document's first revision.
_SEGMENTS = """
    UPDATE afcs.segments s SET row_index = new.row_index, revision_id = new.revision_id
    FROM (
        SELECT s.id,
               CASE WHEN u.section_type IN ('table', 'infobox')
                    THEN row_number() OVER (PARTITION BY s.unit_id ORDER BY s.start) - 1
               END AS row_index,
               CASE WHEN first.is_added THEN first.revision_id
                    ELSE coalesce(oldest.old_revision_id, d.revision_id) END AS revision_id
        FROM afcs.documents d
        JOIN afcs.segments s ON s.document_id = d.id
        LEFT JOIN afcs.units u ON u.id = s.unit_id
        LEFT JOIN LATERAL (
            SELECT old_revision_id FROM afcs.edits WHERE document_id = d.id ORDER BY id LIMIT 1
        ) oldest ON true
        LEFT JOIN LATERAL (
            SELECT shift.old_context IS NULL AS is_added, e.revision_id
            FROM afcs.edited_segments shift JOIN afcs.edits e ON e.id = shift.edit_id
            WHERE shift.segment_id = s.id ORDER BY e.id LIMIT 1
        ) first ON true
        WHERE d.id = ANY(%(ids)s)
    ) new
    WHERE s.id = new.id AND (new.row_index IS NOT NULL OR new.revision_id IS NOT NULL)
"""
_FACTS = """
    SELECT f.id, f.segment_id, f.start, f."end", f.subject, f.predicate, f.value, f.value_type,
           f.statement, f.gist
    FROM afcs.segments s JOIN afcs.facts f ON f.segment_id = s.id
    WHERE s.document_id = ANY(%(ids)s) AND NOT f.superseded
"""
_FILL = """
    UPDATE afcs.facts f
    SET value_number = number, value_number_max = number_max, value_unit = unit,
        value_date = DATE '2000-01-01' + day, value_date_end = DATE '2000-01-01' + last_day,
        date_precision = precision, is_approximate = approximate,
        subject_entity = subject_page, value_entity = value_page, column_index = cell
    FROM unnest(
        %(id)s::bigint[], %(value_number)s::numeric[], %(value_number_max)s::numeric[],
        %(value_unit)s::text[], %(value_date)s::int[], %(value_date_end)s::int[],
        %(date_precision)s::text[], %(is_approximate)s::bool[], %(subject_entity)s::text[],
        %(value_entity)s::text[], %(column_index)s::smallint[]
    ) new (id, number, number_max, unit, day, last_day, precision, approximate, subject_page,
           value_page, cell)
    WHERE f.id = new.id
"""


def finish(database: Database, progress: Callable[[int, int], None] | None = None) -> None:
    """Go on from where an earlier run stopped. `progress` is told how far of how many."""
    while True:
        with database.begin() as connection:
            run(connection, _TAKE_TURN, key=MIGRATION_LOCK)
            if not is_half_done(connection):
                return
            ids = column(connection, _NEXT, limit=DOCUMENTS_PER_TRANSACTION)
            if not ids:
                connection.exec_driver_sql(_ALL_DONE)
                return
            _fill(connection, lock(connection, ids))
            run(connection, _DONE, id=ids[-1])
            last = value(connection, _LAST)
        if progress:
            progress(ids[-1], last)


def _fill(connection: Connection, document_ids: list[int]) -> None:
    run(connection, _SEGMENTS, ids=document_ids)
    facts = convert(run(connection, _FACTS, ids=document_ids), list[Fact])
    derived = columns.derive(connection, facts)
    rows = [(fact.id, *row) for fact, row in derived if any(each is not None for each in row)]
    if rows:
        run(connection, _FILL, **arrays(" ".join(("id", *columns.NAMES)), rows))
