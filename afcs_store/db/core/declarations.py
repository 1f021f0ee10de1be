"""The recipes that users have declared. The store holds them, so every process decides alike."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache

from psycopg.types.json import Jsonb

from afcs_store.db.driver import Connection, Database, run
from afcs_store.synthesis.recipe import Recipe
from afcs_store.synthesis.recipes.declaring import Declaration, check_same_method, with_fact_sources
from afcs_store.synthesis.recipes.registry import RECIPES, known_settings, recipe_named

_SETTINGS = """
    SELECT recipe, coalesce(p.options, d.settings), d.recipe IS NOT NULL
    FROM public.declarations d FULL JOIN public.pins p USING (recipe)
    ORDER BY recipe
"""
_IS_STORED = "SELECT 1 FROM afcs.declarations WHERE (recipe, settings) = (%(name)s, %(settings)s)"
_IS_USED = "SELECT 1 FROM afcs.documents WHERE %(name)s = ANY(recipes) LIMIT 1"
_STORE = """
    INSERT INTO afcs.declarations VALUES (%(name)s, %(settings)s)
    ON CONFLICT (recipe) DO UPDATE SET settings = excluded.settings
"""


def recipes(connection: Connection) -> Callable[[str], Recipe]:
    """Each recipe by name as it is pinned or else declared, and not as this process has it."""
    settings = {name: known_settings(name, own) for name, own, _ in run(connection, _SETTINGS)}
    return cache(lambda name: recipe_named(name, settings.get(name)))


def stored(connection: Connection) -> dict[str, Declaration]:
    found = run(connection, _SETTINGS)
    return {name: known_settings(name, settings) for name, settings, is_own in found if is_own}


def names(connection: Connection) -> list[str]:
    """Of every recipe that a document can have."""
    return [*RECIPES, *stored(connection)]


def known(database: Database, wanted: Sequence[str]) -> list[str]:
    """These names, once each is found to be a recipe of the store. With none, all of them."""
    with database.begin() as connection:
        with_fact_sources(wanted, stored(connection))
        return list(wanted) or names(connection)


def fact_owners(database: Database, wanted: Sequence[str]) -> list[str]:
    """For each of these recipes, the one whose facts it writes from."""
    with database.begin() as connection:
        named = recipes(connection)
    return [named(name).options.facts_from or name for name in wanted]


def declare(
    database: Database, own: Mapping[str, Declaration], wanted: Sequence[str], dry_run: bool
) -> list[str]:
    """Store these declarations, and return all the recipes that documents need for the `wanted`."""
    with rehearsal(database, {}) if dry_run else database.begin() as connection:
        _store(connection, own)
        return with_fact_sources(wanted, stored(connection))


@contextmanager
def rehearsal(database: Database, own: Mapping[str, Declaration]) -> Iterator[Connection]:
    """A transaction that is rolled back, and in which the store has these declarations."""
    with database.connect() as connection, connection.begin() as transaction:
        _store(connection, own)
        yield connection
        transaction.rollback()


def _store(connection: Connection, own: Mapping[str, Declaration]) -> None:
    """This is what holds until the first work, which pins the recipe."""
    for name, declaration in own.items():
        if run(connection, _IS_STORED, name=name, settings=Jsonb(declaration)):
            continue
        run(connection, "LOCK afcs.declarations IN EXCLUSIVE MODE")
        if (earlier := stored(connection).get(name)) and run(connection, _IS_USED, name=name):
            check_same_method(name, earlier, declaration)
        run(connection, _STORE, name=name, settings=Jsonb(declaration))
