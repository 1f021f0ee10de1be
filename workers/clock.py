"""Shares a worker's time out among its jobs, to tell how long the rest will take."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from time import monotonic

from afcs_store.db.core.queue import TaskStage

LIGHT_LOAD = 1 / 8
"""Below this share of the most jobs that have run at once, the engine is taken to be part idle."""


class JobClock:
    def __init__(self) -> None:
        self._running: Counter[TaskStage] = Counter()
        self.calls: Counter[TaskStage] = Counter()
        """Those that have been answered."""
        self._by_stage: dict[TaskStage, float] = defaultdict(float)
        self._by_load: dict[int, float] = defaultdict(float)
        self._since = monotonic()
        self.running = 0

    def began(self, stage: TaskStage) -> None:
        self._advance()
        self._running[stage] += 1
        self.running += 1

    def ended(self, stage: TaskStage) -> None:
        self._advance()
        self._running[stage] -= 1
        self.running -= 1

    def seconds_for(self, calls: Mapping[TaskStage, int]) -> float | None:
        """How long so many calls would take. `None` until each of their stages has been timed."""
        self._advance()
        if not all(self.calls[stage] for stage in calls):
            return None
        # Each running job has a call that has had about half of its time.
        return sum(
            count * self._by_stage[stage] / (self.calls[stage] + self._running[stage] / 2)
            for stage, count in calls.items()
        )

    def busy_seconds(self) -> float:
        """The time that the jobs so far would have taken with more work to fill the engine."""
        full = max(self._by_load, default=0) * LIGHT_LOAD
        return sum(seconds * min(load / full, 1) for load, seconds in self._by_load.items())

    def _advance(self) -> None:
        now = monotonic()
        passed, self._since = now - self._since, now
        if self.running:
            self._by_load[self.running] += passed
            for stage, count in self._running.items():
                self._by_stage[stage] += passed * count / self.running
