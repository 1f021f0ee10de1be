"""Run a user's SQL so that it cannot write, even where the role is a superuser.

Three guards need no role or privilege of their own:

1. The transaction is read-only and is always rolled back.
2. The SQL becomes the body of a cursor, which Postgres limits to one query that modifies nothing.
   So it cannot commit, leave read-only mode or `COPY`.
3. What remains is functions. Those that act outside the transaction (`lo_export`) or run SQL from
   a string (`query_to_xml`) are all volatile, and SQL that names a volatile function is refused.
"""

import re
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, Self, cast

import psycopg
import sqlalchemy as sa
from psycopg.abc import Buffer
from psycopg.types.datetime import DateLoader

from afcs_store.db.driver import Row
from afcs_store.errors import AfcsError, UsageError

if TYPE_CHECKING:
    import pyarrow as pa

BATCH_ROWS = 2000
ARROW_ROWS = 10_000
# Block comments are left out: they nest, so a pattern could take part of one for the keyword.
REPORT = re.compile(r"(?:\s|--[^\r\n]*)*+(?:EXPLAIN|SHOW)\b", re.IGNORECASE)
ADVICE = "afcs runs one read-only query at a time; for anything else use psql with `afcs db url`."
VIEWS = "List the views with: SELECT viewname FROM pg_views WHERE schemaname = 'public'"

# Volatile only because they answer differently each time.
HARMLESS = [
    "array_sample",
    "array_shuffle",
    "clock_timestamp",
    "gen_random_uuid",
    "pg_database_size",
    "pg_indexes_size",
    "pg_relation_size",
    "pg_table_size",
    "pg_total_relation_size",
    "random",
    "random_normal",
]

# Functions that take `internal` or return a trigger cannot be called from SQL.
VOLATILE_NAMES = """
    SELECT DISTINCT proname FROM pg_catalog.pg_proc
    WHERE provolatile = 'v' AND prokind = 'f' AND proname <> ALL(%s)
      AND 'internal'::regtype <> ALL(proargtypes) AND prorettype <> 'trigger'::regtype
"""


class _DateLoader(DateLoader):
    """Gives a date that Python cannot hold as Postgres writes it: `0044-03-15 BC`."""

    def load(self, data: Buffer) -> Any:
        try:
            return super().load(data)
        except psycopg.DataError:
            return str(data, "ascii")


class Rows:
    """A query's result, to be read once. It holds a connection until it is read or closed."""

    def __init__(self, stream: Generator[Row, None, None]) -> None:
        self._stream = stream
        header: Sequence[psycopg.Column] = next(stream)
        self.columns = [column.name for column in header]
        self._types = [column.type_code for column in header]

    def __iter__(self) -> Iterator[Row]:
        return self._stream

    def arrow(self) -> "pa.Table":
        """The rows that are left, as one table. `.to_pandas()` makes a data frame of it."""
        with self:
            return self.batches().read_all()

    def batches(self, size: int = ARROW_ROWS) -> "pa.RecordBatchReader":
        """The rows that are left, so many at a time, for a result too large for memory."""
        from afcs_store.db.read.arrow import batches

        if size < 1:
            raise UsageError(f"A batch cannot have {size} rows. Give a size of 1 or more.")
        return batches(self.columns, self._types, self._stream, size)

    def close(self) -> None:
        self._stream.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def query(engine: sa.Engine, sql: str, parameters: Mapping[str, object] | None = None) -> Rows:
    """Run one query, `EXPLAIN` or `SHOW`. Only a `:name` that is in `parameters` is replaced."""
    parameters = parameters or {}
    return stream(engine, _for_driver(sql, parameters), **parameters)


def stream(engine: sa.Engine, sql: str, /, **parameters: object) -> Rows:
    """Like `driver.run`, for a statement whose rows go to the user or that holds the user's SQL."""
    return Rows(_header_and_rows(engine, sql, parameters))


def condition(where: str | None) -> str:
    """Wrap a user's condition in parentheses. The line break ends a trailing comment."""
    return "true" if where is None else f"({where.strip().rstrip(';')}\n)"


