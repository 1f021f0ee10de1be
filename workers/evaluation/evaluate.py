"""Runs `afcs eval verify` and `afcs eval extract`."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from afcs_store.errors import UsageError
from afcs_store.evaluation import claims, recall
from afcs_store.evaluation.gold import Claim, Passage, Split, read_gold
from afcs_store.settings import Settings, load_settings
from afcs_store.synthesis.model import EngineError, Reply, Request
from afcs_store.synthesis.recipes.registry import DEFAULT, recipe_named
from afcs_store.synthesis.records import STAGES
from afcs_store.synthesis.session import ModelSession
from afcs_store.workers.blocking import run_blocking
from afcs_store.workers.engines import open_model, open_nli
from afcs_store.workers.evaluation.models import map_concurrently
from afcs_store.workers.evaluation.scratch import run_recipe, scratch_store
from afcs_store.workers.options import Progress
from afcs_store.workers.setup import Setup

NLI_CONCURRENCY = 256


def evaluate_verify(
    file: str | Path,
    *,
    recipe: str = DEFAULT,
    free_checks: bool = True,
    threshold: float | None = None,
    split: Split | None = None,
    limit: int | None = None,
    **settings: Any,
) -> claims.VerifierReport:
    """Verify a file's claims. This needs no store. Other keyword arguments are settings."""
    items = read_gold(Path(file), Claim, split, limit)
    return run_blocking(_verify(items, recipe, free_checks, _settings(recipe, threshold, settings)))


def evaluate_extract(
    file: str | Path,
    *,
    recipe: str = DEFAULT,
    samples: bool = False,
    threshold: float | None = None,
    split: Split | None = None,
    limit: int | None = None,
    progress: Progress | None = None,
    **settings: Any,
) -> recall.RecallReport:
    """Run a recipe on a file's texts or tables in a scratch store, and look for the gold."""
    passages = read_gold(Path(file), Passage, split, limit)
    records = [recall.record_of(passage, position) for position, passage in enumerate(passages)]
    chosen = _settings(recipe, threshold, settings)
    method = recipe_named(recipe, chosen.recipes[recipe])
    if not (samples or "verify" in method.steps or method.options.facts_from):
        raise UsageError(f"The recipe {recipe} keeps no facts. Add --samples to look in its text.")
    with scratch_store(chosen) as store:
        run = run_recipe(store, records, recipe, STAGES if samples else STAGES[:2], progress)
    return recall.report(passages, run, samples=samples)


def _settings(recipe: str, threshold: float | None, given: dict[str, Any]) -> Settings:
    settings = load_settings(**given)
    options = settings.recipes.get(recipe, {})
    if threshold is not None:
        options = options | {"threshold": threshold}
    recipe_named(recipe, options)
    # A weak model is measured here, not refused.
    return replace(settings, recipes=settings.recipes | {recipe: options}, check_model=False)


async def _verify(
    items: list[Claim], name: str, free_checks: bool, settings: Settings
) -> claims.VerifierReport:
    setup = await Setup.of(settings)
    recipe = setup.recipe(name)
    if "verify" not in recipe.steps or not getattr(recipe.options, "verify", False):
        raise UsageError(f"The recipe {name} verifies nothing. Give another --recipe.")
    async with _open(setup, nli=setup.uses_nli and recipe.takes_nli) as (session, concurrency):
        decide = partial(claims.decide, session, recipe=recipe, free_checks=free_checks)
        decisions = await map_concurrently(decide, items, concurrency)
        return claims.report((session.nli or session.model).name, items, decisions)


class _Unloaded:
    """Takes the generating model's place where an NLI model does all the work."""

    name = "none"

    async def complete(self, request: Request) -> Reply:
        raise EngineError("The recipe asked the generating model. Use --verifier model.")


@asynccontextmanager
async def _open(setup: Setup, *, nli: bool) -> AsyncIterator[tuple[ModelSession, int]]:
    """Open the NLI model or the generating one, with the number of calls that keep it busy."""
    if nli:
        async with open_nli(setup.settings) as model:
            yield ModelSession(_Unloaded(), setup.prompts, model), NLI_CONCURRENCY
    else:
        async with open_model(setup.choice, setup.settings) as engine:
            yield ModelSession(engine, setup.prompts), engine.concurrency
