"""Deletes retired rows, except rejections and whatever a release still refers to."""

from collections import Counter

from msgspec import Struct
from pyroaring import BitMap64

from afcs_store.db.core import declarations, extensions, ledgers
from afcs_store.db.core.reconcile import DOCUMENTS_PER_TRANSACTION, lock, reconcile
from afcs_store.db.driver import Connection, Database, column, run
from afcs_store.db.write import releases, versions


class Pruned(Struct, frozen=True):
    segments: int = 0
    facts: int = 0
    samples: int = 0
    versions: int = 0
    """Earlier texts of documents, which `rollback` and `remove --undo` go back to."""


_NEXT = "SELECT id FROM afcs.documents WHERE id > %(after)s ORDER BY id LIMIT %(limit)s"
# While a document has a task, a sample may only be waiting for a verdict, and a worker may yet
# write to a retired segment.
_IDLE = """
    SELECT id FROM unnest(%(ids)s::bigint[]) locked (id)
    WHERE NOT EXISTS (SELECT FROM afcs.tasks WHERE document_id = locked.id)
"""
_NOT_CURRENT = """
    SELECT id, document_id FROM afcs.samples
    WHERE document_id = ANY(%(ids)s) AND NOT current AND NOT rejected
"""
_SAMPLES = "DELETE FROM afcs.samples WHERE id = ANY(%(ids)s) RETURNING document_id, failed"
_FACTS = """
    DELETE FROM afcs.facts f USING afcs.segments s
    WHERE s.document_id = ANY(%(ids)s) AND f.segment_id = s.id
      AND (f.superseded OR s.unit_id IS NULL) AND NOT f.rejected
      AND f.id NOT IN (
          SELECT unnest(written_from || states) FROM afcs.samples WHERE document_id = ANY(%(ids)s)
      )
    RETURNING f.segment_id, f.superseded
"""
# A segment that has lost facts must be extracted again if it returns, and `changes` would tell
# only half of the edits that it was part of.
_AFTER_A_LOSS = (
    "DELETE FROM afcs.extractions WHERE segment_id = ANY(%(ids)s)",
    """
    DELETE FROM afcs.edits
    WHERE id IN (SELECT edit_id FROM afcs.edited_segments WHERE segment_id = ANY(%(ids)s))
    """,
)
_SEGMENTS = """
    DELETE FROM afcs.segments s
    WHERE document_id = ANY(%(ids)s) AND unit_id IS NULL
      AND NOT EXISTS (SELECT FROM afcs.facts WHERE segment_id = s.id)
      AND id NOT IN (SELECT unnest(segment_ids) FROM afcs.samples WHERE document_id = ANY(%(ids)s))
    RETURNING 1
"""


def prune(database: Database, *, dry_run: bool) -> Pruned:
    """Delete retired rows, and count them. A dry run rolls the deletions back."""
    released = releases.sample_ids(database, "held")
    total: Counter[str] = Counter()
    after = 0
    while True:
        with database.connect() as connection, connection.begin() as transaction:
            ids = column(connection, _NEXT, after=after, limit=DOCUMENTS_PER_TRANSACTION)
            if not ids:
                return Pruned(**total)
            idle = column(connection, _IDLE, ids=lock(connection, ids))
            total["samples"] += _delete_samples(connection, idle, released)
            for extension in extensions.of_documents(connection, idle):
                extension.prune(connection, idle)
            total["facts"] += _delete_facts(connection, idle)
            total["segments"] += len(run(connection, _SEGMENTS, ids=idle))
            total["versions"] += versions.forget(connection, idle)
            if dry_run:
                transaction.rollback()
        after = ids[-1]


def _delete_samples(connection: Connection, document_ids: list[int], released: BitMap64) -> int:
    """Delete retired samples. One from today's text stays, since it counts as a try."""
    rows = run(connection, _NOT_CURRENT, ids=document_ids)
    loaded = ledgers.load(connection, {document_id for _, document_id in rows})
    recipes = declarations.recipes(connection)
    tries = {
        sample.id
        for (_, name), ledger in loaded.items()
        for sample in recipes(name).standing(ledger, recipes(name).options)
    }
    retired = [id for id, _ in rows if id not in tries and id not in released]
    deleted = run(connection, _SAMPLES, ids=retired)
    # The totals count failures.
    reconcile(connection, sorted({document_id for document_id, failed in deleted if failed}))
    return len(retired)


def _delete_facts(connection: Connection, document_ids: list[int]) -> int:
    facts = run(connection, _FACTS, ids=document_ids)
    for sql in _AFTER_A_LOSS:
        run(connection, sql, ids=list({id for id, superseded in facts if not superseded}))
    return len(facts)
