"""The ready-made queries on the public views."""

import re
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
    ORDER BY {order} LIMIT %(limit)s
"""
# The first page of a range is far quicker by id, since its matches need no join to be sorted.
_FIRST_BY_ID = "SELECT * FROM ({facts}) first ORDER BY document_id, id"
_TYPED = re.compile(r"\bvalue_(number|date)\b", re.IGNORECASE)
# A title is looked up first, since the view cannot find a document by the title that it once had.
_FACTS_AS_OF = """
    SELECT * FROM fact_history
    WHERE during @> %(as_of)s::timestamptz
      AND (%(title)s::text IS NULL OR document_id = ANY(%(documents)s::bigint[]))
      AND (%(recipe)s::text IS NULL OR recipe = %(recipe)s)
      AND (%(status)s::text IS NULL OR status = %(status)s)
      AND (%(section_type)s::text IS NULL OR section_type = %(section_type)s)
      AND (%(value_type)s::text IS NULL OR value_type = %(value_type)s)
      AND {where}
    ORDER BY document_id, id LIMIT %(limit)s
"""
_EVER_TITLED = """
    SELECT id FROM documents WHERE title = %(title)s
    UNION SELECT document_id FROM former_titles WHERE title = %(title)s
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
    ORDER BY edit_id, coalesce(new_fact_id, old_fact_id) NULLS FIRST
"""
_CONFLICTS = """
    SELECT * FROM conflicts WHERE %(title)s::text IS NULL OR %(title)s IN (title, other_title)
    ORDER BY fact_id, other_fact_id
"""
_TITLED = "SELECT id FROM documents WHERE title = %(name)s"
_WITH_SOURCE_ID = "SELECT id FROM documents WHERE source_id = %(name)s"


def facts(
    database: Database,
    equal: Mapping[str, object],
    where: str | None,
    limit: int | None,
    as_of: datetime | None = None,
) -> Rows:
    """List facts by document and id. `equal` has a value for each filter, or `None` for any."""
    own = condition(where or None).replace("%", "%%")
    if as_of:
        ids = [id for (id,) in stream(database, _EVER_TITLED, title=equal["title"])]
        sql = _FACTS_AS_OF.format(where=own)
        return stream(database, sql, as_of=as_of, documents=ids, limit=limit, **equal)
    if equal["status"] and equal["title"] is None and not where:
        return stream(database, _FACTS_BY_STATUS, limit=limit, **equal)
    sql = _FACTS.format(where=own, order="document_id, id")
    if limit is not None and _TYPED.search(own) and "document_id" not in own:
        sql = _FIRST_BY_ID.format(facts=_FACTS.format(where=own, order="id"))
    return stream(database, sql, limit=limit, **equal)


def changes(database: Database, since: datetime | None, title: str | None) -> Rows:
    return stream(database, _CHANGES, since=since, title=title or None)


def conflicts(database: Database, title: str | None) -> Rows:
    return stream(database, _CONFLICTS, title=title)


def documents_named(database: Database, name: str) -> list[int]:
    """The documents with this title, or failing that with this id in their source."""
    rows = list(stream(database, _TITLED, name=name))
    return [id for (id,) in rows or stream(database, _WITH_SOURCE_ID, name=name)]
