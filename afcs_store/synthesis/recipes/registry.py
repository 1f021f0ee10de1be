"""The built-in recipes by name, and a recipe with a user's settings applied."""

from collections.abc import Iterator, Mapping
from typing import Any

import msgspec
from msgspec.structs import replace

from afcs_store.errors import UsageError
from afcs_store.synthesis import afcs, paper
from afcs_store.synthesis.baselines import (
    chunk,
    entigraph,
    fact_qa,
    fact_seeking,
    nemotron,
    raw,
    sog,
    wrap,
)
from afcs_store.synthesis.options import FactOptions, Options
from afcs_store.synthesis.recipe import Recipe
from afcs_store.synthesis.recipes import ablations

DEFAULT = "afcs"

RECIPES = {
    "afcs": afcs.RECIPE,
    "afcs-paper": paper.RECIPE,
    "entity": paper.ENTITY,
    "raw": raw.RECIPE,
    "wrap": wrap.RECIPE,
    "nemotron-cc": nemotron.RECIPE,
    "fact-qa": fact_qa.RECIPE,
    "fact-seeking": fact_seeking.RECIPE,
    "chunk": chunk.CHUNK,
    "paragraph": chunk.PARAGRAPH,
    "entigraph": entigraph.RECIPE,
    "sog": sog.RECIPE,
}


def recipe_named(name: str, settings: Mapping[str, Any] | None = None) -> Recipe:
    """A built-in recipe with these settings, or a user's own that they declare."""
    given = dict(settings or {})
    try:
        like = _method_of(name, given)
        recipe = RECIPES[like]
        if foreign := given.keys() - recipe.options.__struct_fields__:
            raise ValueError(f"`{min(foreign)}` does not apply to {like}. Leave it out")
        if name not in RECIPES:
            given["like"] = like
        options = msgspec.convert(msgspec.to_builtins(recipe.options) | given, type(recipe.options))
        if isinstance(options, FactOptions):
            recipe = ablations.adapted(recipe, options)
        for fault in _faults(name, recipe, options):
            raise ValueError(fault)
    except ValueError as error:
        raise UsageError(f"Bad setting for recipe {name!r}: {error}.") from None
    prompts = dict.fromkeys((*recipe.prompts, *options.prompts))
    return replace(recipe, prompts=tuple(prompts), options=options)


def known_settings(name: str, stored: Mapping[str, Any]) -> dict[str, Any]:
    """Those of a recipe's stored settings that this release has. Another may have had more."""
    known = RECIPES[_method_of(name, stored)].options.__struct_fields__
    return {setting: value for setting, value in stored.items() if setting in known}


def _method_of(name: str, settings: Mapping[str, Any]) -> str:
    like = name if name in RECIPES else settings.get("like") or settings.get("facts_from")
    if like is None:
        raise UsageError(
            f"There is no recipe {name!r}. The built-in ones are: {', '.join(RECIPES)}. "
            f"To declare your own, set `like` under [recipes.{name}] in afcs.toml."
        )
    return _built_in(like)


def _built_in(name: object) -> str:
    if not isinstance(name, str) or name not in RECIPES:
        raise ValueError(f"{name!r} is none of the built-in recipes ({', '.join(RECIPES)})")
    return name


def _faults(name: str, recipe: Recipe, options: Options) -> Iterator[str]:
    """`recipe` still has its default settings."""
    defaults = msgspec.structs.asdict(recipe.options)
    for setting in (each for each in defaults if getattr(options, each) != defaults[each]):
        if name in RECIPES and setting in ("like", "facts_from", "prompts"):
            yield f"`{setting}` is for a recipe of your own. Give it a name that is not built in"
        if options.facts_from and setting in ("verify", "extractor"):
            yield f"`{setting}` does not apply to facts that are {options.facts_from}'s"
    if options.facts_from and not isinstance(options, FactOptions):
        yield f"`facts_from` does not apply to {options.like}, which has no facts. Leave it out"
    if options.facts_from and "verify" not in RECIPES[_built_in(options.facts_from)].steps:
        yield f"{options.facts_from} extracts no facts. Take them from {DEFAULT}"
    styles, usable = getattr(options, "styles", None) or (), ", ".join(recipe.prompts)
    for style in set(styles) - {*recipe.prompts, *options.prompts}:
        yield f"the style {style!r} is not under `prompts`, nor one of {usable}"
    for prompt in set(options.prompts) - {*recipe.prompts, *styles}:
        yield f"the prompt {prompt!r} is not under `styles`, nor one of {usable}"
