"""Opening a store: its URL, its server and its schema revision."""

import subprocess
import sys
import traceback
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psycopg
import pytest

from afcs_store.db import connection, migrate
from afcs_store.db.connection import open_database, upgrade
from afcs_store.db.read.reading import query
from afcs_store.errors import AfcsError, UsageError
from afcs_store.settings import Settings

OPEN = """
import sys
from afcs_store.db.connection import open_database
from afcs_store.settings import Settings
open_database(Settings(database_url=sys.argv[1]))
print("alembic" in sys.modules)
"""


def ask(url: str, sql: str) -> list[tuple[object, ...]]:
    engine = open_database(Settings(database_url=url))
    try:
        return list(query(engine, sql))
    finally:
        engine.dispose()


def execute(url: str, sql: str) -> None:
    with psycopg.connect(url, autocommit=True) as opened:
        opened.execute(sql)


def open_in_new_process(url: str) -> str:
    return subprocess.check_output([sys.executable, "-c", OPEN, url], text=True).strip()


def test_an_empty_database_is_migrated_once_when_commands_race(empty_database_url: str) -> None:
    with ThreadPoolExecutor() as threads:
        list(threads.map(open_in_new_process, [empty_database_url] * 3))
    assert ask(empty_database_url, "TABLE afcs.alembic_version") == [(migrate.latest(),)]


def test_a_current_store_opens_without_alembic(database_url: str) -> None:
    assert open_in_new_process(database_url) == "False"


def test_the_short_scheme_works(database_url: str) -> None:
    assert ask(database_url.replace("postgresql:", "postgres:"), "TABLE facts") == []


def test_an_older_store_waits_for_upgrade(empty_database_url: str) -> None:
    settings = Settings(database_url=empty_database_url)
    latest = migrate.latest()
    assert [upgrade(settings), upgrade(settings)] == [(None, latest), (latest, latest)]
    with pytest.MonkeyPatch.context() as newer_code:
        newer_code.setattr(migrate, "known", lambda: [latest, "9999"])
        with pytest.raises(AfcsError, match=r"needs 9999.*afcs db upgrade"):
            open_database(settings)


def test_a_newer_store_is_refused(database_url: str) -> None:
    execute(database_url, "UPDATE afcs.alembic_version SET version_num = '9999'")
    for action in (open_database, upgrade):
        with pytest.raises(AfcsError, match="9999, which is newer than this afcs"):
            action(Settings(database_url=database_url))


def test_a_failed_migration_leaves_nothing_behind(empty_database_url: str) -> None:
    execute(empty_database_url, "CREATE TABLE facts (mine text)")
    with pytest.raises(AfcsError, match='"facts" already exists'):
        ask(empty_database_url, "SELECT 1")
    execute(empty_database_url, "CREATE SCHEMA afcs")


def test_a_plain_role_named_afcs_gets_the_views(postgres_url: str) -> None:
    execute(postgres_url, "CREATE ROLE afcs LOGIN")
    execute(postgres_url, "CREATE DATABASE owned OWNER afcs")
    url = postgres_url.replace("postgres@/postgres", "afcs@/owned")
    assert ask(url, "SELECT count(evidence), current_user FROM facts") == [(0, "afcs")]


def test_no_statement_is_prepared_on_the_server(database_url: str) -> None:
    engine = open_database(Settings(database_url=database_url))
    with engine.connect() as opened:
        count = "SELECT count(*) FROM pg_prepared_statements"
        assert {opened.exec_driver_sql(count).scalar() for _ in range(10)} == {0}
    engine.dispose()


def test_a_dropped_connection_is_replaced(database_url: str) -> None:
    engine = open_database(Settings(database_url=database_url))
    [(backend,)] = query(engine, "SELECT pg_backend_pid()")
    execute(database_url, f"SELECT pg_terminate_backend({backend}, 5000)")
    assert list(query(engine, "SELECT 1")) == [(1,)]
    engine.dispose()


def test_a_database_that_is_not_utf8_is_refused(postgres_url: str) -> None:
    execute(
        postgres_url,
        "CREATE DATABASE latin ENCODING LATIN1 LOCALE_PROVIDER libc LOCALE 'C' TEMPLATE template0",
    )
    with pytest.raises(AfcsError, match="latin is encoded in LATIN1"):
        ask(postgres_url.replace("/postgres?", "/latin?"), "SELECT 1")


def test_an_old_server_is_refused(database_url: str, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(connection, "OLDEST_SERVER", 19)
    with pytest.raises(AfcsError, match=r"runs PostgreSQL 18\. .* 19 or later"):
        ask(database_url, "SELECT 1")


@pytest.mark.parametrize(
    ("url", "kind"),
    [
        ("postgresql://me:hunter2@/store?host={folder}", AfcsError),
        ("postgresql:///store?host={folder}&password=hunter2", AfcsError),
        ("postgresql://me:hunter2%zz@/store?host={folder}", UsageError),
        ("postgresql://me:x/hunter2@/store?host={folder}", UsageError),
        ("mysql://me:hunter2@/store?host={folder}", UsageError),
    ],
)
def test_a_bad_url_never_shows_its_password(url: str, kind: type, tmp_path: Path) -> None:
    settings = Settings(database_url=url.format(folder=tmp_path))
    with pytest.raises(AfcsError, match="AFCS_DATABASE_URL") as caught:
        open_database(settings)
    assert caught.type is kind
    assert "hunter2" not in "".join(traceback.format_exception(caught.value))
