"""Stores documents, writing only the units and segments that differ from those it has."""

from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Literal, NamedTuple, Protocol

from afcs_store.db import queue
from afcs_store.db.driver import Connection, Row, arrays, column, run
from afcs_store.db.reconcile import changing, lock, reconcile
from afcs_store.db.segments import Layout, write_layouts
from afcs_store.document.tree import Document
from afcs_store.synthesis.recipes import DEFAULT

Identity = tuple[str, str]
Change = Literal["new", "changed", "unchanged", "older", "removed"]


class Revised(Protocol):
    @property
    def revision_id(self) -> int | None: ...
    @property
    def revised_at(self) -> datetime | None: ...


class Stored(NamedTuple):
    id: int
    revision_id: int | None
    revised_at: datetime | None
    fingerprint: bytes
    recipes: list[str]
    removed: bool

    def is_same(self, fingerprint: bytes, recipes: Iterable[str]) -> bool:
        is_queued = set(self.recipes).issuperset(recipes)
        return self.fingerprint == fingerprint and is_queued and not self.removed

    def is_newer_than(self, other: Revised) -> bool:
        return is_newer(self, other)


def is_newer(one: Revised, other: Revised) -> bool:
    """Times decide before ids, since imported revisions have ids out of order."""
    if one.revision_id is not None and one.revision_id == other.revision_id:
        return False
    if one.revised_at and other.revised_at and one.revised_at != other.revised_at:
        return one.revised_at > other.revised_at
    return other.revision_id is not None and (one.revision_id or 0) > other.revision_id


class Incoming(NamedTuple):
    document: Document
    fingerprint: bytes
    is_removal: bool = False


_FIND = """
    SELECT source, source_id, id, revision_id, revised_at, fingerprint, recipes, removed
    FROM unnest(%(sources)s::text[], %(ids)s::text[]) wanted (source, source_id)
    JOIN afcs.documents USING (source, source_id)
"""
# In one order, so that two ingests of the same new pages wait for each other without a deadlock.
_RESERVE = """
    INSERT INTO afcs.documents (source, source_id, title, language, text, fingerprint, recipes, removed)
    SELECT source, source_id, '', '', '', '', %(recipes)s::text[], true
    FROM unnest(%(sources)s::text[], %(ids)s::text[]) wanted (source, source_id)
    ORDER BY source, length(source_id), source_id
    ON CONFLICT DO NOTHING RETURNING id
"""
_UPDATE = """
    UPDATE afcs.documents d
    SET (title, language, url, revision_id, revised_at, license, text, fingerprint, removed) = (
            coalesce(nullif(new.title, ''), d.title), new.language, new.url, new.revision_id, new.revised_at, new.license,
            new.text, new.fingerprint, new.removed
        ),
        markup = coalesce(new.markup, d.markup), withdrawn = d.withdrawn AND new.removed,
        recipes = d.recipes || ARRAY(SELECT unnest(%(recipes)s::text[]) EXCEPT SELECT unnest(d.recipes))
    FROM unnest(%(ids)s::bigint[], %(titles)b::text[], %(languages)s::text[], %(urls)s::text[],
                %(revisions)s::bigint[], %(times)s::timestamptz[], %(licenses)s::text[],
                %(texts)b::text[], %(fingerprints)b::bytea[], %(removals)s::bool[],
                %(markups)s::text[])
        new (id, title, language, url, revision_id, revised_at, license, text, fingerprint, removed,
             markup),
        afcs.documents old
    WHERE d.id = new.id AND old.id = new.id
    RETURNING d.id, (old.title, old.text, old.removed) <> (d.title, d.text, d.removed)
"""
_UPDATED = "ids titles languages urls revisions times licenses texts fingerprints removals markups"
_REMOVE = """
    UPDATE afcs.documents SET removed = true, withdrawn = true, text = ''
    WHERE id = ANY(%(ids)s) AND NOT removed RETURNING id, revision_id
"""


def find(connection: Connection, identities: Iterable[Identity]) -> dict[Identity, Stored]:
    rows = run(connection, _FIND, **arrays("sources ids", identities))
    return {(row[0], row[1]): Stored(*row[2:]) for row in rows}


def save(
    connection: Connection, batch: Sequence[Incoming], recipes: Sequence[str]
) -> Counter[Change]:
    """Add, edit or retire documents that each have an identity of their own.

    A document keeps the recipes that it has. A new one gets the default if none is named.
    """
    incoming = {(each.document.source, each.document.source_id): each for each in batch}
    wanted = (identity for identity, each in incoming.items() if not each.is_removal)
    first_recipes = sorted(set(recipes)) or [DEFAULT]
    new = set(column(connection, _RESERVE, recipes=first_recipes, **arrays("sources ids", wanted)))
    lock(connection, (stored.id for stored in find(connection, incoming).values()))
    found = find(connection, incoming)  # again, for what others wrote before the lock was ours
    accepted = {
        stored.id: (stored, incoming[identity])
        for identity, stored in found.items()
        if not stored.is_newer_than(incoming[identity].document)
    }
    rows = (_row(id, each) for id, (_, each) in accepted.items())
    updated = run(connection, _UPDATE, recipes=list(recipes), **arrays(_UPDATED, rows))
    edited = {id for id, differs in updated if differs}
    layouts = [
        Layout(
            id,
            each.document.title,
            each.document.units,
            id in new,
            (stored.revision_id, each.document.revision_id),
        )
        for id, (stored, each) in accepted.items()
    ]
    edited |= write_layouts(connection, layouts)
    queue.retry(connection, list(edited))
    reconcile(connection, list(accepted))

    changes: Counter[Change] = Counter({"older": len(found) - len(accepted)})
    for id, (stored, each) in accepted.items():
        if each.is_removal:
            changes["removed"] += not stored.removed
        else:
            changes["new" if id in new else "changed" if id in edited else "unchanged"] += 1
    return changes


def remove(connection: Connection, document_ids: Iterable[int]) -> int:
    """Retire documents with all that was made from them. Ingesting one again restores it."""
    with changing(connection, document_ids) as ids:
        removed = run(connection, _REMOVE, ids=ids)
        write_layouts(connection, [Layout(id, "", (), False, (was, None)) for id, was in removed])
    return len(removed)


def _row(id: int, incoming: Incoming) -> Row:
    document = incoming.document
    return (
        id,
        document.title,
        document.language,
        document.url,
        document.revision_id,
        document.revised_at,
        document.license,
        document.text,
        incoming.fingerprint,
        incoming.is_removal,
        document.markup,
    )
