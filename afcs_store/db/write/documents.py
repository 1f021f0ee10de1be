"""Adds, edits and retires documents."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from typing import Literal, NamedTuple, Protocol
from uuid import UUID

from msgspec.structs import astuple, replace
from psycopg.types.json import Jsonb

from afcs_store.db import tables
from afcs_store.db.core import queue
from afcs_store.db.core.reconcile import changing
from afcs_store.db.derived import entities
from afcs_store.db.driver import Connection, Row, arrays, run, update
from afcs_store.db.write import rejections, versions
from afcs_store.db.write.layouts import Layout, write_layouts
from afcs_store.document.tree import Document, Unit
from afcs_store.hashing import digest
from afcs_store.synthesis.recipes.registry import DEFAULT

Identity = tuple[str, str]
"""A source, and an id within it."""
Change = Literal["new", "changed", "unchanged", "older", "kept_out", "removed"]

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
    """A document's row, without its content. `tables.documents` describes the columns."""

    source: str
    source_id: str
    id: int
    title: str
    language: str
    first_language: str
    license: str | None
    wikidata_id: str | None
    revision_id: int | None
    revised_at: datetime | None
    markup: str | None
    redirect_to: str | None
    file: str | None
    fingerprint: bytes
    """Empty where the next record is to be saved, whatever it holds."""
    recipes: list[str]
    removed: bool
    removed_by: str | None
    absent_at: datetime | None
    refused: list[bytes]
    is_blank: bool
    """The store has never had its text, or has pruned all of it."""

    def is_same(self, fingerprint: bytes, recipes: Iterable[str]) -> bool:
        is_queued = self.removed or set(self.recipes).issuperset(recipes)
        return is_queued and self.fingerprint == fingerprint != b""

    def keeps_out(self, revision_id: int | None, title: str = "", text: str = "") -> bool:
        """Whether a user has removed the document, or rolled back this revision or this text."""
        if self.removed_by == "user":
            return True
        return bool(self.refused) and not set(self.refused).isdisjoint(
            marks(revision_id, title, text)
        )


class Incoming(NamedTuple):
    document: Document
    fingerprint: bytes = b""
    file: str | None = None
    is_removal: bool = False
    """The page is no article. Its row keeps the revision, so that no older one comes in."""
    redirect_to: str | None = None

    @property
    def is_deletion(self) -> bool:
        """Whether its wiki has deleted or hidden the text, which no rollback may bring back."""
        return self.is_removal and self.document.revision_id is None


class Written(NamedTuple):
    changes: Counter[Change]
    ids: list[int]
    rerouted: list[entities.Rerouted]
    """The redirects that changed, which other documents' facts have yet to follow."""


