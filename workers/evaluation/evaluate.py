"""Runs the yardsticks that need a model: `afcs eval` and the coverage judge."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from msgspec.structs import replace

from afcs_store.db.core import declarations
from afcs_store.db.read import comparison
from afcs_store.errors import UsageError
from afcs_store.evaluation import claims, recall
from afcs_store.evaluation.gold import Claim, Passage, Split, read_gold
from afcs_store.evaluation.judge import Case, JudgeReport, excerpt, is_covered
from afcs_store.evaluation.judge_pairs import PAIRS
from afcs_store.evaluation.rates import Agreement, Rate
from afcs_store.settings import Settings, load_settings
from afcs_store.store import Store
from afcs_store.synthesis.model import EngineError, Reply, Request
from afcs_store.synthesis.recipes.registry import DEFAULT, recipe_named
from afcs_store.synthesis.records import STAGES
from afcs_store.synthesis.session import ModelSession
from afcs_store.workers.engines import open_model, open_nli
from afcs_store.workers.evaluation.scratch import run_recipe, scratch_store
from afcs_store.workers.options import Progress
from afcs_store.workers.setup import Setup

NLI_CONCURRENCY = 256

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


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
    return asyncio.run(_verify(items, recipe, free_checks, _settings(recipe, threshold, settings)))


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


def judge_coverage(
    store: Store,
    recipes: Sequence[str] = (),
    *,
    facts_of: str = DEFAULT,
    sample: int = 200,
    seed: int = 0,
    pairs: str | Path | None = None,
) -> JudgeReport:
    """Have the store's model look for a sample of one recipe's facts in each recipe's text.

    `pairs` is a file of labelled claims to check the judge on, in place of the built-in pairs.
    """
    declarations.known(store.database, [facts_of, *recipes])
    labelled = _labelled(Path(pairs)) if pairs else PAIRS
    recipes = recipes or comparison.recipes_in_use(store.database)
    facts = comparison.references(store.database, facts_of, recipes, sample, seed)
    if not facts:
        raise UsageError(
            f"The recipe {facts_of} has no supported fact in a document that was ingested for "
            f"{' and '.join(recipes) or 'it'}. Run `afcs work`, or check --recipe and --facts-of."
        )
    cases = {recipe: _cases(store, recipe, facts) for recipe in recipes}
    return asyncio.run(_judge(store.settings, labelled, facts_of, cases))


def _settings(recipe: str, threshold: float | None, given: dict[str, Any]) -> Settings:
    settings = load_settings(**given)
    options = settings.recipes.get(recipe, {})
    if threshold is not None:
        options = options | {"threshold": threshold}
    recipe_named(recipe, options)
    return replace(settings, recipes=settings.recipes | {recipe: options})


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


async def _judge(
    settings: Settings,
    labelled: list[tuple[Case, bool]],
    facts_of: str,
    cases: dict[str, list[Case]],
) -> JudgeReport:
    setup = await Setup.of(settings)
    async with _open(setup, nli=False) as (session, concurrency):
        judge = partial(is_covered, session)
        checked = await map_concurrently(judge, [case for case, _ in labelled], concurrency)
        verdicts = {
            name: await map_concurrently(judge, own, concurrency) for name, own in cases.items()
        }
    labels = (label for _, label in labelled)
    return JudgeReport(
        model=setup.choice.model,
        check=Agreement.of(zip(labels, map(bool, checked), strict=True)),
        facts_of=facts_of,
        covered={name: Rate.of(map(bool, own)) for name, own in verdicts.items()},
        no_reply=sum(own.count(None) for own in verdicts.values()),
    )


def _labelled(file: Path) -> list[tuple[Case, bool]]:
    items = [item for item in read_gold(file, Claim) if item.label]
    if len({item.is_true for item in items}) < 2:
        raise UsageError(f"{file} cannot check a judge. Give it both true and false labels.")
    return [(Case(f"{i.title or ''}\n{i.evidence}", i.claim), bool(i.is_true)) for i in items]


def _cases(store: Store, recipe: str, facts: list[comparison.Reference]) -> list[Case]:
    texts = comparison.texts(store.database, recipe, [fact.document_id for fact in facts])
    return [
        Case(excerpt(texts[f.document_id], f.statement), f.statement, f.evidence, f.topic)
        for f in facts
    ]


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


async def map_concurrently(
    run: Callable[[Item], Awaitable[Outcome]], items: Sequence[Item], concurrency: int
) -> list[Outcome]:
    """Run on each item, `concurrency` at a time. A task an item could take gigabytes."""
    waiting = enumerate(items)
    outcomes: dict[int, Outcome] = {}

    async def take_turns() -> None:
        for position, item in waiting:
            outcomes[position] = await run(item)

    await asyncio.gather(*(take_turns() for _ in range(concurrency)))
    return [outcomes[position] for position in range(len(items))]
