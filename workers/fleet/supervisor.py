"""Keep a worker at every slot, as nodes come and go, and add up what they report."""

import asyncio
import logging
from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, Callable, Sequence
from contextlib import aclosing, suppress
from dataclasses import asdict, dataclass, replace
from functools import partial
from itertools import count

from afcs_store.db.core.queue import MAX_ATTEMPTS
from afcs_store.errors import AfcsError
from afcs_store.workers.fleet.worker import News, WorkerConfig
from afcs_store.workers.loop import on_signal
from afcs_store.workers.model_check import BrokenModelError
from afcs_store.workers.options import Progress, WorkReport

POLL = 1.0
TRIES = MAX_ATTEMPTS + 1
"""One more than a task has, so that a task which kills its worker does not end the run."""
LONGEST_PAUSE = 300
GRACE = 30
"""Seconds for a worker to hand its tasks back. One that is loading its model holds none."""
OF_THE_STORE = ("jobs_left", "seconds_left", "failed_tasks", "failures")
"""Each worker reports these for the whole store, so they are not added up."""

log = logging.getLogger(__name__)


@dataclass
class GpuSlot(ABC):
    """A group of GPUs on one node, and the worker that has it at present."""

    node_id: str
    host: str
    number: int
    """Among the slots of its node."""
    failures: int = 0
    """In a row, with no model call between them."""
    has_started: bool = False
    """False while its GPUs are waited for, and between workers."""

    def __str__(self) -> str:
        return f"Worker {self.number} on {self.host}"

    @abstractmethod
    def news(self, config: WorkerConfig) -> AsyncGenerator[News, None]:
        """Start a worker, and yield what it sends. Raises `AfcsError` if it fails or dies."""

    @abstractmethod
    def stop(self) -> None:
        """Have the worker commit what is done and hand the rest back."""

    async def work(self, config: WorkerConfig, on_report: Callable[[WorkReport], None]) -> None:
        """Run one worker to its end."""
        try:
            async with aclosing(self.news(self._own(config))) as news:
                async for item in news:
                    self.has_started = True
                    if isinstance(item, logging.LogRecord):
                        item.msg = f"{self}: {item.msg}"
                        logging.getLogger(item.name).handle(item)
                    elif item:
                        self.failures = 0 if item.calls or item.embedded else self.failures
                        on_report(item)
        except AfcsError:
            self.failures += 1
            raise
        finally:
            self.has_started = False

    def _own(self, config: WorkerConfig) -> WorkerConfig:
        """The workers of a node serve their metrics on consecutive ports."""
        host, colon, port = (config.options.metrics or "").rpartition(":")
        if not port.isdecimal():  # there is none, or the worker will say what is wrong with it
            return config
        return config.with_options(metrics=f"{host}{colon}{int(port) + self.number}")


class Supervisor:
    def __init__(
        self,
        config: WorkerConfig,
        find_slots: Callable[[], Sequence[GpuSlot]],
        progress: Progress | None,
    ) -> None:
        self._config, self._find_slots, self._progress = config, find_slots, progress
        self._slots: dict[tuple[str, int], tuple[GpuSlot, asyncio.Task[None]]] = {}
        self._report = WorkReport()
        self._latest: dict[int, WorkReport] = {}
        """By the number of the worker, dead ones included."""
        self._numbers = count()
        self._ending = asyncio.Event()
        self._error: AfcsError | None = None

    async def run(self) -> WorkReport:
        with on_signal(self._interrupt):
            try:
                await self._supervise()
            finally:
                await self._dismiss()
        if self._error:
            raise self._error
        return self._report

    async def _supervise(self) -> None:
        size = None
        while not self._ending.is_set():
            self._follow(await asyncio.to_thread(self._find_slots))
            if size != (size := len(self._slots)):
                waiting = "" if size else " Waiting for a node with enough GPUs to join."
                log.warning("Workers: %d.%s", size, waiting)
            if self._progress:
                self._progress(self._report)
            await self._pause(POLL)

    def _follow(self, found: Sequence[GpuSlot]) -> None:
        slots = {(slot.node_id, slot.number): slot for slot in found}
        for key, (_, task) in list(self._slots.items()):
            if task.done():
                task.result()  # a fault in this file must not leave a GPU idle in silence
            if key not in slots:
                del self._slots[key]
                task.cancel()
        for key in slots.keys() - self._slots.keys():
            self._slots[key] = slots[key], asyncio.create_task(self._keep_running(slots[key]))

    async def _keep_running(self, slot: GpuSlot) -> None:
        while not self._ending.is_set():
            number = next(self._numbers)
            try:
                await slot.work(self._config_now(), partial(self._count, number))
            except AfcsError as error:
                if last := self._latest.get(number):
                    self._count(number, replace(last, in_flight=0, held_tasks=0))
                await self._after_failure(slot, error)
            else:  # it found the queue drained or the budget spent, which holds for all
                if not self._ending.is_set():
                    self._report.stopped_by = self._latest[number].stopped_by
                self._ending.set()

    async def _after_failure(self, slot: GpuSlot, error: AfcsError) -> None:
        if self._ending.is_set():
            return
        if isinstance(error, BrokenModelError):
            self._error = error
            self._ending.set()
        elif all(other.failures >= TRIES for other, _ in self._slots.values()):
            self._error = AfcsError(f"Every worker has failed {TRIES} times in a row. {error}")
            self._ending.set()
        else:
            seconds = min(2 ** (slot.failures - 1), LONGEST_PAUSE)
            log.warning("%s failed, and is replaced in %d s. %s", slot, seconds, error)
            await self._pause(seconds)

    def _config_now(self) -> WorkerConfig:
        # A worker that starts days later must not undo a newer pin.
        repin = self._config.options.repin and not self._latest
        return self._config.with_options(repin=repin, max_tokens=self._tokens_left())

    def _tokens_left(self) -> int | None:
        budget = self._config.options.max_tokens
        return None if budget is None else max(budget - self._report.tokens, 0)

    def _count(self, number: int, report: WorkReport) -> None:
        before, self._latest[number] = self._latest.get(number, WorkReport()), report
        for name, value in asdict(report).items():
            if name not in OF_THE_STORE and isinstance(value, int | float):
                gain = value - getattr(before, name)
                setattr(self._report, name, getattr(self._report, name) + gain)
        self._report.jobs_left, self._report.seconds_left = report.jobs_left, report.seconds_left
        # A worker counts these only as it ends, and not if it was still loading its model.
        self._report.failed_tasks = max(self._report.failed_tasks, report.failed_tasks)
        self._report.failures = max(self._report.failures, report.failures)
        if self._tokens_left() == 0 and not self._ending.is_set():
            self._report.stopped_by = "budget"
            self._ending.set()

    def _interrupt(self) -> None:
        self._report.stopped_by = "signal"
        self._ending.set()

    async def _dismiss(self) -> None:
        self._ending.set()
        for slot, _ in self._slots.values():
            slot.stop()
        if started := [task for slot, task in self._slots.values() if slot.has_started]:
            await asyncio.wait(started, timeout=GRACE)
        tasks = [task for _, task in self._slots.values()]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    async def _pause(self, seconds: float) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._ending.wait(), seconds)
