"""What an ingest keeps track of: that it is under way, and which records it has seen."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from uuid import uuid4

from afcs_store.db.driver import TRANSIENT, Database, run

LEASE = 10
"""Seconds for which a killed ingest keeps draining workers waiting."""

_ALIVE = f"""
    INSERT INTO afcs.ingests VALUES (%(id)s, clock_timestamp() + interval '{LEASE} seconds')
    ON CONFLICT (id) DO UPDATE SET alive_until = excluded.alive_until
"""
_OVER = "DELETE FROM afcs.ingests WHERE id = %(id)s OR alive_until < clock_timestamp()"
_PAGE = """
    SELECT source_id, id FROM afcs.documents
    WHERE source = %(source)s AND source_id > %(after)s AND NOT removed
    ORDER BY source_id LIMIT 1000
"""


@contextmanager
def under_way(database: Database) -> Iterator[None]:
    """Keep `work --drain` from ending. A lease, since PgBouncer would lose an advisory lock."""
    id, is_over = uuid4(), threading.Event()

    def tell(sql: str) -> None:
        with suppress(*TRANSIENT), database.begin() as connection:
            run(connection, sql, id=id)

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


class Seen:
    """The records of one ingest, in a temporary file so that memory stays flat."""

    def __init__(self) -> None:
        self._file = sqlite3.connect("")
        self._file.execute(
            "CREATE TABLE seen (source, id, file, place, fingerprint, PRIMARY KEY (source, id))"
            " WITHOUT ROWID"
        )

    def note(
        self, source: str, id: str, file: str, place: str, fingerprint: bytes
    ) -> tuple[str, bytes] | None:
        """Note a record. If its file has had this id before, return that place and fingerprint."""
        earlier = "SELECT place, fingerprint FROM seen WHERE source = ? AND id = ? AND file = ?"
        found: tuple[str, bytes] | None = self._file.execute(earlier, (source, id, file)).fetchone()
        if not found:
            row = (source, id, file, place, fingerprint)
            self._file.execute("REPLACE INTO seen VALUES (?, ?, ?, ?, ?)", row)
        return found

    def absent(self, database: Database) -> Iterator[list[int]]:
        """In batches, the stored documents of the sources seen that were not seen themselves."""
        is_seen = "SELECT 1 FROM seen WHERE source = ? AND id = ?"
        for (source,) in self._file.execute("SELECT DISTINCT source FROM seen").fetchall():
            after = ""
            while True:
                with database.begin() as connection:
                    page = run(connection, _PAGE, source=source, after=after)
                if not page:
                    break
                yield [
                    id
                    for name, id in page
                    if not self._file.execute(is_seen, (source, name)).fetchone()
                ]
                after = page[-1][0]

    def close(self) -> None:
        self._file.close()
