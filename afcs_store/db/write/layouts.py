"""Brings documents' stored units and segments in line with their text, and logs each edit."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from afcs_store.db import tables
from afcs_store.db.core import ledgers
from afcs_store.db.driver import Connection, Row, copy, new_ids, run, update
from afcs_store.db.write.renames import Labelled, renames
from afcs_store.document.context import contexts
from afcs_store.document.tree import Segment, Unit
from afcs_store.hashing import digest

Key = tuple[int, bytes]
"""A document's id, and the hash of one of its segments."""


class Layout(NamedTuple):
    """What a document is to hold. A removed one holds no units."""

    document_id: int
    title: str
    units: Sequence[Unit] = ()
    revision_id: int | None = None
    old_title: str = ""
    old_revision_id: int | None = None
    is_new: bool = False
    """Whether this is the document's first arrival, which is not logged as an edit."""


class Position(NamedTuple):
    """The part of a segment's row that an edit can change. Retired, it has no unit."""

    unit_id: int | None
    start: int
    context: bytes
    hole: str | None
    header: list[str]
    row_index: int | None

    @property
    def live_context(self) -> bytes | None:
        return self.context if self.unit_id else None


class Shift(NamedTuple):
    """A segment that came, went or changed its context."""

    document_id: int
    segment_id: int
    old_context: bytes | None
    new_context: bytes | None


_POSITION = " ".join(Position._fields)
_UNIT = """
    id document_id hash char_start char_end section_type section_path caption lead_in header legend
"""
_EDIT = "id document_id old_title title old_revision_id revision_id renames"
_UNITS = """
    SELECT document_id, hash, char_start, char_end, id
    FROM afcs.units WHERE document_id = ANY(%(ids)s)
"""
_DELETE_UNITS = "DELETE FROM afcs.units WHERE id = ANY(%(ids)s)"
_SEGMENTS = """
    SELECT document_id, hash, id, unit_id, start, context, hole, header, row_index
    FROM afcs.segments WHERE document_id = ANY(%(ids)s)
"""


def write_layouts(connection: Connection, layouts: Sequence[Layout]) -> list[int]:
    """Write only what differs, and return the ids of the documents that this edited."""
    old = [layout for layout in layouts if not layout.is_new]
    old_units, _ = ledgers.layouts(connection, [layout.document_id for layout in old])
    unit_ids = _write_units(connection, {each.document_id: each.units for each in layouts})
    wanted = dict(each for layout in layouts for each in _positions(layout, unit_ids))
    shifts, moves = [], []
    for document_id, hash, id, *row in run(connection, _SEGMENTS, ids=[o.document_id for o in old]):
        was = Position(*row)
        _, now = wanted.pop((document_id, hash), (None, was._replace(unit_id=None)))
        if now != was:
            moves.append((*now, id))
        if now.live_context != was.live_context:
            shifts.append(Shift(document_id, id, was.live_context, now.live_context))
    update(connection, tables.segments, _POSITION, moves)
    shifts += _add(connection, wanted, layouts)
    return _log_edits(connection, old, old_units, shifts)


def _write_units(
    connection: Connection, units: Mapping[int, Sequence[Unit]]
) -> dict[tuple[int, int], int]:
    """Add, move and delete units. Returns each unit's id by its document and offset."""
    stored = {row[:2]: row[2:] for row in run(connection, _UNITS, ids=list(units))}
    wanted = {(id, hash): unit for id in units for hash, unit in _hashed(units[id])}
    added = [key for key in wanted if key not in stored]
    fresh = iter(new_ids(connection, tables.units, len(added)))
    ids, new_rows, moves = {}, [], []
    for (document_id, hash), unit in wanted.items():
        was = stored.pop((document_id, hash), None)
        id = ids[document_id, unit.start] = was[-1] if was else next(fresh)
        if not was:
            new_rows.append((id, document_id, hash, unit.start, unit.end, *_surroundings(unit)))
        elif was != (unit.start, unit.end, id):
            moves.append((unit.start, unit.end, id))
    copy(connection, tables.units, _UNIT, new_rows)
    update(connection, tables.units, "char_start char_end", moves)
    if gone := [id for *_, id in stored.values()]:
        run(connection, _DELETE_UNITS, ids=gone)
    return ids


def _hashed(units: Sequence[Unit]) -> Iterator[tuple[bytes, Unit]]:
    """Hash each unit by its surroundings and first segment. It keeps its row while those do."""
    seen: Counter[bytes] = Counter()
    for unit in units:
        hash = digest(_surroundings(unit), [segment.hash for segment in unit.segments[:1]])
        seen[hash] += 1
        yield digest(hash, seen[hash]), unit


def _surroundings(unit: Unit) -> Row:
    return (
        unit.section_type,
        unit.section_path,
        unit.caption,
        unit.lead_in,
        unit.header,
        unit.legend,
    )


def _positions(
    layout: Layout, unit_ids: dict[tuple[int, int], int]
) -> Iterator[tuple[Key, tuple[Segment, Position]]]:
    rows: Counter[int] = Counter()
    for unit, segment, context in contexts(layout.title, layout.units):
        unit_id, start = unit_ids[layout.document_id, unit.start], segment.start - unit.start
        row = rows[unit_id] if unit.section_type in ("table", "infobox") else None
        rows[unit_id] += 1
        position = Position(unit_id, start, context.hash, segment.hole, list(segment.header), row)
        yield (layout.document_id, segment.hash), (segment, position)


def _add(
    connection: Connection, added: dict[Key, tuple[Segment, Position]], layouts: Sequence[Layout]
) -> list[Shift]:
    revisions = {layout.document_id: layout.revision_id for layout in layouts}
    ids = new_ids(connection, tables.segments, len(added))
    rows, shifts = [], []
    for id, ((document_id, hash), (segment, position)) in zip(ids, added.items(), strict=True):
        content = (hash, segment.text, segment.labels)
        rows.append((id, document_id, revisions[document_id], *content, *position))
        shifts.append(Shift(document_id, id, None, position.context))
    names = f"id document_id revision_id hash text labels {_POSITION}"
    copy(connection, tables.segments, names, rows)
    return shifts


def _log_edits(
    connection: Connection,
    layouts: list[Layout],
    old_units: Mapping[int, list[Unit]],
    shifts: list[Shift],
) -> list[int]:
    touched = {shift.document_id for shift in shifts}
    edited = [layout for layout in layouts if layout.document_id in touched]
    fresh = new_ids(connection, tables.edits, len(edited))
    ids = {layout.document_id: id for layout, id in zip(edited, fresh, strict=True)}
    edits = [
        _edit(id, each, old_units[each.document_id]) for id, each in zip(fresh, edited, strict=True)
    ]
    copy(connection, tables.edits, _EDIT, edits)
    rows = [(ids[document_id], *rest) for document_id, *rest in shifts if document_id in ids]
    copy(connection, tables.edited_segments, "edit_id segment_id old_context new_context", rows)
    return list(ids)


def _edit(id: int, new: Layout, old_units: list[Unit]) -> Row:
    renamed = renames(Labelled(new.old_title, old_units), Labelled(new.title, new.units))
    titles, revisions = (new.old_title, new.title), (new.old_revision_id, new.revision_id)
    return id, new.document_id, *titles, *revisions, renamed
