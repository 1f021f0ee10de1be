"""Adds to ledgers what only some recipes read: borrowed facts, the whole text, or the graph."""

from dataclasses import replace

from afcs_store.db import declarations, graph
from afcs_store.db.driver import Connection, run
from afcs_store.db.graph import Key
from afcs_store.synthesis.ledger import Ledger
from afcs_store.synthesis.recipes import DEFAULT

_TEXTS = "SELECT id, text FROM afcs.documents WHERE id = ANY(%(ids)s)"


def completed(connection: Connection, ledgers: dict[Key, Ledger]) -> dict[Key, Ledger]:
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
        if lender := recipes(name).options.facts_from:
            return replace(ledgers[id, lender], samples=own.samples, is_borrowed=True)
        return replace(
            own,
            text=text_of.get(id, ""),
            listings=listings.get((id, name), []),
            paths=paths.get((id, name), []),
        )

    return ledgers | {key: complete(*key) for key in others}
