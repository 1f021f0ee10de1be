"""The ready-made queries on the public views."""

from collections.abc import Mapping
from datetime import datetime

from afcs_store.db.driver import Database
from afcs_store.db.reading import Rows, query


def facts(
    database: Database, equal: Mapping[str, object], where: str | None, limit: int | None
) -> Rows:
    """`equal` maps columns of the view to the values that they must have; `None` is any."""
    given = {name: value for name, value in equal.items() if value is not None}
    conditions = [f"{name} = :{name}" for name in given] + [f"({where}\n)" if where else "true"]
    sql = f"SELECT * FROM facts WHERE {' AND '.join(conditions)} ORDER BY id LIMIT :row_limit"
    return query(database, sql, given | {"row_limit": limit})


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
