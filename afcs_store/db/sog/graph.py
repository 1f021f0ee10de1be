"""The entities of excerpts, and the paths that tie a sample to other documents than its own.

Whoever locks a document that can be on a path next takes the graph's one lock, before any write.
Its holder therefore has all such documents to itself. It can retire another document's samples in
the same transaction, and waits for no further document, so there is no deadlock.
"""

from collections.abc import Callable, Mapping

import sqlalchemy as sa
from msgspec import convert
from sqlalchemy.dialects.postgresql import ARRAY

from afcs_store.db.driver import Connection, arrays, column, run
from afcs_store.db.tables import flag, key, metadata, owner, required
from afcs_store.synthesis.baselines import sog
from afcs_store.synthesis.ledger import Ledger, grouped
from afcs_store.synthesis.options import Options
from afcs_store.synthesis.recipes.registry import RECIPES, Recipe
from afcs_store.synthesis.records import Listing, Path

LOCK = "pg_advisory_xact_lock(hashtext('afcs.graph'))"
VERSION = "sha256(convert_to(d.title || E'\\n' || d.text, 'UTF8'))"

listings = sa.Table(
    "listings",
    metadata,
    key(),
    owner("document_id", "documents", index=True),
    required("recipe", sa.Text),
    required("basis", sa.LargeBinary),
    required("segment_ids", ARRAY(sa.BigInteger)),
    required("entities", ARRAY(sa.Text)),
    required("keys", ARRAY(sa.Text)),
    required("text", sa.Text),
    sa.Column("embedder", sa.Text),
    required("embedding", ARRAY(sa.REAL)),  # cast when compared, so only `sog` needs pgvector
    flag("current"),  # a paragraph of today's text, for paths to go through
    flag("waiting"),  # for a path that starts from it
    sa.Index("listings_keys", "keys", postgresql_using="gin", postgresql_where=sa.text("current")),
    sa.Index("listings_by_chance", "recipe", "basis", postgresql_where=sa.text("current")),
    sa.Index("listings_waiting", "recipe", "id", postgresql_where=sa.text("waiting")),
)

paths = sa.Table(
    "paths",
    metadata,
    key(),
    owner("document_id", "documents", index=True),
    required("recipe", sa.Text),
    required("start", sa.LargeBinary),
    required("basis", sa.LargeBinary),
    required("is_chain", sa.Boolean),
    required("entities", ARRAY(sa.Text)),
    required("keys", ARRAY(sa.Text)),
    required("texts", ARRAY(sa.Text)),
    sa.Index("paths_keys", "keys", postgresql_using="gin"),
)

path_documents = sa.Table(
    "path_documents",
    metadata,
    owner("path_id", "paths", primary_key=True),
    owner("document_id", "documents", primary_key=True, index=True),
    required("version", sa.LargeBinary),
    flag("stale"),  # the document's title or text is not that version
)

