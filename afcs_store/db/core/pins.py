"""The pin: the model, verifier, prompts and settings that a recipe's new work must use."""

from typing import Any

import msgspec
from sqlalchemy import select, text, update

from afcs_store.db.driver import Connection, column, run
from afcs_store.db.tables import pins
from afcs_store.errors import AfcsError

_RELEASE = """
    UPDATE afcs.pins p SET current = false
    WHERE current AND recipe = ANY(%(recipes)s)
      AND NOT EXISTS (SELECT FROM afcs.usage WHERE recipe = p.recipe)
      AND NOT EXISTS (SELECT FROM afcs.tasks WHERE recipe = p.recipe AND state = 'running')
"""
# With one recipe there is nothing to choose from, and the samples need not be searched.
_WITH_SAMPLES = """
    SELECT recipe FROM (SELECT recipe, count(*) OVER () FROM afcs.pins GROUP BY recipe) p
    WHERE CASE WHEN count = 1 THEN true ELSE EXISTS (
        SELECT FROM afcs.samples WHERE current AND recipe = p.recipe OFFSET 0
    ) END
    ORDER BY recipe
"""


class Pin(msgspec.Struct, frozen=True):
    recipe: str
    model: str
    verifier: str
    prompts: dict[str, str]
    options: dict[str, Any]


def current(connection: Connection) -> dict[str, tuple[int, Pin]]:
    """Each recipe's pin with its id."""
    rows = connection.execute(select(pins).where(pins.c.current))
    return {row.recipe: (row.id, msgspec.convert(row, Pin, from_attributes=True)) for row in rows}


def check(connection: Connection, wanted: Pin) -> int | None:
    """The id of the recipe's pin, if it has one to go on with. Raises if that differs."""
    id, pinned = current(connection).get(wanted.recipe, (None, wanted))
    if differences := _differences(pinned, wanted):
        raise AfcsError(
            f"This worker differs from what the store has pinned for the recipe {wanted.recipe}: "
            f"{'; '.join(differences)}. Use the pinned settings, or run `afcs work --repin` "
            "to use these for new work."
        )
    return None if _is_outdated(pinned, wanted) else id


def hold(connection: Connection, wanted: Pin, *, replace: bool = False) -> int:
    """The id of the wanted pin, which is set if there is none or `replace` allows it."""
    connection.execute(text("LOCK afcs.pins IN EXCLUSIVE MODE"))  # workers start together
    _, pinned = current(connection).get(wanted.recipe, (None, wanted))
    is_replaced = replace if _differences(pinned, wanted) else _is_outdated(pinned, wanted)
    if is_replaced:
        connection.execute(update(pins).where(pins.c.recipe == wanted.recipe).values(current=False))
    new = pins.insert().values(current=True, **msgspec.structs.asdict(wanted)).returning(pins.c.id)
    return check(connection, wanted) or int(connection.execute(new).scalar_one())


def release_unused(connection: Connection, recipes: list[str]) -> None:
    """Unpin the recipes for which no model has answered yet, and none is being asked."""
    run(connection, _RELEASE, recipes=recipes)


def recipes_with_samples(connection: Connection) -> list[str]:
    return column(connection, _WITH_SAMPLES)


def _is_outdated(pinned: Pin, wanted: Pin) -> bool:
    """Whether a release has changed the recipe's method since, and so its prompts and defaults."""
    return bool(pinned.options.get("version", 1) < wanted.options.get("version", 1))


def _differences(pinned: Pin, wanted: Pin) -> list[str]:
    """A setting that only one of them has came or went with a release, and is no difference."""
    if _is_outdated(pinned, wanted):
        pinned = msgspec.structs.replace(pinned, prompts=wanted.prompts, options=wanted.options)
    shared = [name for name in wanted.options if name in pinned.options and name != "prompts"]

    def parts(pin: Pin) -> dict[str, object]:
        prompts = {f"prompt {name}": version for name, version in pin.prompts.items()}
        options = {name: pin.options[name] for name in shared}
        return {"model": pin.model, "verifier": pin.verifier, **prompts, **options}

    old, new = parts(pinned), parts(wanted)
    return [
        f"{name} is {new.get(name, 'unset')}, not {old.get(name, 'unset')}"
        for name in old | new
        if old.get(name) != new.get(name)
    ]
