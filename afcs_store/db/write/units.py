"""Brings documents' stored units in line with their text. A unit that is gone is deleted."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from afcs_store.db import tables
from afcs_store.db.driver import Connection, Row, copy, new_ids, run, update
from afcs_store.document.tree import Unit
from afcs_store.hashing import digest

_STORED = """
    SELECT document_id, hash, char_start, char_end, id
    FROM afcs.units WHERE document_id = ANY(%(ids)s)
"""
_COLUMNS = (
    "id document_id hash char_start char_end section_type section_path caption lead_in header"
)


def write_units(
    connection: Connection, units: Mapping[int, Sequence[Unit]]
) -> dict[tuple[int, int], int]:
    """Takes the units by document id. Returns each unit's id by its document and offset."""
    stored = {row[:2]: row[2:] for row in run(connection, _STORED, ids=list(units))}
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
    copy(connection, tables.units, _COLUMNS, new_rows)
    update(connection, tables.units, "char_start char_end", moves)
    if gone := [id for *_, id in stored.values()]:
        run(connection, "DELETE FROM afcs.units WHERE id = ANY(%(ids)s)", ids=gone)
    return ids


def _hashed(units: Sequence[Unit]) -> Iterator[tuple[bytes, Unit]]:
    """A unit keeps its row while its surroundings and its first segment stay the same."""
    seen: Counter[bytes] = Counter()
    for unit in units:
        hash = digest(_surroundings(unit), [segment.hash for segment in unit.segments[:1]])
        seen[hash] += 1
        yield digest(hash, seen[hash]), unit


def _surroundings(unit: Unit) -> Row:
    return unit.section_type, unit.section_path, unit.caption, unit.lead_in, unit.header