_LOCK = f"""
    SELECT {LOCK} WHERE EXISTS (
        SELECT FROM afcs.documents
        WHERE id = ANY(%(ids)s) AND recipes && (%(names)s::text[] || ARRAY(
            SELECT recipe FROM afcs.declarations WHERE settings ->> 'like' = ANY(%(names)s)
        ))
    )
"""
_MARK_STALE = f"""
    WITH now AS MATERIALIZED (
        SELECT id, {VERSION} AS version FROM afcs.documents d
        WHERE id = ANY(%(ids)s)
          AND EXISTS (SELECT FROM afcs.path_documents WHERE document_id = d.id OFFSET 0)
    ), marked AS (
        UPDATE afcs.path_documents pd SET stale = NOT stale FROM now
        WHERE pd.document_id = ANY(%(ids)s) AND pd.document_id = now.id
          AND stale = (pd.version = now.version)
        RETURNING path_id
    )
    SELECT DISTINCT document_id FROM afcs.paths WHERE id = ANY(ARRAY(SELECT * FROM marked))
"""
_VISITORS = """
    SELECT document_id FROM afcs.paths
    WHERE id = ANY(ARRAY(SELECT path_id FROM afcs.path_documents WHERE document_id = ANY(%(ids)s)))
"""
_IS_STALE = "EXISTS (SELECT FROM afcs.path_documents WHERE path_id = p.id AND stale OFFSET 0)"
_LISTINGS = """
    SELECT document_id, recipe, id, segment_ids, basis, entities
    FROM afcs.listings WHERE document_id = ANY(%(ids)s) ORDER BY id
"""
_PATHS = f"""
    SELECT document_id, recipe, start, basis, is_chain, entities, texts
    FROM afcs.paths p WHERE document_id = ANY(%(ids)s) AND NOT {_IS_STALE} ORDER BY id
"""
_SETTLE = """
    UPDATE afcs.listings l SET current = now.current, waiting = now.waiting
    FROM unnest(%(ids)s::bigint[], %(current)s::bool[], %(waiting)s::bool[])
        now (id, current, waiting)
    WHERE l.id = now.id AND (l.current, l.waiting) <> (now.current, now.waiting)
"""
_OWN = "document_id = ANY(%(ids)s) AND recipe = ANY(%(recipes)s)"
FORGET = (f"DELETE FROM afcs.listings WHERE {_OWN}", f"DELETE FROM afcs.paths WHERE {_OWN}")
"""What `redo extract` does here."""
_PRUNE = (
    f"DELETE FROM afcs.paths p WHERE document_id = ANY(%(ids)s) AND {_IS_STALE}",
    """
    DELETE FROM afcs.listings l WHERE document_id = ANY(%(ids)s) AND NOT segment_ids <@ ARRAY(
        SELECT id FROM afcs.segments WHERE document_id = l.document_id AND unit_id IS NOT NULL
    )
    """,
)

Key = tuple[int, str]


def lock(connection: Connection, document_ids: list[int]) -> None:
    """To be called once the documents are locked, and before anything is written."""
    across = [name for name, recipe in RECIPES.items() if "paths" in recipe.reads]
    run(connection, _LOCK, ids=document_ids, names=across)


def with_dependents(connection: Connection, document_ids: list[int]) -> list[int]:
    """Add the documents that have just lost or regained a path through one of these."""
    return sorted({*document_ids, *column(connection, _MARK_STALE, ids=document_ids)})


def with_visitors(connection: Connection, document_ids: list[int]) -> list[int]:
    """Add the documents that have or had a path through one of these."""
    return sorted({*document_ids, *column(connection, _VISITORS, ids=document_ids)})


def read_listings(connection: Connection, document_ids: list[int]) -> dict[Key, list[Listing]]:
    rows = grouped(run(connection, _LISTINGS, ids=document_ids), lambda row: row[:2])
    return {key: convert([row[2:] for row in rows[key]], list[Listing]) for key in rows}


def read_paths(connection: Connection, document_ids: list[int]) -> dict[Key, list[Path]]:
    rows = grouped(run(connection, _PATHS, ids=document_ids), lambda row: row[:2])
    return {key: convert([row[2:] for row in rows[key]], list[Path]) for key in rows}


def paths_wanted(ledger: Ledger, options: Options) -> dict[int, int]:
    """How many more paths are to start from each current listing, by its id."""
    found = grouped(ledger.paths, lambda path: path.start)
    current = (each for _, each in sog.LISTER.listed(ledger, options) if each)
    return {each.id: max(options.paths - len(found[each.basis]), 0) for each in current}


def settle(
    connection: Connection, ledgers: Mapping[Key, Ledger], recipes: Callable[[str], Recipe]
) -> None:
    """Store which paragraphs paths may go through, and which still need paths of their own."""
    rows = []
    for (_, name), ledger in ledgers.items():
        if "paths" in (recipe := recipes(name)).reads:
            wanted = paths_wanted(ledger, recipe.options)
            rows += [(x.id, x.id in wanted, bool(wanted.get(x.id))) for x in ledger.listings]
    if rows:
        run(connection, _SETTLE, **arrays("ids current waiting", rows))


def prune(connection: Connection, document_ids: list[int]) -> None:
    for sql in _PRUNE:
        run(connection, sql, ids=document_ids)
