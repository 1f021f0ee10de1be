"""Compare a store's schema revision with the code's, and migrate it."""

from pathlib import Path

import sqlalchemy as sa

from afcs_store import migrations
from afcs_store.db.driver import Connection, run, value
from afcs_store.errors import AfcsError

SCHEMA = "afcs"
FOLDER = Path(migrations.__file__).parent
MIGRATION_LOCK = int.from_bytes(b"afcs.ddl")

_LOCK = "SELECT pg_advisory_xact_lock(%(key)s)"
# Not to_regclass: its cache can miss a table that was made while this transaction waited.
_HAS_TABLE = "SELECT true FROM pg_tables WHERE schemaname = 'afcs' AND tablename = %(name)s"
_REVISION = "SELECT version_num FROM afcs.alembic_version"


def known() -> list[str]:
    """Every revision, oldest first. File names give them, because Alembic is slow to import."""
    return sorted(path.name[:4] for path in FOLDER.glob("versions/[0-9][0-9][0-9][0-9]_*.py"))


def latest() -> str:
    return known()[-1]


def require_latest(connection: Connection) -> None:
    """Set up an empty database. One that holds data is migrated only when the user asks."""
    revision = _stored(connection)
    if revision is None:
        migrate(connection)
    elif revision != latest():
        raise AfcsError(
            f"The store's schema is at revision {revision}, and this afcs needs {latest()}. "
            "Stop its workers and run `afcs db upgrade`."
        )
    elif is_half_done(connection):
        raise AfcsError("The store's upgrade is not finished. `afcs db upgrade` goes on with it.")


def is_half_done(connection: Connection) -> bool:
    """Whether the schema is migrated, and `db.derived.backfill` has rows left to fill in."""
    return bool(value(connection, _HAS_TABLE, name="backfill"))


def migrate(connection: Connection) -> str | None:
    """Apply what is missing, in the caller's transaction. Return the revision found."""
    from alembic import command
    from alembic.config import Config

    # Of two commands that race, the second waits here and then finds nothing to do.
    run(connection, _LOCK, key=MIGRATION_LOCK)
    revision = _stored(connection)
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(FOLDER).replace("%", "%%"))
    try:
        command.upgrade(config, "head")
        connection.exec_driver_sql((FOLDER / "comments.sql").read_text(encoding="utf-8"))
    except sa.exc.DBAPIError as error:
        raise AfcsError(
            f"Cannot migrate the store, which is left as it was: {error.orig}\n"
            "afcs needs a database of its own, where its role can create schemas and views."
        ) from error
    return revision


def run_script(revision_file: str) -> None:
    """Run the SQL file that lies beside a revision's module."""
    from alembic import op

    script = Path(revision_file).with_suffix(".sql").read_text(encoding="utf-8")
    op.get_bind().exec_driver_sql(script)


def _stored(connection: Connection) -> str | None:
    is_store = value(connection, _HAS_TABLE, name="alembic_version")
    revision: str | None = value(connection, _REVISION) if is_store else None
    if revision is not None and revision not in known():
        raise AfcsError(
            f"The store's schema is at revision {revision}, which is newer than this afcs "
            f"({latest()}). Upgrade the afcs-store package."
        )
    return revision
