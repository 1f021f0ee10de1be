"""Brings a document's stored units and segments in line with its text, and logs the edit."""

from collections import Counter
from collections.abc import Iterator, Sequence
from json import dumps
from typing import NamedTuple

from afcs_store.db import tables
from afcs_store.db.driver import Connection, Row, arrays, copy, new_ids, run
from afcs_store.document.context import contexts
from afcs_store.document.tree import Unit
from afcs_store.hashing import digest


class Layout(NamedTuple):
    document_id: int
    title: str
    units: Sequence[Unit]
    is_new: bool
    revisions: tuple[int | None, int | None]
    """Before and after."""


class Position(NamedTuple):
    """The part of a segment's row that an edit can change. Retired, it has no unit."""

    unit_id: int | None
    start: int
    context: bytes
    hole: str | None
    header: str
    """As JSON, because `unnest` takes no array of arrays."""

    @property
    def live_context(self) -> bytes | None:
        return self.context if self.unit_id else None


Key = tuple[int, bytes]
"""A document's id, and the hash of one of its units or segments."""

_UNITS = """
    SELECT document_id, hash, id, char_start, char_end FROM afcs.units WHERE document_id = ANY(%(ids)s)
"""
_SEGMENTS = """
    SELECT document_id, hash, id, unit_id, start, context, hole, header
    FROM afcs.segments WHERE document_id = ANY(%(ids)s)
"""
_MOVE_UNITS = """
    UPDATE afcs.units u SET char_start = new.start, char_end = new.stop
    FROM unnest(%(ids)s::bigint[], %(starts)s::int[], %(ends)s::int[]) new (id, start, stop)
    WHERE u.id = new.id
"""
_MOVE_SEGMENTS = """
    UPDATE afcs.segments s
    SET unit_id = new.unit_id, start = new.start, context = new.context, hole = new.hole,
        header = ARRAY(SELECT jsonb_array_elements_text(new.header::jsonb))
    FROM unnest(%(ids)s::bigint[], %(units)s::bigint[], %(starts)s::int[], %(contexts)b::bytea[],
                %(holes)s::text[], %(headers)s::text[]) new (id, unit_id, start, context, hole, header)
    WHERE s.id = new.id
"""


def write_layouts(connection: Connection, layouts: list[Layout]) -> set[int]:
    """Returns the ids of the documents in which a segment came, went or changed its context."""
    unit_ids = _write_units(connection, layouts)
    rows = run(connection, _SEGMENTS, ids=[each.document_id for each in layouts if not each.is_new])
    stored = {row[:2]: (row[2], Position(*row[3:7], dumps(row[7]))) for row in rows}
    wanted = {
        (layout.document_id, segment.hash): (
            segment,
            Position(
                unit_ids[layout.document_id, unit.start],
                segment.start - unit.start,
                context.hash,
                segment.hole,
                dumps(segment.header),
            ),
        )
        for layout in layouts
        for unit, segment, context in contexts(layout.title, layout.units)
    }
    added = [key for key in wanted if key not in stored]
    ids = dict(zip(added, new_ids(connection, tables.segments, len(added)), strict=True))
    new_rows = [
        (ids[key], *key, *position[:4], segment.text, list(segment.labels), list(segment.header))
        for key in added
        for segment, position in [wanted[key]]
    ]
    columns = "id document_id hash unit_id start context hole text labels header"
    copy(connection, tables.segments, columns, new_rows)

    edits = [(key[0], ids[key], None, wanted[key][1].context) for key in added]
    moves = []
    for key, (id, was) in stored.items():
        now = wanted[key][1] if key in wanted else was._replace(unit_id=None)
        if now != was:
            moves.append((id, *now))
        if now.live_context != was.live_context:
            edits.append((key[0], id, was.live_context, now.live_context))
    if moves:
        run(connection, _MOVE_SEGMENTS, **arrays("ids units starts contexts holes headers", moves))
    return _log_edits(connection, layouts, edits)


def _write_units(connection: Connection, layouts: list[Layout]) -> dict[tuple[int, int], int]:
    """Returns each unit's id by its document and offset."""
    rows = run(connection, _UNITS, ids=[each.document_id for each in layouts if not each.is_new])
    stored = {row[:2]: row[2:] for row in rows}
    wanted = {key: unit for layout in layouts for key, unit in _keyed(layout)}
    added = [key for key in wanted if key not in stored]
    ids = dict(zip(added, new_ids(connection, tables.units, len(added)), strict=True))
    new_rows = [(ids[key], *key, *_unit_row(wanted[key])) for key in added]
    columns = (
        "id document_id hash char_start char_end section_type section_path caption lead_in header"
    )
    copy(connection, tables.units, columns, new_rows)

    if gone := [id for key, (id, *_) in stored.items() if key not in wanted]:
        run(connection, "DELETE FROM afcs.units WHERE id = ANY(%(ids)s)", ids=gone)
    kept = {
        key: (stored[key][0], unit.start, unit.end) for key, unit in wanted.items() if key in stored
    }
    if moves := [row for key, row in kept.items() if row != stored[key]]:
        run(connection, _MOVE_UNITS, **arrays("ids starts ends", moves))
    ids |= {key: row[0] for key, row in kept.items()}
    return {(key[0], unit.start): ids[key] for key, unit in wanted.items()}


def _keyed(layout: Layout) -> Iterator[tuple[Key, Unit]]:
    """A unit keeps its row while its surroundings and its first segment stay the same."""
    seen: Counter[bytes] = Counter()
    for unit in layout.units:
        hash = digest(_unit_row(unit)[2:], [segment.hash for segment in unit.segments[:1]])
        seen[hash] += 1
        yield (layout.document_id, digest(hash, seen[hash])), unit


def _unit_row(unit: Unit) -> Row:
    path, header = list(unit.section_path), list(unit.header)
    return unit.start, unit.end, unit.section_type, path, unit.caption, unit.lead_in, header


def _log_edits(connection: Connection, layouts: list[Layout], changes: Sequence[Row]) -> set[int]:
    """A document's first arrival is no edit."""
    touched = {row[0] for row in changes}
    edited = [each for each in layouts if each.document_id in touched and not each.is_new]
    fresh = new_ids(connection, tables.edits, len(edited))
    ids = {each.document_id: id for each, id in zip(edited, fresh, strict=True)}
    edits = [(ids[each.document_id], each.document_id, *each.revisions) for each in edited]
    copy(connection, tables.edits, "id document_id old_revision_id revision_id", edits)
    rows = [(ids[document_id], *rest) for document_id, *rest in changes if document_id in ids]
    copy(connection, tables.edited_segments, "edit_id segment_id old_context new_context", rows)
    return set(ids)
