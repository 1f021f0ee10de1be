"""What the settings come to: the prompts, the engine, the model and the verifier."""

import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, nullcontext
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Self

import msgspec

from afcs_store.db.pins import Pin
from afcs_store.settings import Settings
from afcs_store.synthesis.model import NliModel
from afcs_store.synthesis.recipes import Recipe, recipe_named
from afcs_store.synthesis.templates import Prompt, load_prompts
from afcs_store.workers.engines import Engine, EngineChoice, choose_engine, open_model, open_nli

_SMALL = re.compile(r"[-_:/](?:\d{2,3}M|[0-2](?:\.\d+)?B)\b", re.IGNORECASE)
"""A size under three billion parameters in a model's name. "A3B" and "1M" of context are none."""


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
        """A small model cannot judge facts: one of 360M parameters rejects most true ones."""
        if self.settings.verifier:
            return self.settings.verifier == "nli"
        is_small = _SMALL.search(self.choice.model) and find_spec("transformers")
        return self.choice.engine == "local" or bool(is_small)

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
