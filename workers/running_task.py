"""A claimed task whose jobs have been started."""

import asyncio
import logging
from collections.abc import Callable

from afcs_store.db.write.results import Outcome
from afcs_store.errors import AfcsError
from afcs_store.synthesis.records import Result
from afcs_store.synthesis.session import Job, ModelSession
from afcs_store.workers.queue_client import Assignment
from afcs_store.workers.throttle import Throttle

JOBS_PER_TASK = 1024
"""The most that a crash can lose of a document. Each cut costs a wait for the slowest call."""
FACTS_PER_JOB = 16
"""Each task reads its whole ledger, so a large ledger is given more jobs to make that pay."""

log = logging.getLogger(__name__)


class RunningTask:
    def __init__(
        self,
        assignment: Assignment,
        session: ModelSession,
        throttle: Throttle,
        on_job_end: Callable[["RunningTask"], None],
    ) -> None:
        self.claim, self._pin_id, recipe, ledger = assignment
        self.is_outdated = False
        """Its document has been edited, so no more of its jobs may begin."""
        self.fatal: AfcsError | None = None
        """A fault of the engine or of a prompt, for which the task is not to blame."""
        self._session, self._throttle, self._on_job_end = session, throttle, on_job_end
        self._error: str | None = None
        # An edit since the task was queued can have made an earlier stage due.
        stage, due = recipe.due(ledger) or (None, [])
        most = max(JOBS_PER_TASK, len(ledger.facts) // FACTS_PER_JOB)
        jobs = due[:most] if stage == self.claim.stage else []
        self.jobs = [asyncio.create_task(self._do(job)) for job in jobs]
        self.unfinished = len(jobs)
        for each in self.jobs:
            each.add_done_callback(self._ended)

    def cancel(self) -> None:
        for job in self.jobs:
            job.cancel()

    def outcome(self) -> Outcome:
        """Jobs that were cut short leave no trace, and are queued again at no cost in attempts."""
        results = [result for job in self.jobs if not job.cancelled() for result in job.result()]
        session = self._session
        return Outcome(self.claim, self._pin_id, results, session.usage, session.calls, self._error)

    async def _do(self, job: Job) -> list[Result]:
        try:
            async with self._throttle.turn():
                if not self.is_outdated and not self._throttle.is_spent:
                    with self._throttle.running():
                        return await job(self._session)
        except AfcsError as error:
            self.fatal = self.fatal or error
        except Exception as error:
            log.debug("A job failed.", exc_info=True)
            self._error = self._error or repr(error)
        return []

    def _ended(self, _job: asyncio.Task[list[Result]]) -> None:
        self.unfinished -= 1
        self._on_job_end(self)
