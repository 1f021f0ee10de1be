"""Adds to ledgers what only some recipes read: borrowed facts, the whole text, or the graph."""

from dataclasses import replace

from afcs_store.db.core import declarations
from afcs_store.db.driver import Connection, run
from afcs_store.db.sog import graph
from afcs_store.db.sog.graph import Key
from afcs_store.synthesis.ledger import Ledger
from afcs_store.synthesis.recipes.registry import DEFAULT

_TEXTS = "SELECT id, text FROM afcs.documents WHERE id = ANY(%(ids)s)"


def load_recipe_inputs(connection: Connection, ledgers: dict[Key, Ledger]) -> dict[Key, Ledger]:
    others = [(id, name) for id, name in ledgers if name != DEFAULT]
    if not others:
        return ledgers
    recipes = declarations.recipes(connection)

    def wanting(part: str) -> list[int]:
        return [id for id, name in others if part in recipes(name).reads]

    texts = run(connection, _TEXTS, ids=ids) if (ids := wanting("text")) else []
    text_of: dict[int, str] = dict(texts)
    listings = graph.read_listings(connection, ids) if (ids := wanting("listings")) else {}
    paths = graph.read_paths(connection, ids) if (ids := wanting("paths")) else {}

    def complete(id: int, name: str) -> Ledger:
        own = ledgers[id, name]
        if fact_source := recipes(name).options.facts_from:
            return replace(ledgers[id, fact_source], samples=own.samples, is_borrowed=True)
        return replace(
            own,
            text=text_of.get(id, ""),
            listings=listings.get((id, name), []),
            paths=paths.get((id, name), []),
        )

    return ledgers | {key: complete(*key) for key in others}
