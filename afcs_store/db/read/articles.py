"""A document for reading: its units and segments in order, each segment with its facts."""

from collections import Counter
from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from afcs_store.db.core import declarations
from afcs_store.db.driver import Connection, Database, Row, column, run, snapshot
from afcs_store.db.read import browsing, history, lookups, traces
from afcs_store.db.read.history import DocumentRow, FactRow
from afcs_store.document.tree import SectionType
from afcs_store.errors import UsageError
from afcs_store.synthesis.ledger import grouped
from afcs_store.synthesis.recipes.registry import DEFAULT

PAGE_CHARS = 25_000
"""A page is the units that start in this much text. Only a longer unit is cut."""
SUGGESTED = 5

Outcome = Literal["facts", "written_from", "no_fact", "dropped", "unread", "failed", "hole"]


class Dropped(Struct, frozen=True):
    """A line that the model extracted and a check dropped."""

    reason: str
    text: str


class SegmentRow(Struct, frozen=True, gc=False):
    id: int
    unit_id: int
    char_start: int
    char_end: int
    text: str
    labels: list[str]
    header: list[str]
    outcome: Outcome
    """What came of it. `written_from` is for the recipes that write samples without facts."""
    error: str | None
    facts: list[FactRow]
    drops: list[Dropped]


class UnitRow(Struct, frozen=True):
    id: int
    section_type: SectionType
    section_path: list[str]
    caption: str
    header: list[str]
    segments: list[SegmentRow]


class Section(Struct, frozen=True):
    path: list[str]
    unit_id: int
    page: int


class Article(Struct, frozen=True, kw_only=True):
    document: DocumentRow
    recipe: str
    units: list[UnitRow]
    """Those of one page, where one was asked for."""
    sections: list[Section]
    page: int | None
    pages: int

    def segments(self) -> list[SegmentRow]:
        return [segment for unit in self.units for segment in unit.segments]

    def statuses(self) -> Counter[str]:
        return Counter(fact.status for segment in self.segments() for fact in segment.facts)


_UNITS = """
    SELECT id, section_type, section_path, caption, header, char_start / %(size)s + 1
    FROM afcs.units WHERE document_id = %(id)s ORDER BY char_start
"""
_PAGES = """
    SELECT s.id, u.char_start / %(size)s + s.start / %(size)s + 1
    FROM afcs.units u JOIN afcs.segments s ON s.unit_id = u.id
    WHERE u.document_id = %(id)s AND s.document_id = %(id)s
"""
_SEGMENTS = """
    SELECT s.id, u.id, u.char_start + s.start, s.text, s.labels, s.header, s.hole, e.tries, e.error
    FROM afcs.segments s
    JOIN afcs.units u ON u.id = s.unit_id
    CROSS JOIN LATERAL (
        SELECT count(*) AS tries, min(error) AS error FROM afcs.extractions
        WHERE segment_id = s.id AND recipe = %(recipe)s
    ) e
    WHERE s.id = ANY(%(ids)s) AND s.document_id = %(id)s AND u.document_id = %(id)s
    ORDER BY 3
"""
_FACTS_OF_SEGMENTS = """
    SELECT id FROM afcs.facts
    WHERE segment_id = ANY(%(ids)s) AND recipe = %(recipe)s AND NOT superseded
"""
_DROPS = """
    SELECT segment_id, reason, text FROM afcs.drops
    WHERE segment_id = ANY(%(ids)s) AND recipe = %(recipe)s ORDER BY id
"""
_SEGMENTS_WRITTEN_FROM = """
    SELECT unnest(segment_ids) FROM afcs.samples
    WHERE document_id = %(id)s AND recipe = %(recipe)s AND written_from = '{}' AND current
"""
_SAMPLES_OF_SEGMENT = """
    SELECT id FROM afcs.samples
    WHERE document_id = %(id)s AND recipe = %(recipe)s AND written_from = '{}'
      AND %(segment)s = ANY(segment_ids)
"""


def named(database: Database, name: str | int, recipe: str | None) -> Article:
    """The whole of a document, by its title, by its source id, or by its own id."""
    return article(database, name if isinstance(name, int) else _id_named(database, name), recipe)


def _id_named(database: Database, name: str) -> int:
    match lookups.documents_named(database, name):
        case [id]:
            return id
        case []:
            return _id_like(database, name)
        case ids:
            listed = ", ".join(map(str, sorted(ids)[:10]))
            raise UsageError(f"{len(ids)} documents are named {name!r}. Give an --id: {listed}.")


