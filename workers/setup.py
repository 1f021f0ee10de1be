"""What the settings come to: the prompts, the engine, the model and the verifier."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, nullcontext
from dataclasses import dataclass
from typing import Self

import msgspec

from afcs_store.db.pins import Pin
from afcs_store.settings import Settings
from afcs_store.synthesis.model import NliModel
from afcs_store.synthesis.recipes import Recipe, recipe_named
from afcs_store.synthesis.templates import Prompt, load_prompts
from afcs_store.workers.engines import Engine, EngineChoice, choose_engine, open_model, open_nli


@dataclass(frozen=True)
class Setup:
    settings: Settings
    prompts: dict[str, Prompt]
    choice: EngineChoice

    @classmethod
    async def of(cls, settings: Settings) -> Self:
        """Finds every bad setting, and loads no model."""
        for name, options in settings.recipes.items():
            recipe_named(name, options)
        return cls(settings, load_prompts(settings.prompts), await choose_engine(settings))

    @property
    def uses_nli(self) -> bool:
        """The models that `local` can run are too small to judge their own facts."""
        default = "nli" if self.choice.engine == "local" else "model"
        return (self.settings.verifier or default) == "nli"

    @property
    def verifier(self) -> str:
        return self.settings.nli_model if self.uses_nli else self.choice.model

    def recipe(self, name: str) -> Recipe:
        return recipe_named(name, self.settings.recipes.get(name))

    def pin(self, name: str) -> Pin:
        recipe = self.recipe(name)
        versions = {prompt: self.prompts[prompt].version for prompt in recipe.prompts}
        options = msgspec.to_builtins(recipe.options)
        verifier = self.verifier if recipe.takes_nli else self.choice.model
        return Pin(name, self.choice.model, verifier, versions, options)

    @asynccontextmanager
    async def open(self) -> AsyncIterator[tuple[Engine, NliModel | None]]:
        verifier = open_nli(self.settings) if self.uses_nli else nullcontext()
        async with open_model(self.choice, self.settings) as engine, verifier as nli:
            yield engine, nli
