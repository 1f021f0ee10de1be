"""Checks each thing that a worker needs, in the order that it needs them."""

from collections.abc import AsyncIterator
from typing import Any

from msgspec import Struct

from afcs_store.errors import AfcsError
from afcs_store.store import Store
from afcs_store.synthesis.recipes.registry import DEFAULT
from afcs_store.workers.engines import gpus
from afcs_store.workers.model_check import Trial
from afcs_store.workers.options import WorkOptions
from afcs_store.workers.recipe_client import RecipeClient
from afcs_store.workers.setup import Setup


class Check(Struct, frozen=True):
    check: str
    ok: bool
    detail: str


async def examine(**settings: Any) -> AsyncIterator[Check]:
    """Ends at the first check that fails, since the later ones stand on it."""
    name = "store"
    try:
        with Store(**settings) as store:
            [(version,)] = store.sql("SHOW server_version")
            where = "outside" if store.settings.database_url else f"in {store.settings.home}"
            yield Check(name, True, f"PostgreSQL {version}, {where}")
            name = "engine"
            setup = await Setup.of(store.settings, store.database)
            yield Check(name, True, f"{setup.choice.engine} with {setup.choice.model}")
            if setup.choice.engine == "vllm" and (cards := gpus.find_gpus()):
                name = "gpu"
                options = gpus.fitted(setup.choice.model, store.settings.engine_options, cards)
                each = gpus.group_size(options)
                yield Check(name, True, f"{gpus.describe(cards)}, {each} for each worker")
            name = "pin"
            await RecipeClient(store.database, setup, WorkOptions()).check_pins()
            yield Check(name, True, "no queued recipe is pinned to other settings")
            name = "model"
            async with setup.open() as (engine, nli):
                yield Check(name, True, f"open, for {engine.concurrency} calls at once")
                trial = Trial(setup, engine, nli)
                name = "verifier"
                if fault := await trial.verifier_fault():
                    raise AfcsError(fault)
                yield Check(name, True, f"{setup.verifier} tells a true claim from a false one")
                name = "extract"
                if fault := await trial.recipe_fault(setup.recipe(DEFAULT)):
                    raise AfcsError(fault)
                yield Check(name, True, f"{engine.name} finds facts in a plain text")
    except AfcsError as error:
        yield Check(name, False, str(error))
