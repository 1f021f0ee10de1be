"""The lists that the web page goes through. They page by key, so a late page is quick too."""

from collections.abc import Sequence
from datetime import datetime

from msgspec import Struct

from afcs_store.db.core.tallies import FAILURE_REASON
from afcs_store.db.driver import Connection, Database, column, run, snapshot
from afcs_store.db.read.history import FactRow, SampleRow, facts, samples
from afcs_store.db.write.overrides import View
from afcs_store.synthesis.ledger import grouped

SEARCHED_IDS = 50_000
"""No index leads to a drop's reason, so examples are looked for among this many rows at a time."""
LAST_ID = 2**63 - 1


class Listed(Struct, frozen=True):
    id: int
    title: str
    source: str
    revised_at: datetime | None
    stage: str | None
    """Its next one, if it has a task."""
    facts: int
    covered: int


class Change(Struct, frozen=True):
    change: str
    recipe: str
    subject: str
    predicate: str
    old_value: str | None
    new_value: str | None
    old_fact_id: int | None
    new_fact_id: int | None


class Edit(Struct, frozen=True):
    id: int
    edited_at: datetime
    document_id: int
    title: str
    removed: bool
    old_revision_id: int | None
    revision_id: int | None
    cut: list[str]
    """The segments that went."""
    added: list[str]
    changes: list[Change]


class Example(Struct, frozen=True):
    document_id: int
    title: str
    text: str
    reason: str
    id: int | None = None
    """Of the fact or the sample."""


_DOCUMENTS = """
    SELECT d.*, (SELECT min(stage) FROM afcs.tasks WHERE document_id = d.id), c.*
    FROM (
        SELECT id, title, source, revised_at FROM afcs.documents
        WHERE NOT removed AND (title, id) > (%(title)s, %(after)s)
        ORDER BY title, id LIMIT %(limit)s
    ) d
    CROSS JOIN LATERAL (
        SELECT coalesce(sum(facts), 0)::bigint, coalesce(sum(covered), 0)::bigint
        FROM public.coverage WHERE document_id = d.id
    ) c
    ORDER BY title, id
"""
_TITLE = "SELECT title FROM afcs.documents WHERE id = %(id)s"
_EDITS = """
    SELECT e.id, e.edited_at, d.id, d.title, d.removed, e.old_revision_id, e.revision_id
    FROM afcs.edits e JOIN afcs.documents d ON d.id = e.document_id
    WHERE e.id < %(before)s AND (%(document)s::bigint IS NULL OR d.id = %(document)s)
    ORDER BY e.id DESC LIMIT %(limit)s
"""
_TEXTS = """
    SELECT s.text FROM afcs.edited_segments shift JOIN afcs.segments s ON s.id = shift.segment_id
    WHERE shift.edit_id = %(id)s
      AND CASE WHEN %(added)s THEN shift.old_context ELSE shift.new_context END IS NULL
    ORDER BY shift.segment_id LIMIT %(limit)s
"""
_CHANGES = """
    SELECT edit.id, c.* FROM unnest(%(ids)s::bigint[]) edit (id) CROSS JOIN LATERAL (
        SELECT change, recipe, subject, predicate, old_value, new_value, old_fact_id, new_fact_id
        FROM public.changes WHERE edit_id = edit.id
        ORDER BY change <> 'changed', coalesce(new_fact_id, old_fact_id) LIMIT %(limit)s
    ) c
"""
# The `drops` view counts a reason without the detail after its colon.
_DROPPED = {
    "facts": """
        SELECT d.id, d.title, f.statement, coalesce(v.reason, v.status), f.id
        FROM (
            SELECT * FROM afcs.verdicts
            WHERE fact_id >= %(start)s AND fact_id < %(before)s AND status <> 'supported'
              AND split_part(coalesce(reason, status), ': ', 1) = %(reason)s
            ORDER BY fact_id DESC LIMIT %(limit)s
        ) v
        JOIN afcs.facts f ON f.id = v.fact_id
        JOIN afcs.segments s ON s.id = f.segment_id
        JOIN afcs.documents d ON d.id = s.document_id
        ORDER BY f.id DESC
    """,
    "samples": """
        SELECT d.id, d.title, s.text, s.dropped, s.id
        FROM (
            SELECT * FROM afcs.samples
            WHERE id >= %(start)s AND id < %(before)s AND split_part(dropped, ': ', 1) = %(reason)s
            ORDER BY id DESC LIMIT %(limit)s
        ) s
        JOIN afcs.documents d ON d.id = s.document_id
        ORDER BY s.id DESC
    """,
}
_NEWEST = {
    "facts": "SELECT coalesce(max(id), 0) FROM afcs.facts",
    "samples": "SELECT coalesce(max(id), 0) FROM afcs.samples",
}
_REJECTED = {
    "facts": """
        SELECT id FROM afcs.facts WHERE rejected AND id < %(before)s
        ORDER BY id DESC LIMIT %(limit)s
    """,
    "samples": """
        SELECT id FROM afcs.samples WHERE rejected AND id < %(before)s
        ORDER BY id DESC LIMIT %(limit)s
    """,
}
# The `failures` view is quick only for given documents. A partial index leads to rows that have
# failed, and a document's tally says whether such a failure still stands.
_FAILING = f"""
    SELECT document_id FROM (
        SELECT (SELECT document_id FROM afcs.segments WHERE id = segment_id), error
        FROM afcs.extractions WHERE error IS NOT NULL AND %(stage)s = 'extract'
        UNION ALL
        SELECT (SELECT s.document_id FROM afcs.facts f JOIN afcs.segments s ON s.id = f.segment_id
                WHERE f.id = fact_id), reason
        FROM afcs.verdicts WHERE failed AND %(stage)s = 'verify'
        UNION ALL
        SELECT document_id, dropped FROM afcs.samples WHERE failed AND %(stage)s = 'generate'
    ) once (document_id, error)
    WHERE {FAILURE_REASON} = %(reason)s AND EXISTS (
        SELECT FROM afcs.tallies WHERE document_id = once.document_id
          AND counts ? concat('failures/', %(stage)s::text, '/', %(reason)s::text) OFFSET 0
    )
    LIMIT %(limit)s
"""
_FAILED = f"""
    (SELECT document_id, title, text, error FROM public.failures
     WHERE document_id = ANY(%(ids)s::bigint[]) AND stage = %(stage)s
       AND {FAILURE_REASON} = %(reason)s)
    UNION ALL
    (SELECT d.id, d.title, '', t.error FROM afcs.tasks t
     JOIN afcs.documents d ON d.id = t.document_id
     WHERE t.state = 'failed' AND t.stage = %(stage)s AND t.error = %(reason)s)
    LIMIT %(limit)s
"""


