"""What only some recipes need of the store. Its SQL runs only for documents that have one."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from pkgutil import resolve_name
from typing import Any

from afcs_store.db.core import declarations
from afcs_store.db.driver import Connection, run
from afcs_store.synthesis.ledger import Ledger
from afcs_store.synthesis.recipe import Recipe
from afcs_store.synthesis.recipes.registry import DEFAULT

EXTENSIONS = {
    "text": "afcs_store.db.core.extensions:WholeText",
    "listings": "afcs_store.db.sog.graph:Listings",
    "paths": "afcs_store.db.sog.graph:Paths",
}
"""By the names in `Recipe.extensions`."""

_RECIPES = "SELECT DISTINCT unnest(recipes) FROM afcs.documents WHERE id = ANY(%(ids)s)"
_TEXTS = "SELECT id, unnest(recipes), text FROM afcs.documents WHERE id = ANY(%(ids)s)"


class Extension:
    """The points at which the store calls an extension. By default each does nothing."""

    def load(self, connection: Connection, ids: list[int]) -> Mapping[tuple[int, str], Any]:
        """Its part of `Ledger.inputs`, by document and recipe."""
        return {}

    def lock(self, connection: Connection) -> None:
        """Called once documents are locked, and before anything is written."""

    def dependents(self, connection: Connection, ids: list[int]) -> list[int]:
        """The documents whose samples can rest on these."""
        return []

    def propagate(self, connection: Connection, ids: list[int]) -> list[int]:
        """Note a write to these documents, and return the dependents that it affects."""
        return []

    def settle(self, connection: Connection, ledger: Ledger, options: Any) -> None:
        """Store what follows from a ledger that is being reconciled."""

    def advance(self, connection: Connection, recipes: Sequence[str]) -> bool:
        """Called by an idle worker. True if it has queued work."""
        return False

    def jobs_ahead(self, ledger: Ledger, options: Any) -> int:
        """How many jobs `advance` is yet to queue for a ledger."""
        return 0

    def forget(self, connection: Connection, ids: list[int], recipes: list[str]) -> None:
        """Delete what was extracted, for `redo`."""

    def prune(self, connection: Connection, ids: list[int]) -> None:
        """Delete what has retired."""


class WholeText(Extension):
    """The document's text, for a recipe that copies it."""

    def load(self, connection: Connection, ids: list[int]) -> Mapping[tuple[int, str], Any]:
        return {(id, recipe): text for id, recipe, text in run(connection, _TEXTS, ids=ids)}


@cache
def named(name: str) -> Extension:
    make: Callable[[], Extension] = resolve_name(EXTENSIONS[name])
    return make()


def of(recipe: Recipe) -> list[Extension]:
    return list(map(named, recipe.extensions))


def of_recipes(connection: Connection, names: Iterable[str]) -> list[Extension]:
    others = sorted(set(names) - {DEFAULT})
    if not others:
        return []
    recipes = declarations.recipes(connection)
    return list(dict.fromkeys(each for name in others for each in of(recipes(name))))


def of_documents(connection: Connection, ids: list[int]) -> list[Extension]:
    return of_recipes(connection, (name for (name,) in run(connection, _RECIPES, ids=ids)))
