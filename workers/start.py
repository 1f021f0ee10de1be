"""Starts a worker: checks the pin, opens the models, and stops cleanly on a signal."""

import asyncio
import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

from afcs_store.db.core import pins
from afcs_store.errors import AfcsError
from afcs_store.store import Store
from afcs_store.synthesis.recipes.registry import DEFAULT
from afcs_store.synthesis.session import ModelSession
from afcs_store.workers import conflicts
from afcs_store.workers.blocking import run_blocking
from afcs_store.workers.embedding import with_embedding
from afcs_store.workers.loop import Loop, on_signal
from afcs_store.workers.options import Progress, WorkOptions, WorkReport
from afcs_store.workers.recipe_client import RecipeClient
from afcs_store.workers.setup import Setup
from afcs_store.workers.transactions import Transactions

log = logging.getLogger(__name__)


def work(store: Store, progress: Progress | None = None, **options: Any) -> WorkReport:
    """Run a worker until the queue is drained. Keyword arguments are fields of `WorkOptions`."""
    return run_blocking(work_async(store, progress, **options))


async def work_async(
    store: Store, progress: Progress | None = None, stop: asyncio.Event | None = None, **given: Any
) -> WorkReport:
    """`work` as a coroutine. Setting `stop` does what SIGTERM does."""
    options = WorkOptions.of(given)
    with _with_metrics(progress, options.metrics) as progress:
        stop = stop or asyncio.Event()
        synthesize = partial(_work, store, progress=progress, stop=stop)
        return await with_embedding(store, options, progress, stop, synthesize)


def check_pins(store: Store, recipes: Sequence[str]) -> None:
    """Raise if the settings are not those that these recipes, or the default one, were run with.

    A worker checks only the recipes that have work, and a finished store has none.
    """

    async def check() -> None:
        pinned = await Transactions(store.database).run(pins.current)
        exported = recipes or ([DEFAULT] if DEFAULT in pinned else list(pinned))
        if pinned.keys() & exported:
            await prepare(store, WorkOptions(recipes=recipes), also=exported)

    run_blocking(check())


async def prepare(store: Store, options: WorkOptions, also: Sequence[str] = ()) -> RecipeClient:
    """Check the settings and the pins, before a model takes minutes to load."""
    setup = await Setup.of(store.settings, store.database, options.recipes)
    client = RecipeClient(store.database, setup, options)
    await client.check_pins(also)
    return client


async def _work(
    store: Store, options: WorkOptions, progress: Progress | None, stop: asyncio.Event
) -> WorkReport:
    client = await prepare(store, options)
    setup = client.setup
    if not await client.needs_model():
        await client.close_report()
        return client.report
    if setup.choice.notice:
        log.warning(setup.choice.notice)
    async with setup.open() as (engine, nli):
        if stop.is_set():
            return WorkReport(stopped_by="signal")
        await client.use(engine, nli)
        await client.set_pins()
        try:
            with on_signal(stop.set):
                report = await Loop(client, progress).run(stop)
        except AfcsError:
            await client.release_unused_pins()  # or putting the settings right would need --repin
            raise
        if setup.prompts and not (report.stopped_by or options.stages):
            session = ModelSession(engine, setup.prompts, nli)
            await conflicts.keep_up(store, (session, options.concurrency or engine.concurrency))
        return report


@contextmanager
def _with_metrics(progress: Progress | None, address: str | None) -> Iterator[Progress | None]:
    if address is None:
        yield progress
        return
    from afcs_store.workers.metrics import serving

    with serving(address) as follow:

        def tell_both(report: WorkReport) -> None:
            follow(report)
            if progress:
                progress(report)

        yield tell_both
