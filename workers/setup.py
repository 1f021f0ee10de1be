"""What the settings come to: the prompts, the engine, the model and the verifier."""

import asyncio
import re
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, nullcontext
from dataclasses import dataclass, field, replace
from functools import cached_property
from importlib.util import find_spec
from typing import Self

import msgspec

from afcs_store.db.core import declarations
from afcs_store.db.core.pins import Pin
from afcs_store.db.driver import Database
from afcs_store.embedders import open_embedder
from afcs_store.settings import Settings
from afcs_store.synthesis.model import EngineError, NliModel, Reply, Request
from afcs_store.synthesis.recipe import Recipe
from afcs_store.synthesis.recipes.declaring import (
    Declaration,
    check_same_method,
    declared,
    with_fact_sources,
)
from afcs_store.synthesis.recipes.registry import RECIPES, recipe_named
from afcs_store.synthesis.templates import Prompt, load_prompts, own_prompt
from afcs_store.workers.engines import Engine, EngineChoice, choose_engine, open_model, open_nli
from afcs_store.workers.engines.contract import reply_options
from afcs_store.workers.engines.embedding import AsyncEmbedder

_SMALL = re.compile(r"[-_:/](?:\d{2,3}M|[0-2](?:\.\d+)?B)\b", re.IGNORECASE)
"""A size under three billion parameters in a model's name. "A3B" and "1M" of context are none."""
NO_MODEL = "none"


@dataclass(frozen=True)
class Setup:
    settings: Settings
    prompts: dict[str, Prompt]
    choice: EngineChoice
    own: dict[str, Declaration] = field(default_factory=dict)
    """The recipes that the settings declare."""
    stored: dict[str, Declaration] = field(default_factory=dict)
    """Those that the store has. The settings win."""

    @classmethod
    async def of(
        cls, settings: Settings, database: Database | None = None, recipes: Sequence[str] = ()
    ) -> Self:
        """Finds every bad setting, and loads no model. `recipes` are the only ones to be run."""
        own = declared(settings.recipes)
        stored = await asyncio.to_thread(_stored, database) if database else {}
        bare = cls(settings, {}, EngineChoice(engine="server", model=NO_MODEL), own, stored)
        if recipes and not any(bare.recipe(name).prompts for name in recipes):
            return bare
        prompts = load_prompts(settings.prompts)
        return replace(bare, prompts=prompts, choice=await choose_engine(settings))

    def __post_init__(self) -> None:
        for name in self.own.keys() & self.stored.keys():
            check_same_method(name, self.stored[name], self.own[name])

    @property
    def uses_nli(self) -> bool:
        """A small model cannot judge facts: one of 360M parameters rejects most true ones."""
        if self.settings.verifier:
            return self.settings.verifier == "nli"
        is_small = _SMALL.search(self.choice.model) and find_spec("transformers")
        return self.choice.engine == "local" or bool(is_small)

    @property
    def verifier(self) -> str:
        return self.settings.nli_model if self.uses_nli else self.choice.model

    def scope(self, names: Sequence[str] = ()) -> list[str]:
        """These recipes with those whose facts they use. With no names, every recipe."""
        known = self.stored | self.own
        return with_fact_sources(names or [*RECIPES, *known], known)

    def recipe(self, name: str) -> Recipe:
        recipe = recipe_named(name, (self.settings.recipes | self.stored | self.own).get(name))
        return msgspec.structs.replace(recipe, embedder=self._embed) if recipe.embeds else recipe

    def pin(self, name: str) -> Pin:
        recipe = self.recipe(name)
        own = {each: own_prompt(each, text) for each, text in recipe.options.prompts.items()}
        versions = {prompt: (self.prompts | own)[prompt].version for prompt in recipe.prompts}
        model = self.choice.model if recipe.prompts else NO_MODEL
        verifier = self.verifier if recipe.takes_nli else model
        engine_options = reply_options(self.settings) if recipe.prompts else {}
        options = msgspec.to_builtins(recipe.options)
        options |= {"engine_options": engine_options, "version": recipe.version}
        return Pin(name, model, verifier, versions, options)

    @asynccontextmanager
    async def open(self) -> AsyncIterator[tuple[Engine, NliModel | None]]:
        if not self.prompts:
            yield _NoEngine(), None
            return
        verifier = open_nli(self.settings) if self.uses_nli else nullcontext()
        async with open_model(self.choice, self.settings) as engine, verifier as nli:
            yield engine, nli

    @cached_property
    def _embedder(self) -> AsyncEmbedder:
        return AsyncEmbedder(open_embedder(self.settings))

    async def _embed(self, text: str) -> tuple[str, list[float], int]:
        embedded = await self._embedder.embed([text])
        return self._embedder.name, embedded.vectors[0].tolist(), embedded.tokens


class _NoEngine:
    """For recipes that ask no model, so that none has to be installed or loaded."""

    name = NO_MODEL
    concurrency = 64

    async def complete(self, request: Request) -> Reply:
        raise EngineError("This worker was started without a model.")


def _stored(database: Database) -> dict[str, Declaration]:
    with database.begin() as connection:
        return declarations.stored(connection)
