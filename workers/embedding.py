"""Turns the embed stage on, and runs it alone or beside the recipes' stages."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from functools import partial

from msgspec.structs import replace

from afcs_store.db.vectors import embed_tasks, embeddings
from afcs_store.embedders import open_embedder
from afcs_store.store import Store
from afcs_store.workers.embed_loop import EmbedLoop
from afcs_store.workers.engines.embedding import AsyncEmbedder
from afcs_store.workers.options import Progress, WorkOptions, WorkReport
from afcs_store.workers.signals import on_signal
from afcs_store.workers.transactions import Transactions

Synthesize = Callable[[WorkOptions], Awaitable[WorkReport]]

log = logging.getLogger(__name__)


async def with_embedding(
    store: Store,
    options: WorkOptions,
    progress: Progress | None,
    stop: asyncio.Event,
    synthesize: Synthesize,
) -> WorkReport:
    """Naming the stage turns it on. A worker that names none includes it, if it is on."""
    if not (embedder := await _prepare(store, options)):
        return await synthesize(options)
    others = [stage for stage in options.stages if stage != "embed"]
    if options.stages and not others:
        loop = EmbedLoop(store.database, embedder, options, progress)
        return await _finish(loop, asyncio.create_task(loop.run()), options, stop)
    # The limits on calls and tokens are meant for the recipes' model.
    loop = EmbedLoop(store.database, embedder, WorkOptions(lease=options.lease), None)
    running = asyncio.create_task(loop.run())
    running.add_done_callback(_warn_of_failure)
    try:
        report = await synthesize(replace(options, stages=others))
    except BaseException:
        loop.end()
        await asyncio.wait([running])
        raise
    if report.stopped_by:
        loop.end()
    embedded = await _finish(loop, running, options, stop)
    report.embedded = embedded.embedded
    report.failed_tasks += embedded.failed_tasks
    report.stopped_by = report.stopped_by or embedded.stopped_by
    return report


async def _prepare(store: Store, options: WorkOptions) -> AsyncEmbedder | None:
    """The embedder of a worker that is to embed, with the stage on and every document queued."""
    is_named = "embed" in options.stages
    if options.stages and not is_named:
        return None
    transact = Transactions(store.database).run
    pin = await transact(embeddings.pinned)
    if not (pin or is_named):
        return None
    model = store.settings.embed_model or (pin and pin.model)
    embedder = AsyncEmbedder(open_embedder(store.settings, model))
    if is_named:
        await transact(embeddings.require_pgvector)
        wanted = await embedder.probe()
        await transact(partial(embeddings.turn_on, wanted=wanted, replace=options.repin))
    while await transact(embed_tasks.queue_more):
        pass
    return embedder


async def _finish(
    loop: EmbedLoop, running: asyncio.Task[WorkReport], options: WorkOptions, stop: asyncio.Event
) -> WorkReport:
    loop.may_drain = options.drain
    stopping = asyncio.create_task(stop.wait())
    with on_signal(stop.set):
        try:
            await asyncio.wait([running, stopping], return_when=asyncio.FIRST_COMPLETED)
        finally:
            stopping.cancel()
            loop.end()
        report = await running
    if stop.is_set():
        report.stopped_by = "signal"
    return report


def _warn_of_failure(running: asyncio.Task[WorkReport]) -> None:
    if not running.cancelled() and (error := running.exception()):
        log.warning("Embedding has stopped, and the other stages go on. %s", error)
