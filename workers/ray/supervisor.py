"""Keep a worker at every slot, as nodes come and go, and add up what they report."""

import asyncio
import logging
from contextlib import suppress
from dataclasses import asdict, replace
from functools import partial
from itertools import count

from afcs_store.db.core.queue import MAX_ATTEMPTS
from afcs_store.errors import AfcsError
from afcs_store.workers.loop import on_signal
from afcs_store.workers.options import Progress, WorkReport
from afcs_store.workers.ray.actor import WorkerConfig
from afcs_store.workers.ray.slot import GpuSlot, find_slots

POLL = 1.0
TRIES = MAX_ATTEMPTS + 1
"""One more than a task has, so that a task which kills its worker does not end the run."""
LONGEST_PAUSE = 300
GRACE = 30
"""Seconds for a worker to hand its tasks back. One that is loading its model holds none."""
OF_THE_STORE = ("jobs_left", "seconds_left", "failed_tasks")
"""Each worker reports these for the whole store, so they are not added up."""

log = logging.getLogger(__name__)


class Supervisor:
    def __init__(self, config: WorkerConfig, gpus: int, progress: Progress | None) -> None:
        self._config, self._gpus, self._progress = config, gpus, progress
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
            self._follow(await asyncio.to_thread(find_slots, self._gpus))
            if size != (size := len(self._slots)):
                waiting = "" if size else " Waiting for a node with enough GPUs to join."
                log.warning("Workers on Ray: %d. GPUs for each: %d.%s", size, self._gpus, waiting)
            if self._progress:
                self._progress(self._report)
            await self._pause(POLL)

    def _follow(self, found: list[GpuSlot]) -> None:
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
        if all(other.failures >= TRIES for other, _ in self._slots.values()):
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
