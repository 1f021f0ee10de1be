"""The web page's lists of documents and edits. They page by key, so a late page is quick too."""

from datetime import datetime

from msgspec import Struct

from afcs_store.db.driver import Connection, Database, column, run, snapshot
from afcs_store.synthesis.ledger import grouped

LAST_ID = 2**63 - 1


class Listed(Struct, frozen=True):
    id: int
    title: str
    source: str
    revised_at: datetime | None
    stage: str | None
    """Its next one, if it has a task."""
    has_failed: bool | None
    facts: int
    covered: int
    missed: int


class Change(Struct, frozen=True):
    change: str
    recipe: str | None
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


# Of a document's recipes, the default or else the first that has facts of its own is counted.
_DOCUMENTS = """
    SELECT d.id, d.title, d.source, d.revised_at,
           queued.*, c.*
    FROM unnest(%(ids)s::bigint[]) WITH ORDINALITY wanted (id, place)
    JOIN afcs.documents d USING (id)
    CROSS JOIN LATERAL (
        SELECT min(stage), bool_or(state = 'failed') FROM afcs.tasks WHERE document_id = d.id
    ) queued
    CROSS JOIN LATERAL (
        SELECT coalesce(sum(value::bigint) FILTER (WHERE key ^@ 'supported/density/'), 0)::bigint,
               coalesce(sum(value::bigint) FILTER (WHERE key ^@ 'covered/density/'), 0)::bigint,
               coalesce(sum(value::bigint) FILTER (WHERE key ^@ 'missed/density/'), 0)::bigint
        FROM jsonb_each((
            SELECT counts FROM afcs.tallies WHERE document_id = d.id
            ORDER BY recipe <> 'afcs', NOT counts ? 'facts/status/supported', recipe = '', recipe
            LIMIT 1
        ))
    ) c
    ORDER BY place
"""
_AFTER = """
    SELECT id FROM afcs.documents
    WHERE NOT removed AND (title, id) > (
        coalesce((SELECT title FROM afcs.documents WHERE id = %(after)s), ''), %(after)s
    )
    ORDER BY title, id LIMIT %(limit)s
"""
# Shorter titles come first, since they are the closer matches.
_TITLED = """
    SELECT id FROM afcs.documents, LATERAL (
        SELECT string_agg(quote_literal(word) || ':*', ' & ')::tsquery
        FROM unnest(tsvector_to_array(afcs.title_words(%(words)s))) word
    ) asked (query)
    WHERE NOT removed AND afcs.title_words(title) @@ query
    ORDER BY length(title), title, id LIMIT %(limit)s
"""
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
        ORDER BY change <> 'renamed', change <> 'changed',
                 coalesce(new_fact_id, old_fact_id) LIMIT %(limit)s
    ) c
"""


def documents(database: Database, limit: int, after: int = 0) -> list[Listed]:
    """List documents by title, from after the one with this id."""
    return _listed(database, _AFTER, after=after, limit=limit)


def titled(database: Database, words: str, limit: int) -> list[Listed]:
    """Find the documents whose titles have words that start with these, in any case and order."""
    return _listed(database, _TITLED, words=words, limit=limit)


def meant(title: str, found: list[Listed]) -> Listed | None:
    """The one document among those found that has this title, case aside."""
    same = [each for each in found if each.title.casefold() == title.strip().casefold()]
    return same[0] if len(same) == 1 else None


def _listed(database: Database, sql: str, **parameters: object) -> list[Listed]:
    with snapshot(database) as connection:
        ids = column(connection, sql, **parameters)
        return [Listed(*row) for row in run(connection, _DOCUMENTS, ids=ids)]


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
