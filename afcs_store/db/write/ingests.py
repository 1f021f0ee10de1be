"""What an ingest keeps track of: that it is under way, and which records it has seen."""

import pickle
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from typing import NamedTuple
from uuid import UUID

from afcs_store.db.driver import TRANSIENT, Database, run
from afcs_store.sources.record import Record

LEASE = 10
"""Seconds for which a killed ingest keeps draining workers waiting."""

_ALIVE = """
    INSERT INTO afcs.ingests VALUES (%(id)s, clock_timestamp() + %(lease)s * interval '1 second')
    ON CONFLICT (id) DO UPDATE SET alive_until = excluded.alive_until
"""
_OVER = "DELETE FROM afcs.ingests WHERE id = %(id)s OR alive_until < clock_timestamp()"
_MEMBERS = """
    SELECT source_id, id, revised_at, first_ingest, file FROM afcs.documents
    WHERE source = %(source)s AND source_id > %(after)s AND NOT removed
    ORDER BY source_id LIMIT 1000
"""
_SEEN = """
    CREATE TABLE seen (source, id, place, revision, fingerprint, PRIMARY KEY (source, id))
    WITHOUT ROWID;
    CREATE TABLE aside (record)
"""
_LAST_SEEN = "SELECT place, revision, fingerprint FROM seen WHERE source = ? AND id = ?"


class Member(NamedTuple):
    """A current document of one source."""

    source_id: str
    id: int
    revised_at: datetime | None
    first_ingest: UUID
    file: str | None


class Sighting(NamedTuple):
    """Where a record was, and what it held."""

    place: str
    revision: str
    fingerprint: bytes


@contextmanager
def under_way(database: Database, id: UUID) -> Iterator[None]:
    """Keep `work --drain` from ending. A lease, since PgBouncer would lose an advisory lock."""
    is_over = threading.Event()

    def tell(sql: str) -> None:
        with suppress(*TRANSIENT), database.begin() as connection:
            run(connection, sql, id=id, lease=LEASE)

    def renew() -> None:
        while not is_over.wait(LEASE / 4):
            tell(_ALIVE)

    tell(_ALIVE)
    heartbeat = threading.Thread(target=renew, daemon=True)
    heartbeat.start()
    try:
        yield
    finally:
        is_over.set()
        heartbeat.join()
        tell(_OVER)


def members(database: Database, source: str) -> Iterator[Member]:
    """A source's documents, read in short transactions so that the caller can write in between."""
    after = ""
    while True:
        with database.begin() as connection:
            page = run(connection, _MEMBERS, source=source, after=after)
        if not page:
            return
        yield from map(Member._make, page)
        after = page[-1][0]


class Seen:
    """The records of one ingest, in a temporary file so that memory stays flat."""

    def __init__(self) -> None:
        self._file = sqlite3.connect("")
        self._file.executescript(_SEEN)

    def last(self, source: str, id: str) -> Sighting | None:
        row = self._file.execute(_LAST_SEEN, (source, id)).fetchone()
        return Sighting(*row) if row else None

    def note(self, source: str, id: str, sighting: Sighting) -> None:
        self._file.execute("REPLACE INTO seen VALUES (?, ?, ?, ?, ?)", (source, id, *sighting))

    def put_aside(self, record: Record) -> None:
        self._file.execute("INSERT INTO aside VALUES (?)", (pickle.dumps(record),))

    def aside(self) -> Iterator[Record]:
        return (pickle.loads(record) for (record,) in self._file.execute("SELECT * FROM aside"))

    def close(self) -> None:
        self._file.close()
