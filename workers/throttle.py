"""Holds a worker to its number of calls in flight and to its budget of tokens."""

import asyncio
import math
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from afcs_store.db.core.queue import TaskStage
from afcs_store.synthesis.model import Model, Reply, Request
from afcs_store.workers.clock import JobClock
from afcs_store.workers.options import WorkOptions, WorkReport

FIRST_GUESS = 2000
"""The tokens that a job is expected to take before one has been seen."""


@dataclass
class RunningJob:
    stage: TaskStage
    has_called: bool = False
    """Whether it has called a model. Some jobs only fill patterns in."""


_job: ContextVar[RunningJob] = ContextVar("job")


class Throttle:
    """Wraps the model, and counts its calls and tokens in the report."""

    def __init__(
        self, model: Model, concurrency: int, options: WorkOptions, report: WorkReport
    ) -> None:
        self._model = model
        self._max_tokens = options.max_tokens
        self._report = report
        self._calls = asyncio.Semaphore(concurrency)
        # Jobs start no faster than calls end, so those begun are finished first.
        self._jobs = asyncio.Semaphore(concurrency + concurrency // 4)
        self._line = asyncio.Lock()
        self._job_ended = asyncio.Event()
        self.clock = JobClock()

    @property
    def name(self) -> str:
        return self._model.name

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        """Wait until the budget has room for a job beside those that are running, or none is."""
        async with self._jobs:
            async with self._line:
                while self.clock.running and self.clock.running + 1 > self.jobs_in_budget():
                    self._job_ended.clear()
                    await self._job_ended.wait()
            yield

    @contextmanager
    def running(self, stage: TaskStage) -> Iterator[RunningJob]:
        self.clock.began(stage)
        job = RunningJob(stage)
        _job.set(job)
        try:
            yield job
            self._report.jobs += 1
        finally:
            self.clock.ended(stage)
            self._job_ended.set()

    async def complete(self, request: Request) -> Reply:
        _job.get().has_called = True
        async with self._calls:
            self._report.in_flight += 1
            try:
                return await self._model.complete(request)
            finally:
                self._report.in_flight -= 1

    def count(self, prompt_tokens: int, output_tokens: int) -> None:
        job = _job.get()
        job.has_called = True
        self.clock.calls[job.stage] += 1
        self._report.calls += 1
        self._report.prompt_tokens += prompt_tokens
        self._report.output_tokens += output_tokens

    def jobs_in_budget(self) -> float:
        """How many more jobs the budget pays for, at the price of those so far."""
        if self._max_tokens is None:
            return math.inf
        each = (self._report.tokens + FIRST_GUESS) / (self._report.jobs + 1)
        return max(self._max_tokens - self._report.tokens, 0) / each
