"""A worker's speed over the last minute."""

from collections import deque
from time import monotonic

from afcs_store.db.core.heartbeats import WorkerStats
from afcs_store.workers.options import WorkReport

WINDOW = 60


class Pace:
    def __init__(self, report: WorkReport) -> None:
        self._report = report
        self._marks = deque([(monotonic(), report.jobs, report.output_tokens)])

    def stats(self) -> WorkerStats:
        report, now = self._report, monotonic()
        self._marks.append((now, report.jobs, report.output_tokens))
        while self._marks[1][0] < now - WINDOW:
            self._marks.popleft()
        then, jobs, tokens = self._marks[0]
        seconds = max(now - then, 1)
        return WorkerStats(
            tasks=report.held_tasks,
            in_flight=report.in_flight,
            calls=report.calls,
            output_tokens=report.output_tokens,
            jobs_per_second=(report.jobs - jobs) / seconds,
            tokens_per_second=(report.output_tokens - tokens) / seconds,
        )
