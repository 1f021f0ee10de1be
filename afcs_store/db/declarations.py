"""The recipes that users have declared. The store holds them, so every process decides alike."""

from collections.abc import Callable, Sequence
from functools import cache

import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import JSONB, insert

from afcs_store.db.driver import Connection, Database, column, run
from afcs_store.db.tables import metadata, required
from afcs_store.settings import Settings
from afcs_store.synthesis.declaring import Declaration, check_same_method, declared, with_lenders
from afcs_store.synthesis.recipes import RECIPES, Recipe, recipe_named

declarations = sa.Table(
    "declarations",
    metadata,
    required("recipe", sa.Text, primary_key=True),
    required("settings", JSONB),
)

_SETTINGS = """
    SELECT recipe, coalesce(p.options, d.settings), d.recipe IS NOT NULL
    FROM public.declarations d FULL JOIN public.pins p USING (recipe)
    ORDER BY recipe
"""
_IS_USED = "SELECT EXISTS (SELECT FROM afcs.documents WHERE %(name)s = ANY(recipes))"


def recipes(connection: Connection) -> Callable[[str], Recipe]:
    """Each recipe by name as it is pinned or else declared, and not as this process has it."""
    settings = {name: options for name, options, _ in run(connection, _SETTINGS)}
    return cache(lambda name: recipe_named(name, settings.get(name)))


def stored(connection: Connection) -> dict[str, Declaration]:
    return {name: options for name, options, is_own in run(connection, _SETTINGS) if is_own}


def names(connection: Connection) -> list[str]:
    """Of every recipe that a document can have."""
    return [*RECIPES, *stored(connection)]


def known(database: Database, wanted: Sequence[str]) -> list[str]:
    """These names, once each is found to be a recipe of the store. With none, all of them."""
    with database.begin() as connection:
        with_lenders(wanted, stored(connection))
        return list(wanted) or names(connection)


def declare(database: Database, settings: Settings, wanted: Sequence[str]) -> list[str]:
    """Store what the settings declare of these recipes, and return all that documents need."""
    own = declared({name: table for name, table in settings.recipes.items() if name in wanted})
    with database.begin() as connection:
        for name, declaration in own.items():
            _store(connection, name, declaration)
        return with_lenders(wanted, stored(connection))


def _store(connection: Connection, name: str, declaration: Declaration) -> None:
    """This is what holds until the first work, which pins the recipe."""
    run(connection, "LOCK afcs.declarations IN EXCLUSIVE MODE")
    if (earlier := stored(connection).get(name)) and column(connection, _IS_USED, name=name)[0]:
        check_same_method(name, earlier, declaration)
    new = insert(declarations).values(recipe=name, settings=declaration)
    connection.execute(
        new.on_conflict_do_update(index_elements=["recipe"], set_={"settings": declaration})
    )
