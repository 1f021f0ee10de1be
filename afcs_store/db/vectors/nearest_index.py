"""The HNSW index on the facts' vectors, which is built only when asked for."""

import logging
from typing import cast

import psycopg

from afcs_store.db.driver import Connection, Database, column, run
from afcs_store.db.vectors import embeddings
from afcs_store.errors import UsageError

_IS_VALID = """
    SELECT indisvalid FROM pg_index JOIN pg_class c ON c.oid = indexrelid
    WHERE relname = 'embeddings_nearest' AND relnamespace = 'afcs'::regnamespace
"""
_BUILD = (
    # A build that was interrupted leaves an invalid index behind.
    "DROP INDEX CONCURRENTLY IF EXISTS afcs.embeddings_nearest",
    """
    CREATE INDEX CONCURRENTLY embeddings_nearest ON afcs.embeddings
    USING hnsw (embedding halfvec_ip_ops)
    """,
    "ANALYZE afcs.embeddings",
)

log = logging.getLogger(__name__)


def exists(connection: Connection) -> bool:
    return any(column(connection, _IS_VALID))


def build(database: Database, memory: str | None) -> bool:
    """Build the index while workers go on. False if it was there already."""
    with database.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
        if not embeddings.pinned(connection):
            raise UsageError("There are no vectors to index. Run `afcs work --stage embed` first.")
        if exists(connection):
            return False
        try:
            cast(psycopg.Connection, connection.connection.driver_connection).add_notice_handler(
                _warn_of_little_memory
            )
            if memory:
                _set_memory(connection, memory)
            for sql in _BUILD:
                run(connection, sql)
        finally:
            connection.invalidate()  # or the pool would hand the setting on
    return True


def _set_memory(connection: Connection, memory: str) -> None:
    try:
        run(connection, "SELECT set_config('maintenance_work_mem', %(size)s, false)", size=memory)
    except psycopg.DataError:
        raise UsageError(f"{memory!r} is no amount of memory. Write it as 512MB or 8GB.") from None


def _warn_of_little_memory(notice: psycopg.errors.Diagnostic) -> None:
    if "maintenance_work_mem" in (message := notice.message_primary or ""):
        log.warning("The %s, so the rest will be slow. A larger --memory avoids that.", message)