def documents(database: Database, limit: int, start: str = "", after: int = 0) -> list[Listed]:
    """In the order of their titles, from the title `start` or from after a document."""
    with snapshot(database) as connection:
        [title] = column(connection, _TITLE, id=after) or [start]
        rows = run(connection, _DOCUMENTS, title=title, after=after, limit=limit)
    return [Listed(*row) for row in rows]


def edits(
    database: Database, limit: int, rows: int, before: int = LAST_ID, document_id: int | None = None
) -> list[Edit]:
    """The newest first, each with at most `rows` of each of its lists."""
    with snapshot(database) as connection:
        found = run(connection, _EDITS, before=before, document=document_id or None, limit=limit)
        changed = run(connection, _CHANGES, ids=[row[0] for row in found], limit=rows)
        changes = grouped(changed, lambda row: row[0])
        lists = (
            (*_texts(connection, id, rows), [Change(*row[1:]) for row in changes.get(id, [])])
            for id, *_ in found
        )
        return [Edit(*row + more) for row, more in zip(found, lists, strict=True)]


def _texts(connection: Connection, edit_id: int, limit: int) -> list[list[str]]:
    return [column(connection, _TEXTS, id=edit_id, added=b, limit=limit) for b in (False, True)]


def dropped(
    database: Database, table: View, reason: str, limit: int, before: int = LAST_ID
) -> tuple[list[Example], int | None]:
    """The newest `facts` or `samples` that failed for a reason, and the `before` to go on with."""
    sql = _DROPPED[table]
    with snapshot(database) as connection:
        [newest] = column(connection, _NEWEST[table])
        before = min(before, newest + 1)
        start = before - SEARCHED_IDS
        rows = run(connection, sql, start=start, before=before, reason=reason, limit=limit)
    reached = rows[-1][-1] if len(rows) == limit else start
    return [Example(*row) for row in rows], reached if reached > 1 else None


def failed(database: Database, stage: str, reason: str, limit: int) -> list[Example]:
    """Some of the segments, facts and tasks that failed for a reason. A task has no text."""
    values = {"stage": stage, "reason": reason, "limit": limit}
    with snapshot(database) as connection:
        ids = column(connection, _FAILING, **values)
        rows = run(connection, _FAILED, ids=ids, **values)
    return [Example(*row) for row in rows]


def rejected(
    database: Database, table: View, limit: int, before: int = LAST_ID
) -> list[FactRow | SampleRow]:
    """What users have overruled, the highest id first."""
    with snapshot(database) as connection:
        ids = column(connection, _REJECTED[table], before=before, limit=limit)
        found: Sequence[FactRow | SampleRow]
        found = facts(connection, ids) if table == "facts" else samples(connection, ids)
    return sorted(found, key=lambda row: -row.id)
