"""The embed stage: turns it on, and runs it alone or beside the recipes' stages."""

import asyncio
import logging
from collections import Counter
from collections.abc import Awaitable, Callable, Iterable, Sequence
from functools import partial

from msgspec.structs import replace

from afcs_store.db.core.queue import TaskStage
from afcs_store.db.driver import Database
from afcs_store.db.vectors import embed_tasks, embeddings
from afcs_store.db.vectors.embed_tasks import Made
from afcs_store.embedders import open_embedder
from afcs_store.store import Store
from afcs_store.synthesis.model import CallError
from afcs_store.workers.engines.embedding import AsyncEmbedder
from afcs_store.workers.loop import Loop, on_signal
from afcs_store.workers.options import Progress, WorkOptions, WorkReport
from afcs_store.workers.queue_client import QueueClient, RunningTask
from afcs_store.workers.transactions import Transactions

Synthesize = Callable[[WorkOptions], Awaitable[WorkReport]]

BATCHES = 4
"""Under way at once, so that the model need not wait for the database."""
FACTS_PER_CLAIM = 256
FACTS_PER_COMMIT = 1024
"""The most that a crash can lose of an ordinary document."""

log = logging.getLogger(__name__)


class EmbedClient(QueueClient[Made]):
    """The facts of all the tasks of one claim go to the model together, as one job."""

    scope = embed_tasks.SCOPE

    def __init__(self, database: Database, embedder: AsyncEmbedder, options: WorkOptions) -> None:
        super().__init__(database, embedder.name, options)
        self._embedder = embedder
        self._is_checked = False

    @property
    def low_water(self) -> int:
        return (self.options.concurrency or BATCHES) - 1

    async def claim(self, unfinished: int) -> Iterable[RunningTask[Made]]:
        claims = await self._transact(partial(self._take, jobs=FACTS_PER_CLAIM))
        if not claims:
            return []
        self.held.update(claims)
        task = RunningTask(claims, Made())
        task.start(partial(self._embed, task))
        return [task]

    async def _embed(self, task: RunningTask[Made]) -> None:
        if not self._is_checked:  # only now, so that the model is not loaded without work for it
            await self._transact(partial(embeddings.check, wanted=await self._embedder.probe()))
            self._is_checked = True
        ids = [claim.document_id for claim in task.claims]
        facts = await self._transact(partial(embeddings.unembedded, document_ids=ids))
        # Each commit reconciles the whole document, so a long one goes in larger parts.
        facts = facts[: max(FACTS_PER_COMMIT, len(facts) // 16)]
        try:
            vectors, tokens = await self._embedder.embed([fact.text for fact in facts])
        except CallError as error:
            task.error = str(error)
        else:
            task.made = Made([fact.fact_id for fact in facts], vectors, tokens)
            self.report.prompt_tokens += tokens

    async def commit(self, tasks: Sequence[RunningTask[Made]]) -> None:
        commit = partial(embed_tasks.commit, worker=self._worker, model=self._model)
        for task in tasks:
            store = partial(commit, claims=task.claims, made=task.made, error=task.error)
            self.report.embedded += await self._transact(store, lane="commits")
            self.report.jobs = self.report.embedded

    def seconds_for(self, calls: Counter[TaskStage]) -> float | None:
        rate = self._speed.stats().jobs_per_second
        return calls["embed"] / rate if rate else None

    async def has_work(self) -> bool:
        return await self._transact(embed_tasks.has_work)


async def with_embedding(
    store: Store,
    options: WorkOptions,
    progress: Progress | None,
    stop: asyncio.Event,
    synthesize: Synthesize,
) -> WorkReport:
    """Run `synthesize` for the other stages, and embed if that is named, or is on and none is."""
    if not (embedder := await _prepare(store, options)):
        return await synthesize(options)
    others = [stage for stage in options.stages if stage != "embed"]
    if options.stages and not others:
        with on_signal(stop.set):
            return await Loop(EmbedClient(store.database, embedder, options), progress).run(stop)
    # The limits on calls and tokens are meant for the recipes' model.
    unlimited = WorkOptions(lease=options.lease, drain=False)
    loop = Loop(EmbedClient(store.database, embedder, unlimited))
    running = asyncio.create_task(loop.run(stop))
    running.add_done_callback(_warn_of_failure)
    try:
        report = await synthesize(replace(options, stages=others))
    except BaseException:
        loop.end()
        await asyncio.wait([running])
        raise
    if report.stopped_by:
        loop.end()
    loop.drains = options.drain
    with on_signal(stop.set):
        embedded = await running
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


def _warn_of_failure(running: asyncio.Task[WorkReport]) -> None:
    if not running.cancelled() and (error := running.exception()):
        log.warning("Embedding has stopped, and the other stages go on. %s", error)
