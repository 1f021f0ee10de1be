"""The claim-embed-commit loop. A task needs no ledger, and its facts go to the model together."""

import asyncio
from collections.abc import Coroutine
from contextlib import suppress
from functools import partial
from typing import TypeVar
from uuid import uuid4

from afcs_store.db.core import heartbeats, queue
from afcs_store.db.driver import Connection, Database
from afcs_store.db.vectors import embed_tasks, embeddings
from afcs_store.db.vectors.embed_tasks import SCOPE, Made
from afcs_store.db.vectors.embeddings import EmbedderPin
from afcs_store.synthesis.model import CallError
from afcs_store.workers.engines.embedding import AsyncEmbedder
from afcs_store.workers.options import Progress, WorkOptions, WorkReport
from afcs_store.workers.transactions import Transactions

Value = TypeVar("Value")

LANES = 4
"""Claims under way at once, so that the model need not wait for the database."""
FACTS_PER_CLAIM = 256
FACTS_PER_COMMIT = 1024
"""The most that a crash can lose of an ordinary document."""
POLL = 1.0


class EmbedLoop:
    def __init__(
        self,
        database: Database,
        embedder: AsyncEmbedder,
        options: WorkOptions,
        progress: Progress | None,
    ) -> None:
        self._embedder, self._options, self._progress = embedder, options, progress
        self._worker = uuid4()
        self._transactions = Transactions(database, self._worker)
        self._transact = self._transactions.run
        self._held: set[queue.Claim] = set()
        self._report = WorkReport()
        self._ending = asyncio.Event()
        self.may_drain = False
        """Whether to end once no task is left."""

    def end(self) -> None:
        """Hand back what is not done."""
        self._transactions.is_patient = False
        self._ending.set()

    async def run(self) -> WorkReport:
        """The model is loaded only when there is work for it."""
        await self._wait_for_work()
        if pin := await self._unless_ending(self._embedder.probe()):
            await self._transact(partial(embeddings.check, wanted=pin))
            await self._run_lanes(pin)
        self._report.failed_tasks = await self._transact(partial(queue.count_failed, scope=SCOPE))
        return self._report

    async def _run_lanes(self, pin: EmbedderPin) -> None:
        await self._transact(self._beat, lane="heartbeat")
        count = self._options.concurrency or LANES
        lanes = [asyncio.create_task(self._lane(pin)) for _ in range(count)]
        try:
            while (await asyncio.wait(lanes, timeout=min(self._options.lease / 4, POLL)))[1]:
                await self._transact(self._beat, lane="heartbeat")
                if self._progress:
                    self._progress(self._report)
        finally:
            self.end()
            await asyncio.wait(lanes)
            await self._transact(partial(heartbeats.leave, id=self._worker))
        await asyncio.gather(*lanes)

    def _beat(self, connection: Connection) -> None:
        held, lease = list(self._held), self._options.lease
        queue.renew(connection, held, lease)
        stats = heartbeats.WorkerStats(tasks=len(held), calls=self._report.embedded)
        heartbeats.announce(connection, self._worker, self._embedder.name, lease, stats)
        self._report.jobs_left = sum(queue.backlog(connection, SCOPE).values())

    async def _lane(self, pin: EmbedderPin) -> None:
        try:
            while not self._ending.is_set():
                if claims := await self._transact(self._claim):
                    await self._work_on(claims, pin)
                else:
                    await self._wait_for_work()
                    await self._pause()
        finally:
            self.end()

    def _claim(self, connection: Connection) -> list[queue.Claim]:
        held = list(self._held)
        if any(claim.runs_alone for claim in held):
            return []
        return queue.claim(connection, SCOPE, FACTS_PER_CLAIM, self._options.lease, held)

    async def _work_on(self, claims: list[queue.Claim], pin: EmbedderPin) -> None:
        self._held.update(claims)
        made = Made()
        try:
            made = await self._unless_ending(self._embed(claims)) or made
        finally:
            commit = partial(embed_tasks.commit, worker=self._worker, pin=pin, claims=claims)
            stored = await self._transact(partial(commit, made=made), lane="commits")
            self._held.difference_update(claims)
        report, budget = self._report, self._options.max_tokens
        report.jobs = report.embedded = report.embedded + stored
        report.prompt_tokens += made.tokens
        if budget is not None and report.prompt_tokens >= budget:
            report.stopped_by = "budget"
            self.end()

    async def _embed(self, claims: list[queue.Claim]) -> Made:
        ids = [claim.document_id for claim in claims]
        facts = await self._transact(partial(embeddings.unembedded, document_ids=ids))
        # Each commit reconciles the whole document, so a long one goes in larger parts.
        facts = facts[: max(FACTS_PER_COMMIT, len(facts) // 16)]
        try:
            vectors, tokens = await self._embedder.embed([fact.text for fact in facts])
        except CallError as error:
            return Made(error=str(error))
        return Made([fact.fact_id for fact in facts], vectors, tokens)

    async def _wait_for_work(self) -> None:
        while not self._ending.is_set():
            is_last_look = self.may_drain
            if await self._transact(embed_tasks.has_work):
                return
            if is_last_look:
                self.end()
            await self._pause()

    async def _pause(self) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._ending.wait(), POLL)

    async def _unless_ending(self, work: Coroutine[None, None, Value]) -> Value | None:
        if self._ending.is_set():
            work.close()
            return None
        task, ending = asyncio.create_task(work), asyncio.create_task(self._ending.wait())
        await asyncio.wait([task, ending], return_when=asyncio.FIRST_COMPLETED)
        ending.cancel()
        return None if task.cancel() else task.result()
