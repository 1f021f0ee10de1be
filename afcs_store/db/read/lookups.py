"""The ready-made queries on the public views."""

from collections.abc import Mapping
from datetime import datetime

from afcs_store.db.driver import Database
from afcs_store.db.read.reading import Rows, condition, stream

_FACTS = """
    SELECT * FROM facts
    WHERE (%(title)s::text IS NULL OR title = %(title)s)
      AND (%(recipe)s::text IS NULL OR recipe = %(recipe)s)
      AND (%(status)s::text IS NULL OR status = %(status)s)
      AND (%(section_type)s::text IS NULL OR section_type = %(section_type)s)
      AND (%(value_type)s::text IS NULL OR value_type = %(value_type)s)
      AND {where}
    ORDER BY document_id, id LIMIT %(limit)s
"""
# A status is worked out row by row, so a rare one is looked for only in the documents that have it.
_FACTS_BY_STATUS = """
    SELECT f.* FROM statuses s CROSS JOIN LATERAL (
        SELECT * FROM facts
        WHERE document_id = s.document_id AND recipe = s.recipe AND status = %(status)s
          AND (%(recipe)s::text IS NULL OR recipe = %(recipe)s)
          AND (%(section_type)s::text IS NULL OR section_type = %(section_type)s)
          AND (%(value_type)s::text IS NULL OR value_type = %(value_type)s)
        OFFSET 0
    ) f
    WHERE s.status = %(status)s
      AND EXISTS (SELECT FROM totals WHERE measure = 'facts' AND name = %(status)s)
    ORDER BY s.document_id, f.id LIMIT %(limit)s
"""
_CHANGES = """
    SELECT * FROM changes
    WHERE (%(since)s::timestamptz IS NULL OR edited_at >= %(since)s)
      AND (%(title)s::text IS NULL OR title = %(title)s)
    ORDER BY edit_id, coalesce(new_fact_id, old_fact_id)
"""
_TITLED = "SELECT id FROM documents WHERE title = %(name)s"
_WITH_SOURCE_ID = "SELECT id FROM documents WHERE source_id = %(name)s"


def facts(
    database: Database, equal: Mapping[str, object], where: str | None, limit: int | None
) -> Rows:
    """List facts by document and id. `equal` has a value for each filter, or `None` for any."""
    if equal["status"] and equal["title"] is None and not where:
        return stream(database, _FACTS_BY_STATUS, limit=limit, **equal)
    sql = _FACTS.format(where=condition(where or None).replace("%", "%%"))
    return stream(database, sql, limit=limit, **equal)


def changes(database: Database, since: datetime | None, title: str | None) -> Rows:
    return stream(database, _CHANGES, since=since, title=title or None)


def documents_named(database: Database, name: str) -> list[int]:
    """The documents with this title, or failing that with this id in their source."""
    rows = list(stream(database, _TITLED, name=name))
    return [id for (id,) in rows or stream(database, _WITH_SOURCE_ID, name=name)]
