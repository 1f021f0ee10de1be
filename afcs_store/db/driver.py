"""Runs named SQL statements and COPY on the driver's own cursor."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, cast

import psycopg
import sqlalchemy as sa

Connection = sa.Connection
Database = sa.Engine
Row = tuple[Any, ...]

TRANSIENT = (psycopg.OperationalError, sa.exc.OperationalError)
"""A lost connection, a restart or a deadlock: the same transaction can be tried again."""
_REFUSED_VALUE = (psycopg.DataError, psycopg.IntegrityError, psycopg.errors.ProgramLimitExceeded)
_NEW_IDS = "SELECT nextval(%(sequence)s::regclass) FROM generate_series(1, %(count)s)"


def is_database_fault(error: Exception) -> bool:
    """Whether any other record would meet the same error, such as an outage or a missing right."""
    cause = getattr(error, "orig", error)
    return isinstance(cause, psycopg.Error) and not isinstance(cause, _REFUSED_VALUE)


def is_transient(error: Exception) -> bool:
    """Whether to try again. A value that is too large has the same error class, but is not."""
    return isinstance(error, TRANSIENT) and is_database_fault(error)


def first_line(error: Exception) -> str:
    """The driver's own message, without the statement and the parameters."""
    return str(getattr(error, "orig", error)).partition("\n")[0]


@contextmanager
def snapshot(database: Database) -> Iterator[Connection]:
    """A read-only transaction, whose reads agree with each other while workers write."""
    with database.connect() as connection:
        connection.execution_options(isolation_level="REPEATABLE READ", postgresql_readonly=True)
        with connection.begin():
            yield connection


def run(connection: Connection, sql: str, **parameters: object) -> list[Row]:
    """Run a statement with `%(name)s` parameters, and return its rows if it has any."""
    with _cursor(connection) as cursor:
        cursor.execute(sql, parameters)
        return cursor.fetchall() if cursor.description else []


def column(connection: Connection, sql: str, **parameters: object) -> list[Any]:
    return [row[0] for row in run(connection, sql, **parameters)]


def value(connection: Connection, sql: str, **parameters: object) -> Any:
    """The first column of the first row, or `None` if there is no row."""
    return next(iter(column(connection, sql, **parameters)), None)


def copy(connection: Connection, table: sa.Table, columns: str, rows: Sequence[Row]) -> None:
    """Insert rows whose values are in the order of the names in `columns`."""
    if not rows:
        return
    names = columns.replace(",", " ").split()
    types = [_copied_type(connection, table.c[name]) for name in names]
    quoted = ", ".join(f'"{name}"' for name in names)
    statement = f"COPY {table.fullname} ({quoted}) FROM STDIN (FORMAT binary)"
    with _cursor(connection) as cursor, cursor.copy(statement) as stream:
        stream.set_types(types)
        has_arrays = any(name.endswith("[]") for name in types)
        for row in map(_for_driver, rows) if has_arrays else rows:
            stream.write_row(row)


def update(connection: Connection, table: sa.Table, columns: str, rows: Sequence[Row]) -> None:
    """Set `columns` in the rows that have these ids. Each of `rows` ends with its id."""
    if not rows:
        return
    assignments = ", ".join(f'"{name}" = %s' for name in columns.split())
    statement = f"UPDATE {table.fullname} SET {assignments} WHERE id = %s"
    with _cursor(connection) as cursor:
        cursor.executemany(statement, map(_for_driver, rows))


def new_ids(connection: Connection, table: sa.Table, count: int) -> list[int]:
    """Ids for rows that others must refer to before COPY has written them."""
    sequence = f"{table.fullname}_id_seq"
    return column(connection, _NEW_IDS, sequence=sequence, count=count) if count else []


def arrays(names: str, rows: Iterable[Row]) -> dict[str, list[Any]]:
    """Rows as one list a column, to be passed to `unnest`."""
    columns: dict[str, list[Any]] = {name: [] for name in names.split()}
    for row in rows:
        for values, cell in zip(columns.values(), row, strict=True):
            values.append(cell)
    return columns


def _copied_type(connection: Connection, target: sa.Column[Any]) -> str:
    return str(target.info.get("copied_as") or target.type.compile(connection.dialect).lower())


def _for_driver(row: Row) -> list[Any]:
    """Turn tuples into lists, since the driver takes only a list for an array."""
    return [list(cell) if type(cell) is tuple else cell for cell in row]


def _cursor(connection: Connection) -> psycopg.Cursor[Row]:
    driver = cast(psycopg.Connection[Row], connection.connection.driver_connection)
    return driver.cursor(binary=True)
