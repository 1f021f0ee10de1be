"""The claim-run-commit loop. It claims ahead, so that the engine never waits for the database."""

import asyncio
import logging
import time
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from afcs_store.db.results import Outcome
from afcs_store.errors import AfcsError
from afcs_store.synthesis.asking import Asker, Job
from afcs_store.synthesis.model import NliModel
from afcs_store.synthesis.records import Extraction, Fact, Result, Sample, Verdict
from afcs_store.synthesis.templates import Prompt
from afcs_store.workers.desk import Assignment, Desk
from afcs_store.workers.engines import Engine
from afcs_store.workers.options import Progress, WorkOptions, WorkReport
from afcs_store.workers.throttle import BudgetSpentError, Throttle

JOBS_PER_TASK = 256
"""The most that a crash can lose of one document."""
TASKS_PER_CLAIM = 128
POLL = 0.5
JOBS_TO_COME = {"extract": 6, "verify": 2, "generate": 1}
"""Roughly how many jobs one job of a stage leads to in all, for the estimate of time left."""

log = logging.getLogger(__name__)


@dataclass
class Run:
    """A claimed task whose jobs have been started."""

    assignment: Assignment
    asker: Asker
    jobs: list[asyncio.Task[list[Result]]]
    unfinished: int

    def cancel(self) -> None:
        for job in self.jobs:
            job.cancel()

    def outcome(self) -> Outcome:
        """Jobs that were cut short leave no trace, and are queued again at no cost in attempts."""
        ended = [job for job in self.jobs if not job.cancelled()]
        results = [result for job in ended if not job.exception() for result in job.result()]
        errors = (job.exception() for job in ended)
        error = next(
            (e for e in errors if e and not isinstance(e, BudgetSpentError | AfcsError)), None
        )
        if error:
            log.debug("A job failed.", exc_info=error)
        claim, pin_id, *_ = self.assignment
        return Outcome(
            claim, pin_id, results, self.asker.usage, self.asker.calls, error and repr(error)
        )


