"""A user's SQL reads anything and writes nothing."""

import contextlib
import tracemalloc
from collections.abc import Iterator
from pathlib import Path

import psycopg
import pytest
import sqlalchemy as sa

from afcs_store.db.connection import create_engine
from afcs_store.db.read.reading import matching_ids, query, read_only
from afcs_store.errors import UsageError

NOTES = [(1, "100% wool"), (2, "ratio :name"), (3, "plain")]


@pytest.fixture
def engine(database_url: str) -> Iterator[sa.Engine]:
    with psycopg.connect(database_url) as connection:
        connection.execute("CREATE TABLE notes (id serial, note text)")
        connection.cursor().executemany("INSERT INTO notes VALUES (%s, %s)", NOTES)
    engine = create_engine(database_url)
    yield engine
    engine.dispose()


def test_rows_have_columns_even_when_there_are_none(engine: sa.Engine) -> None:
    rows = query(engine, "SELECT subject, value FROM facts")
    assert (rows.columns, list(rows)) == (["subject", "value"], [])


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("TABLE notes", NOTES),
        ("SELECT id FROM notes WHERE note LIKE '100%' OR note LIKE '%:name'", [(1,), (2,)]),
        ("SELECT '%s %% %(a)s :b $1;', 7 % 4, '5'::int", [("%s %% %(a)s :b $1;", 3, 5)]),
        ("SELECT 1;", [(1,)]),
        ("/* a */ SELECT 1; -- b", [(1,)]),
        ("WITH n AS (SELECT 'é') SELECT * FROM n -- c", [("é",)]),
        ("SELECT 'solar system' FROM notes ORDER BY random() LIMIT 1", [("solar system",)]),
        ("SHOW transaction_read_only;", [("on",)]),
        ("-- why\nexplain (costs off) SELECT 5 % 2; -- d", [("Result",)]),
    ],
)
def test_sql_runs_as_typed(engine: sa.Engine, sql: str, expected: list[object]) -> None:
    assert list(query(engine, sql)) == expected


def test_only_given_parameters_are_replaced(engine: sa.Engine) -> None:
    sql = "SELECT :text, '1%:other', :n::text"
    assert list(query(engine, sql, {"text": "it's", "n": 4})) == [("it's", "1%:other", "4")]


WRITES = [
    "DELETE FROM notes",
    "SELECT 1; DELETE FROM notes",
    "SELECT 1; COMMIT; SET TRANSACTION READ WRITE; DELETE FROM notes; COMMIT",
    "COMMIT; DELETE FROM notes",
    "SHOW jit; COMMIT; DELETE FROM notes; COMMIT",
    "EXPLAIN SELECT 1; COMMIT; DELETE FROM notes; COMMIT",
    "EXPLAIN ANALYZE DELETE FROM notes",
    "EXPLAIN ANALYZE SELECT lo_export(lo_from_bytea(0, 'x'), '{file}')",
    "WITH gone AS (DELETE FROM notes RETURNING id) SELECT * FROM gone",
    "SELECT * INTO copied FROM notes",
    "SELECT * FROM notes FOR UPDATE",
    "DO $$ BEGIN DELETE FROM notes; END $$",
    "COPY notes TO '{file}'",
    "COPY notes TO PROGRAM 'touch {file}'",
    "ALTER SYSTEM SET work_mem = '1MB'",
    "SELECT set_config('transaction_read_only', 'off', false)",
    "SELECT nextval('notes_id_seq')",
    "SELECT PG_CATALOG.LO_EXPORT /**/ (1, '{file}')",
    "SELECT U&\"lo_\\0065xport\"(1, '{file}')",
    "SELECT pg_terminate_backend(pg_backend_pid())",
    "SELECT (pg_backend_pid()).pg_terminate_backend",
    "SELECT pg_advisory_lock(1)",
    "SELECT query_to_xml('SELECT pg_stat' || '_reset()', true, true, '')",
]


def test_nothing_can_write(engine: sa.Engine, tmp_path: Path) -> None:
    file = tmp_path / "written"
    for sql in WRITES:
        with pytest.raises(UsageError):
            list(query(engine, sql.format(file=file)))
        with pytest.raises(UsageError), read_only(engine) as connection:
            connection.exec_driver_sql(sql.format(file=file)).all()
    assert list(query(engine, "TABLE notes")) == NOTES
    assert list(query(engine, "SELECT is_called FROM notes_id_seq")) == [(False,)]
    assert not file.exists()


def test_explain_analyze_leaves_no_table_behind(engine: sa.Engine) -> None:
    with contextlib.suppress(UsageError):  # older servers run it, and it is rolled back
        list(query(engine, "EXPLAIN ANALYZE CREATE TABLE copied AS TABLE notes"))
    assert list(query(engine, "SELECT to_regclass('copied')")) == [(None,)]


def test_the_pool_writes_again_after_a_query_is_left_unread(engine: sa.Engine) -> None:
    with query(engine, "SELECT generate_series(1, 100000)") as rows:
        assert next(iter(rows)) == (1,)
    with engine.begin() as connection:
        assert connection.exec_driver_sql("SELECT nextval('notes_id_seq')").scalar() == 1


def test_a_large_result_takes_little_memory(engine: sa.Engine) -> None:
    tracemalloc.start()
    rows = query(engine, "SELECT repeat('x', 2000) FROM generate_series(1, 25000)")
    size = sum(len(text) for (text,) in rows)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert size == 50_000_000
    assert peak < size / 4


def test_rows_arrive_before_the_query_has_run_to_its_end(engine: sa.Engine) -> None:
    rows = iter(query(engine, "SELECT 9999 / (10000 - n) FROM generate_series(1, 10000) n"))
    assert next(rows) == (1,)
    with pytest.raises(UsageError, match="division by zero"):
        list(rows)


@pytest.mark.parametrize(
    ("sql", "message"),
    [
        ("SELECT subjet FROM facts", 'column "subjet" does not exist.*"facts.subject"'),
        ("SELECT * FROM fact", "List the views with"),
        ("SELEC 1", 'syntax error at or near "SELEC"'),
        ("", "syntax error at end of input"),
        ("SELECT 1\0 WHERE false", "NUL"),
        ("SELECT '\udcff'", "UTF-8"),
    ],
)
def test_a_bad_query_says_what_is_wrong(engine: sa.Engine, sql: str, message: str) -> None:
    with pytest.raises(UsageError, match=message):
        query(engine, sql)


def test_matching_ids_applies_a_condition(engine: sa.Engine) -> None:
    assert matching_ids(engine, "notes", "note LIKE '%:name' OR id = 1 -- two") == [1, 2]
    assert matching_ids(engine, "notes", "id > 2; ") == [3]
    assert matching_ids(engine, "facts", "status = 'supported'") == []
    with pytest.raises(UsageError, match="multiple commands"):
        matching_ids(engine, "notes", "true); DELETE FROM notes; SELECT (1")