_FIND = """
    SELECT source, source_id, id, title, language, first_language, license, wikidata_id,
           revision_id, revised_at, markup, redirect_to, file, fingerprint, recipes, removed,
           removed_by, absent_at, refused,
           removed AND (SELECT id FROM afcs.segments WHERE document_id = d.id LIMIT 1) IS NULL
    FROM unnest(%(sources)s::text[], %(ids)s::text[]) wanted (source, source_id)
    JOIN afcs.documents d USING (source, source_id)
"""
_IDENTITIES = "SELECT source, source_id FROM afcs.documents WHERE id = ANY(%(ids)s)"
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
_FORGET_PLANS = "DELETE FROM afcs.plans WHERE document_id = ANY(%(ids)s)"
_WRITTEN = """
    title language first_language url revision_id revised_at license markup text links wikidata_id
    categories metadata redirect_to file fingerprint removed removed_by absent_at recipes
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


def marks(revision_id: int | None, title: str, text: str) -> list[bytes]:
    """The hashes by which an edit that was rolled back is known when it comes again."""
    found = [] if revision_id is None else [digest(revision_id)]
    return [*found, digest(title, text)] if text else found


def find(connection: Connection, identities: Iterable[Identity]) -> dict[Identity, Stored]:
    rows = run(connection, _FIND, **arrays("sources ids", identities))
    return {(row[0], row[1]): Stored._make(row) for row in rows}


def of(connection: Connection, document_ids: list[int]) -> list[Stored]:
    return list(find(connection, run(connection, _IDENTITIES, ids=document_ids)).values())


def save(
    connection: Connection, batch: Sequence[Incoming], recipes: Sequence[str], ingest: UUID
) -> Written:
    """Add, edit or retire documents that each have an identity of their own."""
    incoming = {identity(each.document): each for each in batch}
    run(connection, _RESERVE, ingest=ingest, **arrays("sources ids", incoming))
    changes: Counter[Change] = Counter()
    with changing(connection, (stored.id for stored in find(connection, incoming).values())) as ids:
        texts: dict[int, str] = dict(run(connection, _TEXTS, ids=ids))
        accepted, edited = [], []
        for key, stored in find(connection, incoming).items():  # again, now that they hold still
            new = incoming[key]
            change = _change(stored, new, texts[stored.id])
            changes.update([change] if change else [])
            if change in ("older", "kept_out"):
                continue
            accepted.append((stored, new._replace(document=_in_language(new.document, stored))))
            if change != "unchanged" and not stored.removed and not _is_reread(stored, new):
                edited.append(stored.id)
        versions.keep(connection, edited)
        versions.forget(connection, [old.id for old, new in accepted if new.is_deletion])
        write(connection, accepted, recipes)
    return Written(changes, ids, [each for pair in accepted for each in _rerouted(*pair)])


def write(
    connection: Connection, pairs: Sequence[tuple[Stored, Incoming]], recipes: Sequence[str] = ()
) -> None:
    """Make locked documents hold what has come in."""
    update(connection, tables.documents, _WRITTEN, [_row(*pair, recipes) for pair in pairs])
    if translated := [old.id for old, new in pairs if _changes_language(old, new)]:
        run(connection, _FORGET_PLANS, ids=translated)  # their patterns are in the old language
    known = [stored.id for stored, _ in pairs if not stored.is_blank]
    with rejections.holding(connection, known):
        edited = write_layouts(connection, [_layout(*pair) for pair in pairs])
    entities.relink(connection, known)
    queue.retry(connection, edited)


def _change(stored: Stored, incoming: Incoming, old_text: str) -> Change | None:
    new = incoming.document
    if stored.keeps_out(new.revision_id, new.title, new.text):
        return "kept_out"
    if is_newer(stored, new):
        return "older"
    if incoming.is_removal:
        return None if stored.removed else "removed"
    if stored.is_blank:
        return "new"
    was = (stored.title, old_text, stored.language, stored.license)
    is_same = (new.title, new.text, new.language, new.license) == was
    return "unchanged" if is_same and not stored.removed else "changed"


def _rerouted(stored: Stored, incoming: Incoming) -> Iterator[entities.Rerouted]:
    title = _title(stored, incoming)
    if (stored.title, stored.redirect_to) == (title, incoming.redirect_to):
        return
    if stored.redirect_to:
        yield entities.Rerouted(stored.source, stored.title, stored.redirect_to)
    if incoming.redirect_to:
        yield entities.Rerouted(stored.source, title, title)


def _is_reread(stored: Stored, incoming: Incoming) -> bool:
    """Whether this is the stored revision again, as another reader or release reads it."""
    return stored.revision_id is not None and stored.revision_id == incoming.document.revision_id


def _changes_language(stored: Stored, incoming: Incoming) -> bool:
    has_text = not (stored.removed or incoming.is_removal)
    return has_text and _primary(stored.language) != _primary(incoming.document.language)


def _in_language(document: Document, stored: Stored) -> Document:
    """Give the segments other hashes if the language has changed, since every prompt names it.

    The results in each language then stay apart, and a change back costs nothing.
    """
    language = _primary(document.language)
    if stored.first_language in ("", language):
        return document

    def rehashed(unit: Unit) -> Unit:
        segments = (replace(each, hash=digest(each.hash, language)) for each in unit.segments)
        return replace(unit, segments=tuple(segments))

    return replace(document, units=tuple(map(rehashed, document.units)))


def _primary(language: str) -> str:
    return language.partition("-")[0].lower()


def _row(stored: Stored, incoming: Incoming, recipes: Sequence[str]) -> Row:
    """A document's new row. It keeps its recipes, and gets the default if it has none."""
    document = incoming.document
    wanted = [] if incoming.is_removal else recipes or stored.recipes or [DEFAULT]
    return (
        _title(stored, incoming),
        document.language,
        stored.first_language or ("" if incoming.is_removal else _primary(document.language)),
        document.url,
        document.revision_id,
        document.revised_at,
        document.license,
        document.markup or stored.markup,
        document.text,
        Jsonb(list(map(astuple, document.links))),
        document.wikidata_id or stored.wikidata_id,  # only some formats of a page have it
        document.categories,
        Jsonb(document.metadata),
        incoming.redirect_to,
        incoming.file or stored.file,
        incoming.fingerprint,
        incoming.is_removal,
        None,
        None,
        sorted({*stored.recipes, *wanted}),
        stored.id,
    )


def _title(stored: Stored, incoming: Incoming) -> str:
    """A deleted page comes with no title, and keeps the one that it had."""
    return incoming.document.title or (stored.title if incoming.is_removal else "")


def _layout(stored: Stored, incoming: Incoming) -> Layout:
    return Layout(
        stored.id,
        _title(stored, incoming),
        incoming.document.units,
        incoming.document.revision_id,
        stored.title,
        stored.revision_id,
        stored.is_blank,
    )
