"""A worker's side of the queue, for any stage: claims, leases and its heartbeat."""

import asyncio
import logging
from abc import ABC, abstractmethod
from collections import Counter, deque
from collections.abc import Awaitable, Callable, Collection, Iterable, Sequence
from time import monotonic
from typing import Generic, TypeVar
from uuid import uuid4

from afcs_store.db.core import heartbeats, queue, throughput, totals
from afcs_store.db.core.queue import Claim, TaskStage
from afcs_store.db.driver import Connection, Database
from afcs_store.errors import AfcsError
from afcs_store.workers.options import WorkOptions, WorkReport
from afcs_store.workers.transactions import Transactions

Made = TypeVar("Made")

SPEED_WINDOW = 60
"""The seconds over which a worker's speed is measured."""

log = logging.getLogger(__name__)


class RunningTask(Generic[Made]):
    """Claims that commit together, and their jobs. Each job adds to `made`."""

    def __init__(self, claims: Sequence[Claim], made: Made) -> None:
        self.claims, self.made = claims, made
        self.jobs: list[asyncio.Task[None]] = []
        self.unfinished = 0
        self.is_outdated = False
        """Its document has been edited, so no more of its jobs may begin."""
        self.error: str | None = None
        """What a job raised, which costs the task an attempt."""
        self.fatal: AfcsError | None = None
        """A fault of the engine or of a prompt, for which the task is not to blame."""

    def start(self, job: Callable[[], Awaitable[None]]) -> None:
        self.jobs.append(asyncio.create_task(self._do(job)))
        self.unfinished += 1

    def cancel(self) -> None:
        """Jobs that are cut short leave no trace, and are queued again at no cost in attempts."""
        for job in self.jobs:
            job.cancel()

    async def _do(self, job: Callable[[], Awaitable[None]]) -> None:
        try:
            await job()
        except AfcsError as error:
            self.fatal = self.fatal or error
        except Exception as error:
            log.debug("A job failed.", exc_info=True)
            self.error = self.error or repr(error)


class QueueClient(ABC, Generic[Made]):
    """A subclass says how the tasks of its stages are run and stored."""

    scope: queue.Scope

    def __init__(self, database: Database, model: str, options: WorkOptions) -> None:
        self.options, self.report = options, WorkReport()
        self._worker, self._model = uuid4(), model
        self.transactions = Transactions(database, self._worker)
        self._transact = self.transactions.run
        self._speed = Speed(self.report)
        self.held: set[Claim] = set()
        """From their claim until their commit."""

    @property
    @abstractmethod
    def low_water(self) -> int:
        """More is claimed once only this many jobs are unfinished."""

    @abstractmethod
    async def claim(self, unfinished: int) -> Iterable[RunningTask[Made]]:
        """Claim tasks. Each starts as it is taken from what is returned."""

    @abstractmethod
    async def commit(self, tasks: Sequence[RunningTask[Made]]) -> None:
        """Store what these have made, and add it to the report."""

    @abstractmethod
    async def has_work(self) -> bool:
        """Whether a task is there for this worker, or others may yet bring one."""

    @abstractmethod
    def seconds_for(self, calls: Counter[TaskStage]) -> float | None:
        """The time until this worker has committed so many more calls, if it can tell yet."""

    async def look_ahead(self, unsaved_jobs: int) -> None:
        """Report what is left, apart from the jobs that are done and not yet committed."""

        def look(connection: Connection) -> tuple[int, Counter[TaskStage] | None]:
            found = totals.read(connection, self.scope.recipes)
            jobs = sum(map(throughput.outlook(found).__getitem__, self.scope.stages))
            if not (calls := throughput.calls_left(connection, found, self.scope)):
                return jobs, None
            workers = max(heartbeats.count_alive(connection, self._model), 1)
            return jobs, Counter({stage: count // workers for stage, count in calls.items()})

        jobs, own_calls = await self._transact(look)
        self.report.jobs_left = max(jobs - unsaved_jobs, 0)
        self.report.seconds_left = self.seconds_for(own_calls) if own_calls else None

    async def close_report(self) -> None:
        """Add what is counted only at the end."""
        found = await self._transact(lambda on: totals.read(on, self.scope.recipes))
        stages = self.scope.stages
        self.report.failed_tasks = sum(found.of("tasks", stage)["failed"] for stage in stages)
        self.report.failures = sum(found.of("failures", stage).total() for stage in stages)

    async def renew(self, claims: Collection[Claim]) -> dict[Claim, int]:
        if not claims:
            return {}
        lease = self.options.lease
        return await self._transact(lambda on: queue.renew(on, claims, lease), lane="heartbeat")

    async def announce(self) -> None:
        """Show that this worker is alive, and free the locks of those that are not."""
        lease, stats = self.options.lease, self._speed.stats()

        def announce(connection: Connection) -> int:
            heartbeats.announce(connection, self._worker, self._model, lease, stats)
            return 0 if self._is_recovering else heartbeats.evict_stalled(connection, lease)

        if evicted := await self._transact(announce, lane="heartbeat"):
            log.warning("Ended %d transactions of workers that have stalled.", evicted)

    async def leave(self) -> None:
        await self._transact(lambda on: heartbeats.leave(on, self._worker), lane="heartbeat")

    def _take(self, connection: Connection, jobs: int) -> list[Claim]:
        lease, expire = self.options.lease, not self._is_recovering
        return queue.claim(connection, self.scope, jobs, lease, self.held.copy(), expire=expire)

    @property
    def _is_recovering(self) -> bool:
        """After an outage, other workers that seem dead may only not have come back yet."""
        grace = min(self.options.lease, queue.RESTART_GRACE)
        return monotonic() < self.transactions.last_away + grace


class Speed:
    """Turns a worker's report into what `afcs status` shows of it."""

    def __init__(self, report: WorkReport) -> None:
        self._report = report
        self._marks = deque([(monotonic(), report.jobs, report.output_tokens)])

    def stats(self) -> heartbeats.WorkerStats:
        report, now = self._report, monotonic()
        self._marks.append((now, report.jobs, report.output_tokens))
        while self._marks[1][0] < now - SPEED_WINDOW:
            self._marks.popleft()
        then, jobs, tokens = self._marks[0]
        seconds = max(now - then, 1)
        return heartbeats.WorkerStats(
            tasks=report.held_tasks,
            in_flight=report.in_flight,
            calls=report.calls or report.embedded,
            output_tokens=report.output_tokens,
            jobs_per_second=(report.jobs - jobs) / seconds,
            tokens_per_second=(report.output_tokens - tokens) / seconds,
        )
