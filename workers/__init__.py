"""Workers claim tasks, run them on an engine and commit the results."""

from afcs_store.workers.evaluate import evaluate_extract, evaluate_verify, judge_coverage
from afcs_store.workers.options import WorkOptions, WorkReport
from afcs_store.workers.start import work, work_async

__all__ = [
    "WorkOptions",
    "WorkReport",
    "evaluate_extract",
    "evaluate_verify",
    "judge_coverage",
    "work",
    "work_async",
]
