"""The claim-run-commit loop. It claims ahead, so that the engine never waits for the database."""

import asyncio
from collections.abc import Callable, Coroutine
from contextlib import suppress
from functools import partial

from afcs_store.db.write.results import Outcome
from afcs_store.synthesis.model import NliModel
from afcs_store.synthesis.records import Extraction, Fact, Sample, Verdict
from afcs_store.synthesis.session import ModelSession
from afcs_store.synthesis.templates import Prompt
from afcs_store.workers.engines import Engine
from afcs_store.workers.options import Progress, WorkOptions, WorkReport
from afcs_store.workers.pace import Pace
from afcs_store.workers.queue_client import Assignment, QueueClient
from afcs_store.workers.running_task import RunningTask
from afcs_store.workers.throttle import Throttle

MOST_UNSAVED = 256
POLL = 0.5
HEARTBEAT = 1.0
"""The most seconds for which a worker does not know of an edit."""
ANNOUNCEMENT = 5.0
"""The most seconds by which `afcs status` lags behind a worker."""
JOBS_TO_COME = {"extract": 6, "verify": 2}
"""Roughly how many jobs one job of a stage leads to in all, for the estimate of time left."""

Chore = Callable[[], Coroutine[None, None, None]]


class Loop:
    def __init__(
        self,
        client: QueueClient,
        engine: Engine,
        nli: NliModel | None,
        prompts: dict[str, Prompt],
        options: WorkOptions,
        progress: Progress | None,
    ) -> None:
        self._client, self._nli, self._prompts = client, nli, prompts
        self._options, self._progress = options, progress
        self._report = WorkReport()
        self._pace = Pace(self._report)
        concurrency = options.concurrency or engine.concurrency
        self._throttle = Throttle(engine, concurrency, options.max_tokens, self._report)
        self._low_water, self._high_water = 2 * concurrency, 3 * concurrency
        self._unfinished = 0
        self._runs: set[RunningTask] = set()
        self._committing: asyncio.Task[None] | None = None
        self._troubled: set[int] = set()
        """The documents in which the model gave an unusable reply."""
        self._wake = asyncio.Event()
        self._is_ending = False
        self._error: Exception | None = None

    async def run(self, stop: asyncio.Event | None = None) -> WorkReport:
        """Once `stop` is set, commit the jobs that are done and hand the rest back."""
        obey = partial(self._obey, stop or asyncio.Event())
        chores: list[Chore] = [obey, self._heartbeat, self._announce, self._watch]
        upkeep = list(map(self._beside, chores))
        try:
            await self._client.announce(self._pace.stats())
            while await self._step():
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._wake.wait(), POLL)
                self._wake.clear()
        finally:
            await self._wind_up(upkeep)
        if self._error:
            raise self._error
        self._report.failed_tasks = await self._client.count_failed()
        self._report.failures = await self._client.count_failures(self._troubled)
        return self._report

    async def _wind_up(self, upkeep: list[asyncio.Task[None]]) -> None:
        self._end()
        try:
            jobs = [job for run in self._runs for job in run.jobs]
            await asyncio.gather(*jobs, *filter(None, [self._committing]), return_exceptions=True)
            await self._commit()
        finally:
            for task in upkeep:
                task.cancel()
            await asyncio.wait(upkeep)
        await self._client.leave()

    async def _step(self) -> bool:
        """Claim more. False once it is time to end."""
        await self._refill()
        if self._is_ending or self._runs:
            return not self._is_ending
        has_work = await self._client.has_work()
        if has_work and self._throttle.is_spent:
            self._report.stopped_by = "budget"
        return not self._throttle.is_spent and (has_work or not self._options.drain)

    async def _refill(self) -> None:
        while self._wants_more():
            room = self._high_water - self._unfinished
            assignments = await self._client.claim(room, [run.claim for run in self._runs])
            if not assignments:
                return
            for assignment in assignments:
                self._start(assignment)
                await asyncio.sleep(0)  # let its first calls go out

    def _wants_more(self) -> bool:
        if self._is_ending or self._throttle.is_spent or self._unfinished > self._low_water:
            return False
        is_alone = any(run.claim.runs_alone for run in self._runs)
        # Where jobs end as fast as they are claimed, their results must not pile up unsaved.
        return not is_alone and len(self._finished) < MOST_UNSAVED

    @property
    def _finished(self) -> list[RunningTask]:
        return [run for run in self._runs if not run.unfinished]

    def _start(self, assignment: Assignment) -> None:
        language, keep_calls = assignment.ledger.language, self._options.keep_calls
        throttle = self._throttle
        session = ModelSession(
            throttle, self._prompts, self._nli, language, keep_calls, throttle.count
        )
        run = RunningTask(assignment, session, throttle, self._job_ended)
        self._runs.add(run)
        self._report.held_tasks += 1
        self._unfinished += run.unfinished
        if self._is_ending:
            run.cancel()
        if not run.unfinished:
            self._commit_soon()

    def _job_ended(self, run: RunningTask) -> None:
        self._unfinished -= 1
        if run.fatal:
            self._end(run.fatal)
        if not run.unfinished:
            self._commit_soon()
        if self._unfinished == self._low_water:
            self._wake.set()

    def _commit_soon(self) -> None:
        """Tasks that finish during a commit go into the next one together."""
        if not self._is_ending and (self._committing is None or self._committing.done()):
            self._committing = self._beside(self._commit)

    async def _commit(self) -> None:
        while runs := self._finished:
            for outcome in await self._client.commit([run.outcome() for run in runs]):
                self._count(outcome)
            self._runs.difference_update(runs)
            self._report.held_tasks -= len(runs)
            self._wake.set()

    def _count(self, outcome: Outcome) -> None:
        self._report.tasks += 1
        for result in outcome.results:
            match result:
                case Fact():
                    self._report.facts += 1
                case Extraction(error=str()) | Verdict(failed=True) | Sample(text=""):
                    self._troubled.add(outcome.claim.document_id)
                case Sample(dropped=None):
                    self._report.samples += 1

    def _end(self, error: Exception | None = None) -> None:
        """Only the first cause counts: a signal to the whole group also kills the engine."""
        if self._is_ending:
            return
        self._is_ending, self._error = True, error
        self._client.transactions.is_patient = False
        for run in self._runs:
            run.cancel()
        self._wake.set()

    def _beside(self, chore: Chore) -> asyncio.Task[None]:
        """Run beside the loop, and end the loop on an error."""

        async def guarded() -> None:
            try:
                await chore()
            except Exception as error:
                self._end(error)

        return asyncio.create_task(guarded())

    async def _obey(self, stop: asyncio.Event) -> None:
        await stop.wait()
        self._report.stopped_by = "signal"
        self._end()

    async def _heartbeat(self) -> None:
        """Renew leases, and let go of tasks that were taken away or whose text has changed."""
        while True:
            await asyncio.sleep(min(self._options.lease / 4, HEARTBEAT))
            runs = list(self._runs)
            held = await self._client.renew([run.claim for run in runs])
            for run in runs:
                if run.claim not in held:
                    run.cancel()
                elif held[run.claim] != run.claim.edits:
                    run.is_outdated = True

    async def _announce(self) -> None:
        while True:
            await asyncio.sleep(min(self._options.lease / 4, ANNOUNCEMENT))
            await self._client.announce(self._pace.stats())

    async def _watch(self) -> None:
        while self._progress:
            backlog = await self._client.backlog()
            queued = sum(JOBS_TO_COME.get(stage, 1) * jobs for stage, jobs in backlog.items())
            done = sum(len(run.jobs) for run in self._runs) - self._unfinished
            self._report.jobs_left = max(queued - done, 0)
            self._progress(self._report)
            await asyncio.sleep(1)
