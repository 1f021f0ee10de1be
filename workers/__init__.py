"""Workers claim tasks, run them on an engine and commit the results."""

from afcs_store.workers.conflicts import find_conflicts
from afcs_store.workers.estimating import Estimate, estimate
from afcs_store.workers.evaluation.audit import audit, judge_coverage
from afcs_store.workers.evaluation.compare import compare_on_gold, compare_recipes, run_on_gold
from afcs_store.workers.evaluation.evaluate import evaluate_extract, evaluate_verify
from afcs_store.workers.evaluation.qa import answers_in_corpus, evaluate_qa
from afcs_store.workers.options import WorkOptions, WorkReport
from afcs_store.workers.start import work, work_async

__all__ = [
    "Estimate",
    "WorkOptions",
    "WorkReport",
    "answers_in_corpus",
    "audit",
    "compare_on_gold",
    "compare_recipes",
    "estimate",
    "evaluate_extract",
    "evaluate_qa",
    "evaluate_verify",
    "find_conflicts",
    "judge_coverage",
    "run_on_gold",
    "work",
    "work_async",
]
