"""The ready-made queries on the public views."""

from collections.abc import Mapping
from datetime import datetime

from afcs_store.db.driver import Database
from afcs_store.db.read.reading import Rows, condition, query

# A status is worked out row by row, so a rare one is looked for only in the documents that have it.
_BY_STATUS = """
    SELECT f.* FROM statuses s CROSS JOIN LATERAL (
        SELECT * FROM facts
        WHERE document_id = s.document_id AND recipe = s.recipe AND {conditions} OFFSET 0
    ) f
    WHERE s.status = :status
      AND EXISTS (SELECT FROM totals WHERE measure = 'facts' AND name = :status)
    ORDER BY s.document_id, f.id LIMIT :row_limit
"""
_ANY = "SELECT * FROM facts WHERE {conditions} ORDER BY document_id, id LIMIT :row_limit"


def facts(
    database: Database, equal: Mapping[str, object], where: str | None, limit: int | None
) -> Rows:
    """By document, and within one by id. `equal` gives columns their values; `None` is any."""
    given = {name: value for name, value in equal.items() if value is not None}
    conditions = [f"{name} = :{name}" for name in given] + [condition(where or None)]
    sql = _BY_STATUS if "status" in given and "title" not in given and not where else _ANY
    values = given | {"row_limit": limit}
    return query(database, sql.format(conditions=" AND ".join(conditions)), values)


def changes(database: Database, since: datetime | None, title: str | None) -> Rows:
    conditions = ["edited_at >= :since" if since else "true", "title = :title" if title else "true"]
    order = "edit_id, coalesce(new_fact_id, old_fact_id)"
    sql = f"SELECT * FROM changes WHERE {' AND '.join(conditions)} ORDER BY {order}"
    return query(database, sql, {"since": since, "title": title})


def documents_named(database: Database, name: str) -> list[int]:
    """The documents with this title, or failing that with this id in their source."""
    for field in ("title", "source_id"):
        rows = query(database, f"SELECT id FROM documents WHERE {field} = :name", {"name": name})
        if ids := [row[0] for row in rows]:
            return ids
    return []
