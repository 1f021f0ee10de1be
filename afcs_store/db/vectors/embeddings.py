"""The pinned embedding model, and the facts' vectors."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import psycopg
from pgvector import HalfVector

from afcs_store.db import tables
from afcs_store.db.core import queue
from afcs_store.db.driver import Connection, copy, first_line, run, value
from afcs_store.errors import AfcsError, UsageError

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

RECIPE = "search"
"""What embed tasks and their usage are filed under. One task serves the facts of all recipes."""
MAX_DIMENSIONS = 4000
"""The widest `halfvec` that pgvector can index."""
OLDEST_PGVECTOR = [0, 8]
"""The first version whose index scans go on until a filter has let enough rows through."""

_CREATE = "SELECT afcs.reset_embeddings(%(dimensions)s)"
# A host can add to the version, as in 0.8.0.google-4.
_PGVECTOR = r"""
    SELECT regexp_match(coalesce(installed_version, default_version), '^(\d+)\.(\d+)')::int[]
    FROM pg_available_extensions WHERE name = 'vector'
"""
_PINNED = "SELECT model, dimensions FROM public.embedder"
# Workers start together. Readers are let through, so that no write has to wait.
_LOCK_PIN = "LOCK afcs.embedder IN EXCLUSIVE MODE"
_PIN = "INSERT INTO afcs.embedder VALUES (%(model)s, %(dimensions)s, 0)"
# Dropping the vectors locks the facts too. Every writer comes to those before the pin, so this is
# the order that waits for all who have seen the pin without a deadlock.
_DROP = """
    LOCK afcs.facts, afcs.embedder;
    SELECT afcs.reset_embeddings(NULL);
    DELETE FROM afcs.embedder
"""
_MISSING = """
    SELECT document_id, count(*) FROM public.facts f
    WHERE document_id = ANY(%(ids)s)
      AND NOT EXISTS (SELECT FROM afcs.embeddings WHERE fact_id = f.id OFFSET 0)
    GROUP BY 1
"""
# The title goes in with the statement, which often names its subject in short.
_UNEMBEDDED = """
    SELECT id, title || ': ' || statement FROM public.facts f
    WHERE document_id = ANY(%(ids)s)
      AND NOT EXISTS (SELECT FROM afcs.embeddings WHERE fact_id = f.id OFFSET 0)
    ORDER BY id
"""


class EmbedderPin(NamedTuple):
    model: str
    dimensions: int


class Unembedded(NamedTuple):
    fact_id: int
    text: str


def pinned(connection: Connection) -> EmbedderPin | None:
    """The pinned model, or `None` while embedding is off."""
    rows = run(connection, _PINNED)
    return EmbedderPin(*rows[0]) if rows else None


def require_pgvector(connection: Connection) -> None:
    if (value(connection, _PGVECTOR) or []) < OLDEST_PGVECTOR:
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
    run(connection, _LOCK_PIN)
    if replace and pinned(connection) != wanted:
        turn_off(connection)
    if not pinned(connection):
        install_pgvector(connection)
        run(connection, _CREATE, dimensions=wanted.dimensions)
        run(connection, _PIN, **wanted._asdict())
    check(connection, wanted)


def turn_off(connection: Connection) -> None:
    """Drop the pin, the vectors and the tasks."""
    run(connection, _LOCK_PIN)
    if pinned(connection):
        connection.exec_driver_sql(_DROP)
        queue.revoke_all(connection, RECIPE)


def missing(connection: Connection, document_ids: list[int]) -> list[queue.Missing]:
    """The embed tasks that these documents need. A job is one fact."""
    if not pinned(connection):
        return []
    rows = run(connection, _MISSING, ids=document_ids)
    return [queue.Missing(document_id, RECIPE, "embed", count) for document_id, count in rows]


def unembedded(connection: Connection, document_ids: list[int]) -> list[Unembedded]:
    """The facts of these documents that have no vector, each with the text to embed."""
    return list(map(Unembedded._make, run(connection, _UNEMBEDDED, ids=document_ids)))


def store(connection: Connection, fact_ids: Sequence[int], vectors: "NDArray[np.float32]") -> None:
    packed = (HalfVector(vector).to_binary() for vector in vectors)
    rows = list(zip(fact_ids, packed, strict=True))
    copy(connection, tables.embeddings, "fact_id embedding", rows)


def install_pgvector(connection: Connection) -> None:
    try:
        run(connection, "CREATE EXTENSION IF NOT EXISTS vector SCHEMA public")
    except psycopg.errors.InsufficientPrivilege as error:
        raise AfcsError(
            f"Cannot add pgvector to the database: {first_line(error)}. "
            "Have a superuser run CREATE EXTENSION vector in it."
        ) from None
