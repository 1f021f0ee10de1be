"""Adds rows from outside to the metadata of the documents that they name."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, Literal, NamedTuple

from msgspec import Struct, json

from afcs_store.db.core.reconcile import lock
from afcs_store.db.driver import Database, arrays, column, run
from afcs_store.db.write import cursors, ranking
from afcs_store.errors import UsageError

On = Literal["title", "source_id"]

BATCH = 5000

# A document that is from no wiki counts as a page of the Wikipedia in its language.
_WIKIS = """
    SELECT DISTINCT CASE WHEN source ~ 'wik' THEN source ELSE language || 'wiki' END
    FROM public.documents
"""
# A redirect's views count for the page that it leads to.
_BY_TITLE = """
    SELECT DISTINCT asked.place, d.id
    FROM unnest(%(keys)s::text[], %(wikis)s::text[]) WITH ORDINALITY asked (key, wiki, place)
    CROSS JOIN LATERAL (
        SELECT * FROM public.entities WHERE title IN (key, replace(key, '_', ' ')) OFFSET 0
    ) e
    JOIN afcs.documents d ON d.id = e.document_id
    WHERE CASE WHEN wiki IS NULL THEN e.redirect_to IS NULL
               WHEN d.source ~ 'wik' THEN d.source = wiki ELSE d.language || 'wiki' = wiki END
"""
_BY_SOURCE_ID = """
    SELECT asked.place, d.id FROM unnest(%(keys)s::text[]) WITH ORDINALITY asked (key, place)
    JOIN public.documents d ON d.source = ANY(%(sources)s) AND d.source_id = key
"""
_ADD = """
    UPDATE afcs.documents d SET annotations = annotations || new.fields
    FROM unnest(%(ids)s::bigint[], %(fields)s::text[]::jsonb[]) new (id, fields)
    WHERE d.id = new.id AND annotations <> annotations || new.fields
"""


class Annotation(NamedTuple):
    key: str
    fields: dict[str, Any]
    wiki: str | None = None
    """Set for a count of page views, which is added to the page's other counts."""


class Annotated(Struct):
    rows: int = 0
    unmatched: int = 0
    """Rows that name no document."""
    documents: int = 0


def wikis(database: Database) -> set[str]:
    """The wikis whose page views can match a document."""
    with database.begin() as connection:
        return set(column(connection, _WIKIS))


def annotate(database: Database, rows: Iterable[Annotation], on: On) -> Annotated:
    """Read all rows before anything is written, so that a faulty one changes nothing."""
    report = Annotated()
    fields: dict[int, bytes] = {}  # as JSON, which takes a fraction of a dictionary's memory
    views: Counter[int] = Counter()
    for id, row in _matches(database, iter(rows), on, report):
        if row.wiki:
            views[id] += row.fields["views"]
        else:
            fields[id] = _merged(fields.get(id, b"{}"), row)
    while views:
        id, count = views.popitem()
        fields[id] = json.encode(json.decode(fields.get(id, b"{}")) | {"views": count})
    ids = sorted(fields)
    for start in range(0, len(ids), BATCH):
        with database.begin() as connection:
            batch = lock(connection, ids[start : start + BATCH])
            run(connection, _ADD, ids=batch, fields=[fields[id].decode() for id in batch])
        ranking.update(database, batch)
    report.documents = len(ids)
    return report


def _matches(
    database: Database, rows: Iterator[Annotation], on: On, report: Annotated
) -> Iterator[tuple[int, Annotation]]:
    with database.begin() as connection:
        sources = list(cursors.sources(connection))
    sql = _BY_TITLE if on == "title" else _BY_SOURCE_ID
    while batch := list(islice(rows, BATCH)):
        asked = arrays("keys wikis", ((row.key or None, row.wiki) for row in batch))
        with database.begin() as connection:
            found = run(connection, sql, sources=sources, **asked)
        report.rows += len(batch)
        report.unmatched += len(batch) - len({place for place, _ in found})
        yield from ((id, batch[place - 1]) for place, id in found)


def _merged(earlier: bytes, row: Annotation) -> bytes:
    fields = json.decode(earlier)
    for name, value in row.fields.items():
        if fields.setdefault(name, value) != value:
            raise UsageError(
                f"Two rows for {row.key!r} differ in {name!r}, so nothing was changed. "
                "Keep one row for each document."
            )
    return json.encode(fields)
