"""The migrations build exactly the tables that the code describes."""

import psycopg
import pytest
from alembic import command
from alembic.config import Config
from alembic.script import ScriptDirectory

from afcs_store.db import migrate
from afcs_store.db.connection import create_engine
from afcs_store.db.tables import metadata

ALEMBIC_INI = migrate.FOLDER.resolve().parent / "alembic.ini"

# Alembic's own comparison passes over primary keys, checks and the conditions of indexes.
DEFINITIONS = """
    SELECT indexdef FROM pg_indexes WHERE schemaname = 'afcs' AND tablename <> 'alembic_version'
    UNION ALL
    SELECT conrelid::regclass || ' ' || pg_get_constraintdef(oid) FROM pg_constraint
    WHERE connamespace = 'afcs'::regnamespace AND conname NOT LIKE 'alembic%'
    UNION ALL
    SELECT concat_ws(' ', table_name, column_name, udt_name, is_identity, column_default)
    FROM information_schema.columns
    JOIN pg_tables ON (schemaname, tablename) = (table_schema, table_name)
    WHERE table_schema = 'afcs' AND table_name <> 'alembic_version'
"""


def definitions(url: str) -> set[str]:
    with psycopg.connect(url) as connection:
        return {definition for (definition,) in connection.execute(DEFINITIONS)}


def test_the_tables_in_code_and_the_migrations_agree(database_url: str) -> None:
    """The tables are made again in the same database, since indexes call its functions."""
    migrated = definitions(database_url)
    assert "afcs.facts PRIMARY KEY (id)" in migrated
    engine = create_engine(database_url)
    with engine.begin() as connection:
        tables = connection.exec_driver_sql(
            "SELECT string_agg('afcs.' || tablename, ', ') FROM pg_tables WHERE schemaname = 'afcs'"
        ).scalar()
        connection.exec_driver_sql(f"DROP TABLE {tables} CASCADE")
        metadata.create_all(connection)
    engine.dispose()
    assert definitions(database_url) == migrated


def test_autogenerate_finds_nothing_to_add_and_leaves_users_tables_alone(
    database_url: str, monkeypatch: pytest.MonkeyPatch
) -> None:
    with psycopg.connect(database_url) as connection:
        connection.execute("CREATE TABLE notes (note text)")
    monkeypatch.setenv("AFCS_DATABASE_URL", database_url)
    command.check(Config(ALEMBIC_INI))


def test_file_names_give_the_revisions_in_order() -> None:
    newest_first = ScriptDirectory.from_config(Config(ALEMBIC_INI)).walk_revisions()
    assert [script.revision for script in newest_first] == migrate.known()[::-1]
