"""The claim-run-commit loop of every stage. It claims ahead, so that the model never waits."""

import asyncio
import signal
import threading
from collections.abc import Callable, Coroutine, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from typing import Generic

from afcs_store.workers.options import Progress, WorkReport
from afcs_store.workers.queue_client import Made, QueueClient, RunningTask

MOST_UNSAVED = 256
POLL = 0.5
HEARTBEAT = 1.0
"""The most seconds for which a worker does not know of an edit."""
ANNOUNCEMENT = 5.0
"""The most seconds by which `afcs status` lags behind a worker."""

Chore = Callable[[], Coroutine[None, None, None]]


class Loop(Generic[Made]):
    def __init__(self, client: QueueClient[Made], progress: Progress | None = None) -> None:
        self._client, self._progress = client, progress
        self._options, self._report = client.options, client.report
        self.drains = client.options.drain
        """Whether to end once no task is left."""
        self._unfinished = 0
        self._tasks: set[RunningTask[Made]] = set()
        self._committing: asyncio.Task[None] | None = None
        self._wake = asyncio.Event()
        self._is_ending = False
        self._error: Exception | None = None

    async def run(self, stop: asyncio.Event | None = None) -> WorkReport:
        """Work until drained. Once `stop` is set, commit what is done and hand the rest back."""
        obey = partial(self._obey, stop or asyncio.Event())
        chores: list[Chore] = [obey, self._heartbeat, self._announce, self._watch]
        upkeep = list(map(self._beside, chores))
        try:
            await self._client.announce()
            while await self._step():
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._wake.wait(), POLL)
                self._wake.clear()
        finally:
            await self._wind_up(upkeep)
        if self._error:
            raise self._error
        await self._client.close_report()
        return self._report

    def end(self, error: Exception | None = None) -> None:
        """Stop all jobs. Only the first cause counts: a signal can also kill the engine."""
        if self._is_ending:
            return
        self._is_ending, self._error = True, error
        self._client.transactions.is_patient = False
        for task in self._tasks:
            task.cancel()
        self._wake.set()

    async def _wind_up(self, upkeep: list[asyncio.Task[None]]) -> None:
        self.end()
        try:
            jobs = [job for task in self._tasks for job in task.jobs]
            await asyncio.gather(*jobs, *filter(None, [self._committing]), return_exceptions=True)
            await self._commit()
        finally:
            for chore in upkeep:
                chore.cancel()
            await asyncio.wait(upkeep)
        await self._client.leave()

    async def _step(self) -> bool:
        """Claim more. False once it is time to end."""
        drains = self.drains  # read first, so that no work comes between the look and the end
        await self._refill()
        if self._is_ending or self._tasks:
            return not self._is_ending
        has_work, is_spent = await self._client.has_work(), self._options.is_spent(self._report)
        if has_work and is_spent:
            self._report.stopped_by = "budget"
        return not is_spent and (has_work or not drains)

    async def _refill(self) -> None:
        while self._wants_more():
            started = 0
            for task in await self._client.claim(self._unfinished):
                self._follow(task)
                started += 1
                await asyncio.sleep(0)  # let its first calls go out
            if not started:
                return

    def _wants_more(self) -> bool:
        if self._is_ending or self._options.is_spent(self._report):
            return False
        is_alone = any(claim.runs_alone for claim in self._client.held)
        # Where jobs end as fast as they are claimed, their results must not pile up unsaved.
        has_room = self._unfinished <= self._client.low_water and len(self._finished) < MOST_UNSAVED
        return has_room and not is_alone

    @property
    def _finished(self) -> list[RunningTask[Made]]:
        return [task for task in self._tasks if not task.unfinished]

    def _follow(self, task: RunningTask[Made]) -> None:
        self._tasks.add(task)
        self._report.held_tasks = len(self._client.held)
        self._unfinished += task.unfinished
        for job in task.jobs:
            job.add_done_callback(partial(self._job_ended, task))
        if self._is_ending:
            task.cancel()
        if not task.unfinished:
            self._commit_soon()

    def _job_ended(self, task: RunningTask[Made], _job: asyncio.Task[None]) -> None:
        task.unfinished -= 1
        self._unfinished -= 1
        if task.fatal:
            self.end(task.fatal)
        if not task.unfinished:
            self._commit_soon()
        if self._unfinished == self._client.low_water:
            self._wake.set()

    def _commit_soon(self) -> None:
        """Tasks that finish during a commit go into the next one together."""
        if not self._is_ending and (self._committing is None or self._committing.done()):
            self._committing = self._beside(self._commit)

    async def _commit(self) -> None:
        while tasks := self._finished:
            await self._client.commit(tasks)
            self._tasks.difference_update(tasks)
            self._client.held.difference_update(*(task.claims for task in tasks))
            self._report.held_tasks = len(self._client.held)
            self._wake.set()

    def _beside(self, chore: Chore) -> asyncio.Task[None]:
        """Run beside the loop, and end the loop on an error."""

        async def guarded() -> None:
            try:
                await chore()
            except Exception as error:
                self.end(error)

        return asyncio.create_task(guarded())

    async def _obey(self, stop: asyncio.Event) -> None:
        await stop.wait()
        self._report.stopped_by = "signal"
        self.end()

    async def _heartbeat(self) -> None:
        """Renew leases, and let go of tasks that were taken away or whose text has changed."""
        while True:
            await asyncio.sleep(min(self._options.lease / 4, HEARTBEAT))
            tasks = list(self._tasks)
            edits = await self._client.renew(list(self._client.held))
            for task in tasks:
                if any(claim not in edits for claim in task.claims):
                    task.cancel()
                elif any(edits[claim] != claim.edits for claim in task.claims):
                    task.is_outdated = True

    async def _announce(self) -> None:
        while True:
            await asyncio.sleep(min(self._options.lease / 4, ANNOUNCEMENT))
            await self._client.announce()

    async def _watch(self) -> None:
        while self._progress:
            jobs = sum(len(task.jobs) for task in self._tasks)
            await self._client.look_ahead(unsaved_jobs=jobs - self._unfinished)
            self._progress(self._report)
            await asyncio.sleep(1)


@contextmanager
def on_signal(stop: Callable[[], None]) -> Iterator[None]:
    """Call `stop` at Ctrl-C or SIGTERM, if this is the main thread, and then put handlers back."""
    events = asyncio.get_running_loop()
    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, signal.SIGTERM):
                stack.callback(signal.signal, number, signal.getsignal(number))
                events.add_signal_handler(number, stop)
                stack.callback(events.remove_signal_handler, number)
        yield