def matching_ids(engine: sa.Engine, view: str, where: str) -> list[int]:
    """The ids, in order, of the rows of a public view that meet a user's condition."""
    name = engine.dialect.identifier_preparer.quote(view)
    sql = f"SELECT id FROM public.{name} WHERE {condition(where)} ORDER BY id"
    return [row[0] for row in query(engine, sql)]


@contextmanager
def read_only(engine: sa.Engine) -> Iterator[sa.Connection]:
    """A connection for queries that hold a user's SQL. Results stream, from one snapshot."""
    with _explaining(), engine.connect() as connection:
        connection.execution_options(postgresql_readonly=True, isolation_level="REPEATABLE READ")
        # A role named like the private schema would otherwise see its tables and not the views.
        connection.exec_driver_sql("SET LOCAL search_path = public")
        connection.exec_driver_sql("SET LOCAL cursor_tuple_fraction = 1")
        _driver(connection).adapters.register_loader("date", _DateLoader)
        volatile = _volatile_functions(connection)

        @sa.event.listens_for(connection, "before_cursor_execute")
        def check(_connection: object, _cursor: object, sql: str, *_: object) -> None:
            _check_text(sql, volatile)

        yield connection.execution_options(stream_results=True, max_row_buffer=BATCH_ROWS)


def _header_and_rows(
    engine: sa.Engine, sql: str, parameters: dict[str, object]
) -> Generator[Row, None, None]:
    run = _report if REPORT.match(sql) else _select
    with read_only(engine) as connection:
        yield from run(connection, sql, parameters)


def _select(connection: sa.Connection, sql: str, values: dict[str, object]) -> Iterator[Row]:
    with connection.exec_driver_sql(sql, values) as result:
        yield tuple(result.cursor.description or ())
        yield from map(tuple, result)


def _report(connection: sa.Connection, sql: str, values: dict[str, object]) -> Iterator[Row]:
    """Run EXPLAIN or SHOW, which no cursor takes. The pipeline limits it to one statement."""
    driver = _driver(connection)
    _check_text(sql, _volatile_functions(connection))
    with driver.pipeline():
        cursor = driver.execute(sql, values)
    yield tuple(cursor.description or ())
    yield from cursor


def _driver(connection: sa.Connection) -> psycopg.Connection:
    return cast(psycopg.Connection, connection.connection.driver_connection)


def _for_driver(sql: str, parameters: Mapping[str, object]) -> str:
    def placeholder(found: re.Match[str]) -> str:
        return f"%({found[1]})s" if found[1] in parameters else found[0]

    return re.sub(r"(?<![:\w]):(\w+)", placeholder, sql.replace("%", "%%"))


def _volatile_functions(connection: sa.Connection) -> Sequence[str]:
    return connection.exec_driver_sql(VOLATILE_NAMES, (HARMLESS,)).scalars().all()


def _check_text(sql: str, names: Sequence[str]) -> None:
    """Refuse SQL that names a volatile function, even in a literal or a comment."""
    text = sql.lower()
    if re.search("[\0\ud800-\udfff]", text):  # the driver would cut the query short, or crash
        raise UsageError("The query holds a NUL or bytes that are not UTF-8. Remove them.")
    if 'u&"' in text:
        raise UsageError('The query has a U&"..." name, which cannot be checked. Spell it out.')
    for name in names:
        word = name.lower()
        if word in text and re.search(rf"(?<![a-z_]){re.escape(word)}(?![a-z_0-9])", text):
            raise UsageError(
                f"The query names {name}, a volatile function, which may write. {ADVICE}"
            )


@contextmanager
def _explaining() -> Iterator[None]:
    try:
        yield
    except (sa.exc.DBAPIError, psycopg.Error) as error:
        cause = cast(psycopg.Error, getattr(error, "orig", error))
        message = cause.diag.message_primary or str(cause)
        if isinstance(cause, psycopg.OperationalError):
            raise AfcsError(f"The query did not finish: {message}. Try it again.") from error
        is_misnamed = isinstance(cause, psycopg.errors.UndefinedTable)
        advice = cause.diag.message_hint or (VIEWS if is_misnamed else ADVICE)
        raise UsageError(f"Bad query: {message}. {advice}") from error