def _id_like(database: Database, name: str) -> int:
    found = browsing.titled(database, name, SUGGESTED)
    if meant := browsing.meant(name, found):
        return meant.id
    similar = ", ".join(repr(each.title) for each in found)
    advice = f"These have its words: {similar}." if found else "Look in the documents view."
    raise UsageError(f"No document has the title or source id {name!r}. {advice}")


def article(
    database: Database,
    document_id: int,
    recipe: str | None = None,
    page: int | None = None,
    around: int | None = None,
) -> Article:
    """The whole document, or one page of it: that of the segment `around`, or else `page`."""
    with snapshot(database) as connection:
        document, recipe = _document(connection, document_id, recipe)
        units = run(connection, _UNITS, id=document_id, size=PAGE_CHARS)
        placed = run(connection, _PAGES, id=document_id, size=PAGE_CHARS)
        page_of: dict[int, int] = dict(placed)
        pages = max(page_of.values(), default=1)
        page = page_of.get(around or 0, page and min(page, pages))
        ids = [id for id in page_of if page in (None, page_of[id])]
        segments = _segments(connection, document_id, recipe, ids)
    of = grouped(segments, lambda segment: segment.unit_id)
    return Article(
        document=document,
        recipe=recipe,
        units=[
            UnitRow(id, section_type, path, caption, header, of[id])
            for id, section_type, path, caption, header, _ in units
            if id in of
        ],
        sections=list(_sections(units)),
        page=page,
        pages=pages,
    )


def segment(
    database: Database, document_id: int, segment_id: int, recipe: str | None = None
) -> tuple[SegmentRow, traces.Trace] | None:
    """A current segment, and all that came of it."""
    with snapshot(database) as connection:
        _, recipe = _document(connection, document_id, recipe)
        found = _segments(connection, document_id, recipe, [segment_id])
        values = {"id": document_id, "recipe": recipe, "segment": segment_id}
        written = column(connection, _SAMPLES_OF_SEGMENT, **values)
        return (found[0], traces.forward(connection, found[0].facts, written)) if found else None


def _document(connection: Connection, id: int, recipe: str | None) -> tuple[DocumentRow, str]:
    found = history.documents(connection, [id])
    if not found or found[0].removed:
        raise UsageError(f"No current document has the id {id}. Look in the documents view.")
    recipes = found[0].recipes
    if recipe and recipe not in recipes:
        raise UsageError(
            f"The recipe {recipe!r} does not run on {found[0].title!r}. "
            f"Its recipes are: {', '.join(recipes)}."
        )
    return found[0], recipe or (DEFAULT if DEFAULT in recipes else recipes[0])


def _segments(connection: Connection, id: int, recipe: str, ids: list[int]) -> list[SegmentRow]:
    fact_source = declarations.recipes(connection)(recipe).options.facts_from or recipe
    rows = run(connection, _SEGMENTS, id=id, recipe=fact_source, ids=ids)
    fact_ids = column(connection, _FACTS_OF_SEGMENTS, ids=ids, recipe=fact_source)
    of = grouped(history.facts(connection, fact_ids), lambda fact: fact.segment_id)
    used = set(column(connection, _SEGMENTS_WRITTEN_FROM, id=id, recipe=recipe))
    drops = grouped(run(connection, _DROPS, ids=ids, recipe=fact_source), lambda row: row[0])
    return [
        _segment(row, of[row[0]], [Dropped(*drop[1:]) for drop in drops[row[0]]], row[0] in used)
        for row in rows
    ]


def _segment(row: Row, facts: list[FactRow], drops: list[Dropped], is_used: bool) -> SegmentRow:
    id, unit_id, start, text, labels, header, hole, tries, error = row
    causes: dict[Outcome, object] = {
        "facts": facts,
        "written_from": is_used,
        "hole": hole,
        "failed": error,
        "dropped": drops,
        "no_fact": tries,
        "unread": True,
    }
    outcome = next(outcome for outcome, cause in causes.items() if cause)
    place = id, unit_id, start, start + len(text)
    return SegmentRow(*place, text, labels, header, outcome, hole or error, facts, drops)


def _sections(units: list[Row]) -> Iterator[Section]:
    above: list[str] = []
    for id, _, path, *_, page in units:
        yield from (Section(heading, id, page) for heading in opened(above, path))
        above = path


def opened(above: list[str], path: list[str]) -> list[list[str]]:
    """The paths of the headings that stand between a unit and the one above it."""
    return [path[:depth] for depth in range(1, len(path) + 1) if path[:depth] != above[:depth]]
