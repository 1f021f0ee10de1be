"""Follows files that a user has moved. A file's path is its document's id."""

from collections import defaultdict
from collections.abc import Sequence
from os.path import exists
from pathlib import PurePath

from afcs_store.db.core.reconcile import lock
from afcs_store.db.driver import Connection, column, run, value
from afcs_store.db.write import documents
from afcs_store.db.write.documents import Incoming, Stored

CANDIDATES = 8
"""The most former paths that one record is compared with."""

_FILES = """
    SELECT DISTINCT file FROM afcs.documents
    WHERE source = %(source)s AND starts_with(file, '/') AND starts_with(source_id, file)
"""
_SHARED_SEGMENTS = """
    SELECT count(*) FROM afcs.segments WHERE document_id = %(id)s AND hash = ANY(%(hashes)s)
"""
_MOVE = """
    UPDATE afcs.documents SET source_id = %(source_id)s, file = %(file)s
    WHERE id = %(id)s AND source_id = %(was)s AND NOT EXISTS (
        SELECT FROM afcs.documents WHERE source = %(source)s AND source_id = %(source_id)s
    )
    RETURNING id
"""


class Vanished:
    """The files of a source's documents that are no longer on this machine's disk."""

    def __init__(self, connection: Connection, source: str) -> None:
        self._by_ending: dict[tuple[str, ...], list[str]] = defaultdict(list)
        for file in column(connection, _FILES, source=source):
            if not exists(file):  # noqa: PTH110 - unlike pathlib, it never raises
                for ending in _endings(file):
                    self._by_ending[ending].append(file)

    def like(self, file: str) -> list[str]:
        """Those whose paths end most like this one, and at least in its name."""
        found = (self._by_ending.get(ending) for ending in _endings(file))
        return next(filter(None, found), [])[:CANDIDATES]


def origin(connection: Connection, incoming: Incoming, former_ids: Sequence[str]) -> Stored | None:
    """The document under one of these ids that shares at least half of the new one's segments."""
    new = incoming.document
    hashes = [segment.hash for unit in new.units for segment in unit.segments]
    found = documents.find(connection, ((new.source, id) for id in former_ids)).values()
    shared = [value(connection, _SHARED_SEGMENTS, id=each.id, hashes=hashes) for each in found]
    count, best = max(zip(shared, found, strict=True), key=lambda x: x[0], default=(0, None))
    return best if 2 * count >= len(hashes) else None


def follow(connection: Connection, moves: Sequence[tuple[Stored, Incoming]]) -> None:
    """Give documents the ids of their files' new places."""
    lock(connection, [old.id for old, _ in moves])
    for old, new in moves:
        place = {"source": old.source, "source_id": new.document.source_id, "file": new.file}
        run(connection, _MOVE, id=old.id, was=old.source_id, **place)


def _endings(file: str) -> list[tuple[str, ...]]:
    """From the whole path down to the name alone."""
    parts = PurePath(file).parts
    return [parts[start:] for start in range(len(parts))]
