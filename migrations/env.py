"""Alembic's entry point, for afcs itself and for the `alembic` command."""

import sqlalchemy as sa
from alembic import context

from afcs_store.db.connection import create_engine, database_url
from afcs_store.db.migrate import SCHEMA
from afcs_store.db.tables import metadata
from afcs_store.settings import load_settings


def is_ours(name: str | None, kind: str, parents: object) -> bool:
    """Users keep tables of their own in other schemas, and two of afcs's come and go."""
    if kind == "table":
        return name not in ("embeddings", "backfill")
    return kind != "schema" or name == SCHEMA


def run(connection: sa.Connection) -> None:
    # A role named like the private schema would otherwise create the views inside it.
    connection.exec_driver_sql("SET LOCAL search_path = public")
    if not sa.inspect(connection).has_schema(SCHEMA):
        connection.execute(sa.schema.CreateSchema(SCHEMA))
    context.configure(
        connection,
        target_metadata=metadata,
        version_table_schema=SCHEMA,
        include_schemas=True,
        include_name=is_ours,
        compare_server_default=True,
    )
    context.run_migrations()


if given := context.config.attributes.get("connection"):
    run(given)
else:
    with create_engine(database_url(load_settings())).begin() as opened:
        run(opened)
