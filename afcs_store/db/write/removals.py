"""Takes documents and edits out of the store, so that no later ingest brings them back."""

from datetime import datetime
from typing import Literal

from afcs_store.db.core.reconcile import changing
from afcs_store.db.driver import Connection, Database, column, run
from afcs_store.db.write import cursors, documents, versions
from afcs_store.db.write.documents import Incoming
from afcs_store.db.write.layouts import Layout, write_layouts
from afcs_store.errors import AfcsError, UsageError

Among = Literal["current", "removed", "all"]

_NAMED = """
    SELECT id, title FROM afcs.documents
    WHERE (title = %(name)s OR %(by_id)s AND source_id = %(name)s) AND recipes <> '{}'
      AND CASE %(among)s WHEN 'current' THEN NOT removed
                         WHEN 'removed' THEN removed_by IS NOT NULL ELSE true END
"""
_CURRENT = "SELECT id FROM afcs.documents WHERE id = ANY(%(ids)s) AND NOT removed"
_REMOVE = """
    UPDATE afcs.documents
    SET removed = true, removed_by = %(by)s, text = '', links = '[]', fingerprint = '',
        absent_at = CASE WHEN %(by)s = 'mirror' THEN greatest(revised_at, %(at)s) END
    WHERE id = ANY(%(ids)s)
    RETURNING id, title, revision_id
"""
_LET_IN = """
    UPDATE afcs.documents SET removed_by = NULL, absent_at = NULL
    WHERE id = ANY(%(ids)s) AND removed_by IS NOT NULL RETURNING id
"""
_TEXT = "SELECT text FROM afcs.documents WHERE id = %(id)s"
_REFUSE = "UPDATE afcs.documents SET refused = refused || %(marks)s::bytea[] WHERE id = %(id)s"
_REFUSE_NONE = """
    UPDATE afcs.documents SET refused = '{}', fingerprint = ''
    WHERE id = %(id)s AND refused <> '{}' RETURNING id
"""


def named(database: Database, name: str, among: Among) -> int:
    """The one document with this title, or failing that with this id in its source."""
    with database.begin() as connection:
        ids = column(connection, _NAMED, name=name, among=among, by_id=False)
        ids = ids or column(connection, _NAMED, name=name, among=among, by_id=True)
    if len(ids) != 1:
        kind = "removed documents" if among == "removed" else "documents"
        raise UsageError(
            f"{len(ids) or 'No'} {kind} have the title or source id {name!r}, so nothing was "
            f"changed. Look in the view {kind.replace(' ', '_')}, and use --where."
        )
    return int(ids[0])


def remove(
    connection: Connection,
    document_ids: list[int],
    by: Literal["user", "mirror"] = "user",
    at: datetime | None = None,
) -> int:
    """Retire documents with all that was made from them. `at` is the time of a mirrored dump."""
    with changing(connection, document_ids) as locked:
        ids = column(connection, _CURRENT, ids=locked)
        versions.keep(connection, ids)
        layouts = [
            Layout(id, title, old_title=title, old_revision_id=revision_id)
            for id, title, revision_id in run(connection, _REMOVE, ids=ids, by=by, at=at)
        ]
        write_layouts(connection, layouts)
    return len(ids)


def restore(connection: Connection, document_ids: list[int]) -> int:
    """Undo `remove`. A document whose text is no longer kept returns with its next ingest."""
    with changing(connection, document_ids) as locked:
        ids = column(connection, _LET_IN, ids=locked)
        kept = [
            (each, versions.take(connection, each.id)) for each in documents.of(connection, ids)
        ]
        documents.write(connection, [(each, Incoming(old)) for each, old in kept if old])
    cursors.look_again(connection, ids)
    return len(ids)


def roll_back(connection: Connection, document_ids: list[int]) -> int:
    """Put back each document's text from before its last edit, and refuse that edit from now on."""
    with changing(connection, document_ids) as ids:
        for stored in documents.of(connection, ids):
            _roll_back(connection, stored)
    return len(ids)


def _roll_back(connection: Connection, stored: documents.Stored) -> None:
    if stored.removed_by:
        raise UsageError(f"{stored.title!r} was removed. `afcs remove --undo` brings it back.")
    [text] = column(connection, _TEXT, id=stored.id)
    earlier = versions.take(connection, stored.id)
    while earlier and (earlier.title, earlier.text) == (stored.title, text):
        earlier = versions.take(connection, stored.id)
    if not earlier:
        raise AfcsError(
            f"The store keeps no earlier text of {stored.title!r}, so it was not rolled back. "
            "Take out what is wrong with `afcs reject` or `afcs remove`."
        )
    marks = documents.marks(stored.revision_id, stored.title, text)
    run(connection, _REFUSE, id=stored.id, marks=marks)
    documents.write(connection, [(stored, Incoming(earlier))])


def stop_refusing(connection: Connection, document_ids: list[int]) -> int:
    """Undo `roll_back`: the next ingest or sync may bring the refused edits again."""
    ids = [id for id in sorted(document_ids) if run(connection, _REFUSE_NONE, id=id)]
    cursors.look_again(connection, ids)
    return len(ids)
