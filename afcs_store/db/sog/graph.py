"""The entities of excerpts, and the paths that tie a sample to other documents than its own.

Whoever locks a document that can be on a path next takes the graph's one lock, before any write.
Its holder therefore has all such documents to itself. It can retire another document's samples in
the same transaction, and waits for no further document, so there is no deadlock.
"""

from collections.abc import Sequence

from afcs_store.db.core import ledgers
from afcs_store.db.core.extensions import Extension
from afcs_store.db.core.ledgers import Key
from afcs_store.db.driver import Connection, arrays, column, run
from afcs_store.db.sog import pathfinding
from afcs_store.synthesis.baselines import sog
from afcs_store.synthesis.ledger import Ledger
from afcs_store.synthesis.records import Listing

_MARK_STALE = f"""
    WITH now AS MATERIALIZED (
        SELECT id, {pathfinding.VERSION} AS version FROM afcs.documents d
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
_FORGET_LISTINGS = (
    "DELETE FROM afcs.listings WHERE document_id = ANY(%(ids)s) AND recipe = ANY(%(recipes)s)"
)
_FORGET_PATHS = (
    "DELETE FROM afcs.paths WHERE document_id = ANY(%(ids)s) AND recipe = ANY(%(recipes)s)"
)
_PRUNE_LISTINGS = """
    DELETE FROM afcs.listings l WHERE document_id = ANY(%(ids)s) AND NOT segment_ids <@ ARRAY(
        SELECT id FROM afcs.segments WHERE document_id = l.document_id AND unit_id IS NOT NULL
    )
"""
_PRUNE_PATHS = f"DELETE FROM afcs.paths p WHERE document_id = ANY(%(ids)s) AND {_IS_STALE}"


class Listings(Extension):
    """The entities that a model found in each excerpt, current or not, oldest first."""

    def load(self, connection: Connection, ids: list[int]) -> dict[Key, list[Listing]]:
        return ledgers.records(connection, _LISTINGS, ids, Listing)

    def forget(self, connection: Connection, ids: list[int], recipes: list[str]) -> None:
        run(connection, _FORGET_LISTINGS, ids=ids, recipes=recipes)

    def prune(self, connection: Connection, ids: list[int]) -> None:
        run(connection, _PRUNE_LISTINGS, ids=ids)


class Paths(Extension):
    """The paths whose documents are all as they were, oldest first."""

    def load(self, connection: Connection, ids: list[int]) -> dict[Key, list[sog.Path]]:
        return ledgers.records(connection, _PATHS, ids, sog.Path)

    def lock(self, connection: Connection) -> None:
        run(connection, pathfinding.LOCK)

    def dependents(self, connection: Connection, ids: list[int]) -> list[int]:
        return column(connection, _VISITORS, ids=ids)

    def propagate(self, connection: Connection, ids: list[int]) -> list[int]:
        return column(connection, _MARK_STALE, ids=ids)

    def settle(self, connection: Connection, ledger: Ledger, options: sog.SogOptions) -> None:
        """Store which paragraphs paths may go through, and which still need paths of their own."""
        wanted, listings = sog.paths_wanted(ledger, options), ledger.inputs.get("listings", ())
        if rows := [(each.id, each.id in wanted, bool(wanted.get(each.id))) for each in listings]:
            run(connection, _SETTLE, **arrays("ids current waiting", rows))

    def advance(self, connection: Connection, recipes: Sequence[str]) -> bool:
        return pathfinding.advance(connection, recipes)

    def jobs_ahead(self, ledger: Ledger, options: sog.SogOptions) -> int:
        return sum(sog.paths_wanted(ledger, options).values())

    def forget(self, connection: Connection, ids: list[int], recipes: list[str]) -> None:
        run(connection, _FORGET_PATHS, ids=ids, recipes=recipes)

    def prune(self, connection: Connection, ids: list[int]) -> None:
        run(connection, _PRUNE_PATHS, ids=ids)
