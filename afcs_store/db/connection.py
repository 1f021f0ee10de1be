"""Open the store's database, embedded or outside, and check that it can be used."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import cast

import psycopg
import sqlalchemy as sa
from psycopg.conninfo import conninfo_to_dict

from afcs_store.db import migrate
from afcs_store.db.driver import run
from afcs_store.db.server import embedded, listening
from afcs_store.errors import AfcsError, UsageError
from afcs_store.settings import Settings

OLDEST_SERVER = 15
DEFAULTS: dict[str, object] = {
    "application_name": "afcs",
    "connect_timeout": 10,
    # A server whose machine vanishes is noticed within a minute, not after two hours.
    "keepalives_idle": 20,
    "keepalives_interval": 5,
    "keepalives_count": 4,
    "tcp_user_timeout": 60_000,
}

_SERVER = """
    SELECT current_setting('server_version_num')::int / 10000, current_setting('server_encoding'),
           current_database()
"""

Parameters = tuple[tuple[str, object], ...]
"""What libpq connects with, by name."""


def database_url(settings: Settings) -> str:
    """The URL of the store. Starts the embedded server where that is the one in use."""
    return settings.database_url or embedded.start(Path(settings.home).expanduser())


def shared_url(settings: Settings) -> str:
    """Like `database_url`, but the URL for other hosts where the embedded server listens."""
    url = database_url(settings)
    return settings.database_url or embedded.network_url(Path(settings.home).expanduser()) or url


def listen(settings: Settings, address: str, port: int) -> str:
    """Serve the embedded store to other hosts, and return the host and port that they use."""
    listening.check(address, port)
    open_database(settings).dispose()  # their role may not make the schema
    return embedded.listen(Path(settings.home).expanduser(), address, port)


def open_database(settings: Settings) -> sa.Engine:
    """Connect to a store whose schema matches this code. An empty database becomes one."""
    engine = create_engine(database_url(settings))
    try:
        with _checked_transaction(engine) as connection:
            migrate.require_latest(connection)
    except BaseException:
        engine.dispose()
        raise
    return engine


def upgrade(
    settings: Settings, progress: Callable[[int, int], None] | None = None
) -> tuple[str | None, str]:
    """Migrate the store, and return its revisions before and after."""
    from afcs_store.db.derived import backfill

    engine = create_engine(database_url(settings))
    try:
        with _checked_transaction(engine) as connection:
            before = migrate.migrate(connection)
        backfill.finish(engine, progress)
        return before, migrate.latest()
    finally:
        engine.dispose()


def create_engine(url: str) -> sa.Engine:
    return engine_with(tuple(_parse(url).items()))


def parameters_of(engine: sa.Engine) -> Parameters:
    """The parameters with which another process reaches the same database."""
    with engine.connect() as connection:
        info = cast(psycopg.Connection, connection.connection.driver_connection).info
        return (*info.get_parameters().items(), ("password", info.password))


def engine_with(parameters: Parameters) -> sa.Engine:
    """An engine that keeps no state in a session, so that PgBouncer can sit in between."""
    required = {"client_encoding": "UTF8", "prepare_threshold": None}
    return sa.create_engine(
        "postgresql+psycopg://",
        connect_args=DEFAULTS | dict(parameters) | required,
        isolation_level="READ COMMITTED",  # what the locking relies on, whatever the default
        pool_size=4,
        pool_pre_ping=True,
    )


def _parse(url: str) -> dict[str, object]:
    """Read the URL as psql would. libpq's errors are replaced, since they quote the password."""
    malformed = UsageError(
        "AFCS_DATABASE_URL is not of the form postgresql://user:password@host:port/database. "
        "Correct it, and percent-encode any @, / or % in the password."
    )
    if not url.startswith(("postgresql://", "postgres://")):
        raise malformed
    try:
        parts = conninfo_to_dict(url)
    except (psycopg.Error, UnicodeError):
        raise malformed from None
    if _has_spilled(dict(parts)):
        raise malformed
    return dict(parts)


def _has_spilled(parts: dict[str, object]) -> bool:
    """Whether the password has slipped into a part that messages show, as after an unescaped @."""
    shown = [str(value) for name, value in parts.items() if not name.endswith("password")]
    place = f"{parts.get('host')} {parts.get('dbname')}"
    has_port = re.fullmatch(r"[\d,]*", str(parts.get("port", "")))
    return "@" in place or not has_port or any("password=" in value.lower() for value in shown)


@contextmanager
def _checked_transaction(engine: sa.Engine) -> Iterator[sa.Connection]:
    try:
        connection = engine.connect()
    except sa.exc.DBAPIError as error:
        raise AfcsError(
            f"Cannot connect to the database: {str(error.orig).splitlines()[0]}. "
            "Check AFCS_DATABASE_URL, and that the server is running."
        ) from None
    with connection, connection.begin():
        [(version, encoding, name)] = run(connection, _SERVER)
        if version < OLDEST_SERVER:
            raise AfcsError(
                f"The server of the database {name} runs PostgreSQL {version}. "
                f"Set AFCS_DATABASE_URL to one that runs {OLDEST_SERVER} or later."
            )
        if encoding != "UTF8":
            raise AfcsError(
                f"The database {name} is encoded in {encoding}, and afcs needs UTF-8. "
                "Make one with `createdb --encoding=UTF8 --template=template0`."
            )
        yield connection