class Loop:
    def __init__(
        self,
        desk: Desk,
        engine: Engine,
        nli: NliModel | None,
        prompts: dict[str, Prompt],
        options: WorkOptions,
        progress: Progress | None,
    ) -> None:
        self._desk, self._nli, self._prompts = desk, nli, prompts
        self._options, self._progress = options, progress
        self._report = WorkReport()
        concurrency = options.concurrency or engine.concurrency
        self._throttle = Throttle(engine, concurrency, options.max_tokens, self._report)
        self._jobs_wanted = 3 * concurrency
        self._jobs_per_task = 16.0
        self._runs: dict[int, Run] = {}
        self._wake = asyncio.Event()
        self._error: BaseException | None = None

    def stop(self) -> None:
        """Commit the jobs that are done, and hand the rest back."""
        self._report.stopped_by = "signal"
        self._abandon()

    async def run(self) -> WorkReport:
        upkeep = [asyncio.create_task(self._heartbeat()), asyncio.create_task(self._watch())]
        try:
            while await self._step():
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._wake.wait(), POLL)
                self._wake.clear()
        finally:
            self._abandon()
            jobs = [job for run in self._runs.values() for job in run.jobs]
            await asyncio.gather(*jobs, return_exceptions=True)
            for task in upkeep:
                task.cancel()
            await self._commit(list(self._runs.values()))
        if self._error and not self._report.stopped_by:
            raise self._error
        self._report.failed_tasks = await self._desk.count_failed()
        return self._report

    async def _step(self) -> bool:
        """Commit what is finished and claim more. False once it is time to end."""
        await self._commit([run for run in self._runs.values() if not run.unfinished])
        if self._report.stopped_by or self._error:
            return False
        if not self._throttle.is_spent:
            await self._refill()
        if self._runs:
            return True
        has_work = await self._desk.has_work()
        if has_work and self._throttle.is_spent:
            self._report.stopped_by = "budget"
        return not self._throttle.is_spent and (has_work or not self._options.drain)

    async def _refill(self) -> None:
        while not any(run.assignment.claim.is_last_attempt for run in self._runs.values()):
            room = self._jobs_wanted - sum(run.unfinished for run in self._runs.values())
            if room < self._jobs_wanted / 4:
                return
            limit = min(max(1, int(room / self._jobs_per_task)), TASKS_PER_CLAIM)
            assignments = await self._desk.claim(limit, is_idle=not self._runs)
            for assignment in assignments:
                await self._start(assignment)
            if len(assignments) < limit:
                return

    async def _start(self, assignment: Assignment) -> None:
        claim, _, recipe, ledger = assignment
        asker = Asker(
            self._throttle,
            self._prompts,
            self._nli,
            ledger.language,
            self._options.keep_calls,
            self._throttle.count,
        )
        # An edit since the task was queued can have made an earlier stage due.
        stage, due = recipe.due(ledger) or (None, [])
        jobs = due[:JOBS_PER_TASK] if stage == claim.stage else []
        run = Run(assignment, asker, [], len(jobs))
        for job in jobs:
            run.jobs.append(asyncio.create_task(self._do(job, asker)))
            run.jobs[-1].add_done_callback(partial(self._ended, run))
        if lapsed := self._runs.get(claim.task_id):
            lapsed.cancel()
        self._runs[claim.task_id] = run
        self._jobs_per_task += (max(len(jobs), 1) - self._jobs_per_task) / 4
        if not jobs:
            self._wake.set()
        await asyncio.sleep(0)  # let its first calls go out

    async def _do(self, job: Job, asker: Asker) -> list[Result]:
        async with self._throttle.job():
            return await job(asker)

    def _ended(self, run: Run, job: asyncio.Task[list[Result]]) -> None:
        run.unfinished -= 1
        error = None if job.cancelled() else job.exception()
        if isinstance(error, AfcsError):  # the engine or a prompt is at fault, not the task
            self._error = self._error or error
        is_hungry = self._report.jobs % (self._jobs_wanted // 4 + 1) == 0
        if self._error or is_hungry or not run.unfinished:
            self._wake.set()

    async def _commit(self, runs: list[Run]) -> None:
        if not runs:
            return
        kept = await self._desk.commit([run.outcome() for run in runs])
        for run in runs:
            self._runs.pop(run.assignment.claim.task_id, None)
        report = self._report
        report.tasks += len(kept)
        for result in (result for outcome in kept for result in outcome.results):
            match result:
                case Fact():
                    report.facts += 1
                case Sample(dropped=None):
                    report.samples += 1
                case Extraction(error=str()) | Verdict(failed=True):
                    report.failures += 1

    def _abandon(self) -> None:
        self._desk.is_patient = False
        for run in self._runs.values():
            run.cancel()
        self._wake.set()

    async def _heartbeat(self) -> None:
        """Renew leases, and give up the tasks that another worker or a user has taken away."""
        with suppress(AfcsError):
            while True:
                await asyncio.sleep(self._options.lease / 4)
                runs = dict(self._runs)
                held = await self._desk.renew([run.assignment.claim for run in runs.values()])
                for id in runs.keys() - held:
                    runs[id].cancel()

    async def _watch(self) -> None:
        """Report progress, spending at most a fiftieth of the time on counting the backlog."""
        with suppress(AfcsError):
            while self._progress:
                started = time.monotonic()
                backlog = await self._desk.backlog()
                queued = sum(JOBS_TO_COME[stage] * jobs for stage, jobs in backlog.items())
                done = sum(len(run.jobs) - run.unfinished for run in self._runs.values())
                self._report.jobs_left = max(queued - done, 0)
                self._progress(self._report)
                await asyncio.sleep(max(1, 50 * (time.monotonic() - started)))
