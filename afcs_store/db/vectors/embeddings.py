"""The pinned embedding model, and the facts' vectors."""

import struct
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import psycopg
import sqlalchemy as sa

from afcs_store.db.core import queue
from afcs_store.db.driver import Connection, column, copy, first_line, run
from afcs_store.db.tables import facts, metadata, required
from afcs_store.errors import AfcsError, UsageError

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    Floats = NDArray[np.float32]

RECIPE = "search"
"""What embed tasks and their usage are filed under. One task serves the facts of all recipes."""
MAX_DIMENSIONS = 4000
"""The widest `halfvec` that pgvector can index."""
OLDEST_PGVECTOR = [0, 8]
"""From here on an index scan goes on until a filter has let enough rows through."""

embedder = sa.Table(
    "embedder",
    metadata,
    required("model", sa.Text, primary_key=True),
    required("dimensions", sa.Integer),
    sa.Column("queued_until", sa.BigInteger),  # a document's id, or null once all were queued
)
sa.Index(
    "facts_words",
    sa.func.afcs_words(facts.c.statement),
    postgresql_using="gin",
    postgresql_with={"gin_pending_list_limit": 1024},
)

# As COPY sees it: a vector goes in as the bytes of its binary form.
_AS_BYTES = sa.Table(
    "embeddings",
    sa.MetaData(schema="afcs"),
    sa.Column("fact_id", sa.BigInteger),
    sa.Column("embedding", sa.LargeBinary),
)
# Stored in line: a search that has to fetch each vector from elsewhere is several times slower.
_CREATE = """
    CREATE TABLE afcs.embeddings (
        fact_id BIGINT PRIMARY KEY REFERENCES afcs.facts (id) ON DELETE CASCADE,
        embedding halfvec({dimensions}) NOT NULL
    );
    ALTER TABLE afcs.embeddings ALTER embedding SET STORAGE PLAIN;
    CREATE VIEW public.fact_embeddings AS SELECT fact_id, embedding FROM afcs.embeddings
"""
_PGVECTOR = """
    SELECT string_to_array(coalesce(installed_version, default_version), '.')::int[]
    FROM pg_available_extensions WHERE name = 'vector'
"""
_UNEMBEDDED = """
    FROM public.facts f WHERE document_id = ANY(%(ids)s)
    AND NOT EXISTS (SELECT FROM afcs.embeddings WHERE fact_id = f.id OFFSET 0)
"""


class EmbedderPin(NamedTuple):
    model: str
    dimensions: int


class Unembedded(NamedTuple):
    fact_id: int
    text: str


def pinned(connection: Connection) -> EmbedderPin | None:
    """`None` while embedding is off."""
    rows = run(connection, "SELECT model, dimensions FROM public.embedder")
    return EmbedderPin(*rows[0]) if rows else None


def require_pgvector(connection: Connection) -> None:
    if max(column(connection, _PGVECTOR), default=[]) < OLDEST_PGVECTOR:
        raise AfcsError(
            "Embedding needs pgvector 0.8 or later, which the database server lacks. "
            "Install or update it there. Search by words works without it."
        )


def check(connection: Connection, wanted: EmbedderPin) -> None:
    if (pin := pinned(connection)) != wanted:
        has = f"has pinned {pin.model} ({pin.dimensions} dimensions)" if pin else "embeds no more"
        raise AfcsError(
            f"This worker embeds with {wanted.model} ({wanted.dimensions} dimensions), and the "
            f"store {has}. Use the pinned model, or run `afcs work --stage embed --repin` to "
            "embed every fact again with this one."
        )


def turn_on(connection: Connection, wanted: EmbedderPin, *, replace: bool) -> None:
    """Pin the model, unless one is pinned. `replace` drops the vectors of another model."""
    if wanted.dimensions > MAX_DIMENSIONS:
        raise UsageError(
            f"{wanted.model} gives {wanted.dimensions:,} dimensions, and at most "
            f"{MAX_DIMENSIONS:,} can be indexed. Set AFCS_EMBED_MODEL to a smaller model."
        )
    # Workers start together. Readers are let through, so that no write has to wait.
    run(connection, "LOCK afcs.embedder IN EXCLUSIVE MODE")
    if replace and pinned(connection) != wanted:
        turn_off(connection)
    if not pinned(connection):
        install_pgvector(connection)
        connection.exec_driver_sql(_CREATE.format(dimensions=wanted.dimensions))
        connection.execute(embedder.insert().values(queued_until=0, **wanted._asdict()))
    check(connection, wanted)


def turn_off(connection: Connection) -> None:
    """Drop the pin, the vectors and the tasks."""
    run(connection, "LOCK afcs.embedder IN EXCLUSIVE MODE")
    if not pinned(connection):
        return
    # Dropping the vectors locks the facts too. Every writer comes to those before the pin, so this
    # is the order that waits for all who have seen the pin without a deadlock.
    run(connection, "LOCK afcs.facts, afcs.embedder")
    run(connection, "DROP VIEW IF EXISTS public.fact_embeddings")
    run(connection, "DROP TABLE IF EXISTS afcs.embeddings")
    run(connection, "DELETE FROM afcs.embedder")
    run(connection, "DELETE FROM afcs.tasks WHERE recipe = %(recipe)s", recipe=RECIPE)


def missing(connection: Connection, document_ids: list[int]) -> list[queue.Missing]:
    """The embed tasks that these documents need. A job is one fact."""
    if not pinned(connection):
        return []
    sql = f"SELECT document_id, count(*) {_UNEMBEDDED} GROUP BY 1"
    rows = run(connection, sql, ids=document_ids)
    return [queue.Missing(document_id, RECIPE, "embed", count) for document_id, count in rows]


def unembedded(connection: Connection, document_ids: list[int]) -> list[Unembedded]:
    """The title goes in with the statement, which often names its subject in short."""
    sql = f"SELECT id, title || ': ' || statement {_UNEMBEDDED} ORDER BY id"
    return list(map(Unembedded._make, run(connection, sql, ids=document_ids)))


def store(connection: Connection, fact_ids: Sequence[int], vectors: "Floats") -> None:
    header = struct.pack(">HH", vectors.shape[1], 0)
    packed = (header + vector.tobytes() for vector in vectors.astype(">f2"))
    copy(connection, _AS_BYTES, "fact_id embedding", list(zip(fact_ids, packed, strict=True)))


def install_pgvector(connection: Connection) -> None:
    try:
        run(connection, "CREATE EXTENSION IF NOT EXISTS vector SCHEMA public")
    except psycopg.errors.InsufficientPrivilege as error:
        raise AfcsError(
            f"Cannot add pgvector to the database: {first_line(error)}. "
            "Have a superuser run CREATE EXTENSION vector in it."
        ) from None
