"""Adds, edits and retires documents."""

from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Literal, NamedTuple, Protocol
from uuid import UUID

from afcs_store.db import tables
from afcs_store.db.core import queue
from afcs_store.db.core.reconcile import changing
from afcs_store.db.driver import Connection, Row, arrays, run, update
from afcs_store.db.write.layouts import Layout, write_layouts
from afcs_store.document.tree import Document
from afcs_store.synthesis.recipes.registry import DEFAULT

Identity = tuple[str, str]
"""A source, and an id within it."""
Change = Literal["new", "changed", "unchanged", "older", "removed"]

MAX_IDENTITY_BYTES = 2000
"""About the most that an index entry holds."""


class Revised(Protocol):
    @property
    def revision_id(self) -> int | None: ...
    @property
    def revised_at(self) -> datetime | None: ...


class Revision(Revised, Protocol):
    """What a record and its document have in common."""

    @property
    def source(self) -> str: ...
    @property
    def source_id(self) -> str: ...


class Stored(NamedTuple):
    id: int
    title: str
    revision_id: int | None
    revised_at: datetime | None
    markup: str | None
    fingerprint: bytes
    """Empty where the next record is to be saved, whatever it holds."""
    recipes: list[str]
    removed: bool
    withdrawn: bool
    is_blank: bool
    """The store has never had its text, or has pruned all of it."""

    def is_same(self, fingerprint: bytes, recipes: Iterable[str]) -> bool:
        is_queued = self.removed or set(self.recipes).issuperset(recipes)
        return is_queued and self.fingerprint == fingerprint != b""


class Incoming(NamedTuple):
    document: Document
    fingerprint: bytes
    is_removal: bool = False
    """The page is no article. Its row keeps the revision, so that no older one comes in."""


_FIND = """
    SELECT source, source_id, id, title, revision_id, revised_at, markup, fingerprint, recipes,
           removed, withdrawn,
           removed AND (SELECT id FROM afcs.segments WHERE document_id = d.id LIMIT 1) IS NULL
    FROM unnest(%(sources)s::text[], %(ids)s::text[]) wanted (source, source_id)
    JOIN afcs.documents d USING (source, source_id)
"""
# In one order, so that two ingests of the same new pages wait for each other without a deadlock.
_RESERVE = """
    INSERT INTO afcs.documents
        (source, source_id, first_ingest, title, language, text, fingerprint, recipes, removed)
    SELECT source, source_id, %(ingest)s, '', '', '', '', '{}', true
    FROM unnest(%(sources)s::text[], %(ids)s::text[]) wanted (source, source_id)
    ORDER BY source, length(source_id), source_id
    ON CONFLICT DO NOTHING
"""
_TEXTS = "SELECT id, text FROM afcs.documents WHERE id = ANY(%(ids)s)"
_REMOVE = """
    UPDATE afcs.documents SET removed = true, withdrawn = true, text = '', fingerprint = ''
    WHERE id = ANY(%(ids)s) AND NOT removed
    RETURNING id, revision_id
"""
_WRITTEN = """
    title language url revision_id revised_at license markup text fingerprint removed withdrawn
    recipes
"""


def identity(revision: Revision) -> Identity:
    return revision.source, revision.source_id


def is_newer(one: Revised, other: Revised) -> bool:
    """Compare revisions by time, and then by id, since imported ones have ids out of order."""
    if one.revision_id is not None and one.revision_id == other.revision_id:
        return False
    if one.revised_at and other.revised_at and one.revised_at != other.revised_at:
        return one.revised_at > other.revised_at
    return other.revision_id is not None and (one.revision_id or 0) > other.revision_id


def unstorable(revision: Revision) -> str | None:
    """Why a record's identity cannot be stored, if it cannot."""
    key = "".join(identity(revision))
    if "\0" in key:
        return "its id holds a NUL; remove that"
    if len(key.encode()) > MAX_IDENTITY_BYTES:
        return f"its id is longer than {MAX_IDENTITY_BYTES:,} bytes; give it a shorter one"
    if not 0 <= (revision.revision_id or 0) < 2**63:
        return "its revision number is negative or has over 63 bits; correct it"
    return None


def find(connection: Connection, identities: Iterable[Identity]) -> dict[Identity, Stored]:
    rows = run(connection, _FIND, **arrays("sources ids", identities))
    return {(row[0], row[1]): Stored(*row[2:]) for row in rows}


def save(
    connection: Connection, batch: Sequence[Incoming], recipes: Sequence[str], ingest: UUID
) -> Counter[Change]:
    """Add, edit or retire documents that each have an identity of their own."""
    incoming = {identity(each.document): each for each in batch}
    run(connection, _RESERVE, ingest=ingest, **arrays("sources ids", incoming))
    with changing(connection, (stored.id for stored in find(connection, incoming).values())) as ids:
        accepted = [
            (stored, incoming[key])
            for key, stored in find(connection, incoming).items()  # again, now that they hold still
            if not is_newer(stored, incoming[key].document)
        ]
        texts: dict[int, str] = dict(run(connection, _TEXTS, ids=ids))
        rows = [_row(stored, each, recipes) for stored, each in accepted]
        update(connection, tables.documents, _WRITTEN, rows)
        edited = write_layouts(connection, [_layout(stored, each) for stored, each in accepted])
        queue.retry(connection, edited)
    found = (_change(stored, each, texts[stored.id]) for stored, each in accepted)
    changes: Counter[Change] = Counter(filter(None, found))
    changes["older"] = len(batch) - len(accepted)
    return changes


def remove(connection: Connection, document_ids: Iterable[int]) -> int:
    """Retire documents with all that was made from them. Ingesting one again restores it."""
    with changing(connection, document_ids) as ids:
        removed = run(connection, _REMOVE, ids=ids)
        layouts = [Layout(id, old_revision_id=revision_id) for id, revision_id in removed]
        write_layouts(connection, layouts)
    return len(removed)


def _row(stored: Stored, incoming: Incoming, recipes: Sequence[str]) -> Row:
    """A document's new row. It keeps its recipes, and gets the default if it has none."""
    document = incoming.document
    wanted = [] if incoming.is_removal else recipes or stored.recipes or [DEFAULT]
    return (
        stored.title if incoming.is_removal else document.title,
        document.language,
        document.url,
        document.revision_id,
        document.revised_at,
        document.license,
        document.markup or stored.markup,
        document.text,
        incoming.fingerprint,
        incoming.is_removal,
        incoming.is_removal and stored.withdrawn,
        sorted({*stored.recipes, *wanted}),
        stored.id,
    )


def _layout(stored: Stored, incoming: Incoming) -> Layout:
    new = incoming.document
    revisions = (stored.revision_id, new.revision_id)
    return Layout(stored.id, new.title, new.units, *revisions, is_new=stored.is_blank)


def _change(stored: Stored, incoming: Incoming, old_text: str) -> Change | None:
    if incoming.is_removal:
        return None if stored.removed else "removed"
    if stored.is_blank:
        return "new"
    is_same = (incoming.document.title, incoming.document.text) == (stored.title, old_text)
    return "unchanged" if is_same and not stored.removed else "changed"
