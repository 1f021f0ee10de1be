"""Moved to `qa`."""

from afcs_store.workers.evaluation.qa import answers_in_corpus as answers_in_corpus
from afcs_store.workers.evaluation.qa import evaluate_qa as evaluate_qa
