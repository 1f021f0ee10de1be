"""Reads the recipes that a user declares in afcs.toml into a form that any process can use."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from afcs_store.errors import UsageError
from afcs_store.synthesis.recipes.registry import RECIPES, recipe_named
from afcs_store.synthesis.templates import own_prompt, read_prompt

Declaration = dict[str, Any]
"""A recipe's settings, with the text of each prompt file in place of its name."""

_NAME = re.compile(r"(?!search$)\w[\w.-]{0,39}")


def declared(tables: Mapping[str, dict[str, Any]]) -> dict[str, Declaration]:
    """Checks the settings of every recipe, and returns those that are not built in."""
    found = {}
    for name, table in tables.items():
        options = recipe_named(name, table).options
        if name in RECIPES:
            continue
        if not _NAME.fullmatch(name):
            raise UsageError(
                f"A recipe cannot be named {name!r}. Use up to 40 letters, digits, dots and "
                "dashes, other than `search`."
            )
        texts = {prompt: read_prompt(Path(file)) for prompt, file in options.prompts.items()}
        for prompt, text in texts.items():
            own_prompt(options.prompts[prompt], text)
        found[name] = table | {"like": options.like, "prompts": texts}
    return found


def with_fact_sources(names: Iterable[str], own: Mapping[str, Declaration]) -> list[str]:
    """These recipes, and those whose facts they use. Raises on a name that is not known."""
    needed = ((name, recipe_named(name, own.get(name)).options.facts_from) for name in names)
    return list(dict.fromkeys(name for pair in needed for name in pair if name))


def check_same_method(name: str, stored: Declaration, wanted: Declaration) -> None:
    """Results that one method made would mean nothing to another."""
    for setting in ("like", "facts_from"):
        if stored.get(setting) != wanted.get(setting):
            raise UsageError(
                f"The store has the recipe {name!r} with `{setting}` "
                f"{stored.get(setting) or 'unset'}, not {wanted.get(setting) or 'unset'}. "
                "Put that back, or declare the new recipe under another name."
            )
