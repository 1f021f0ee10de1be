"""Gives facts the pages that their subjects and values name, and keeps those up to date."""

from collections.abc import Sequence
from typing import NamedTuple

from afcs_store.db.core.reconcile import in_batches, lock
from afcs_store.db.derived.names import Names
from afcs_store.db.driver import Connection, Database, arrays, column, run
from afcs_store.document.tree import Link

Entities = tuple[str | None, str | None]
"""Of a fact's subject and of its value."""

_DOCUMENTS = """
    SELECT id, source, title, CASE WHEN links = '[]' THEN '' ELSE text END, links
    FROM afcs.documents WHERE id = ANY(%(ids)s)
"""
_REDIRECTS = """
    SELECT source, title, redirect_to FROM afcs.documents
    WHERE title = ANY(%(titles)s) AND redirect_to IS NOT NULL
"""
_FACTS = """
    SELECT f.id, f.subject_entity, f.value_entity, s.document_id, f.subject, f.value,
           u.char_start + s.start, s.text, u.section_type, u.section_path = '{}'
    FROM afcs.segments s
    JOIN afcs.units u ON u.id = s.unit_id
    JOIN LATERAL (SELECT * FROM afcs.facts WHERE segment_id = s.id OFFSET 0) f ON NOT f.superseded
    WHERE s.document_id = ANY(%(ids)s)
"""
_RELINK = """
    UPDATE afcs.facts f SET subject_entity = new.subject, value_entity = new.value
    FROM unnest(%(ids)s::bigint[], %(subjects)s::text[], %(values)s::text[])
        new (id, subject, value)
    WHERE f.id = new.id
"""
_LINKING = """
    SELECT DISTINCT d.id
    FROM unnest(%(sources)s::text[], %(titles)s::text[], %(entities)s::text[])
        was (source, title, entity)
    CROSS JOIN LATERAL (
        SELECT DISTINCT s.document_id FROM afcs.facts f JOIN afcs.segments s ON s.id = f.segment_id
        WHERE f.subject_entity = was.entity OR f.value_entity = was.entity
    ) naming
    JOIN afcs.documents d ON d.id = naming.document_id AND d.source = was.source
    WHERE d.links @> jsonb_build_array(jsonb_build_array(was.title))
"""


class Mention(NamedTuple):
    """A fact's subject and value, and the segment that they are in."""

    document_id: int
    subject: str
    value: str
    start: int | None
    """In the document. A segment that has retired has no place and no section."""
    text: str
    section_type: str | None
    is_in_lead: bool | None


class Rerouted(NamedTuple):
    """A title that has become a redirect, leads elsewhere now, or is a redirect no more."""

    source: str
    title: str
    entity: str
    """The page that it stood for until now."""


def find(connection: Connection, mentions: Sequence[Mention]) -> list[Entities]:
    """The entities of some facts, with redirects followed."""
    sources, names = {}, {}
    ids = list({mention.document_id for mention in mentions})
    for id, source, title, text, links in run(connection, _DOCUMENTS, ids=ids):
        sources[id], names[id] = source, Names(title, text, [Link(*link) for link in links])
    found = [_pages(mention, names[mention.document_id]) for mention in mentions]
    titles = list({title for pair in found for title in pair if title})
    redirects = {row[:2]: row[2] for row in run(connection, _REDIRECTS, titles=titles)}

    def follow(mention: Mention, title: str | None) -> str | None:
        if title == names[mention.document_id].title:
            return title
        return redirects.get((sources[mention.document_id], title), title)

    pairs = zip(mentions, found, strict=True)
    return [(follow(each, subject), follow(each, value)) for each, (subject, value) in pairs]


def relink(connection: Connection, document_ids: list[int]) -> int:
    """Bring the entities of locked documents' facts up to date, and count those that changed."""
    rows = run(connection, _FACTS, ids=document_ids) if document_ids else []
    if not rows:
        return 0
    found = find(connection, [Mention._make(row[3:]) for row in rows])
    changed = [(row[0], *new) for row, new in zip(rows, found, strict=True) if row[1:3] != new]
    if changed:
        run(connection, _RELINK, **arrays("ids subjects values", changed))
    return len(changed)


def reroute(database: Database, changes: Sequence[Rerouted]) -> None:
    """Relink the documents whose facts name a page through one of these titles."""
    if not changes:
        return
    with database.begin() as connection:
        ids = column(connection, _LINKING, **arrays("sources titles entities", changes))
    in_batches(database, ids, lambda connection, ids: relink(connection, lock(connection, ids)))


def _pages(mention: Mention, names: Names) -> Entities:
    start, in_prose = mention.start, mention.section_type in ("prose", "numeric")
    span = (0, 0) if start is None else (start, start + len(mention.text))
    value = names.page(mention.value, *span, in_prose=in_prose)
    # The infobox at the top is about the article's subject, and not about its labels, such as GDP.
    is_field = mention.section_type == "infobox" and mention.is_in_lead
    if is_field and mention.subject not in mention.text.partition(" | ")[2]:
        return names.title, value
    return names.page(mention.subject, *span, in_prose=in_prose), value
