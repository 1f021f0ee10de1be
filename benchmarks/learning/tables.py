"""The runs' figures as tables, each beside its paired difference from the first row's."""

from collections.abc import Callable, Iterator, Sequence
from operator import attrgetter

import numpy as np

from afcs_store.evaluation.rates import Estimate, bootstrap, clustered
from benchmarks.learning.questions import Question
from benchmarks.learning.runs import Run

Rows = dict[str, list[Run]]
"""By label, the runs that differ only in their seed."""


def of_questions(rows: Rows, is_chosen: Callable[[Question], bool]) -> Iterator[list[str]]:
    """Accuracy and log-likelihood. Seeds are averaged, and intervals draw documents."""
    first = next(iter(rows))
    documents = [s.question.document for s in rows[first][0].scores if is_chosen(s.question)]

    def cells(label: str, measure: str, spec: str) -> Iterator[str]:
        own, theirs = (_means(rows[each], is_chosen, measure) for each in (label, first))
        values = own.astype(bool) if np.isin(own, (0, 1)).all() else own  # for Wilson's interval
        yield _shown(clustered(values.tolist(), documents), spec)
        yield "" if label == first else _shown(clustered((theirs - own).tolist(), documents), spec)

    lead = f"Lead of {first}"
    yield [f"{len(documents)} questions", "Right", lead, "Log-likelihood", lead]
    for label in rows if documents else ():
        yield [label, *cells(label, "is_right", ".1%"), *cells(label, "likelihood", ".2f")]


def of_runs(rows: Rows) -> Iterator[list[str]]:
    """What each row was trained on, and its loss on ordinary text."""
    losses = {
        label: np.mean([run.ordinary_losses for run in runs], axis=0)
        for label, runs in rows.items()
    }
    first = next(iter(rows))
    yield ["", "Seeds", "Corpus, tokens", "CPU seconds a run", "Loss", f"Less {first}"]
    for label, runs in rows.items():
        yield [
            label,
            ", ".join(str(run.training.seed) for run in runs),
            f"{runs[0].corpus_tokens:,}",
            f"{np.mean([run.cpu_seconds for run in runs]):.0f}",
            f"{losses[label].mean():.2f}",
            "" if label == first else _shown(bootstrap(losses[label] - losses[first]), ".2f"),
        ]


def _means(runs: Sequence[Run], is_chosen: Callable[[Question], bool], measure: str) -> np.ndarray:
    """Each chosen question's score, as a mean over the seeds."""
    of = attrgetter(measure)
    return np.mean([[of(s) for s in run.scores if is_chosen(s.question)] for run in runs], axis=0)


def _shown(estimate: Estimate, spec: str) -> str:
    return f"{estimate.share:{spec}} ({estimate.low:{spec}} to {estimate.high:{spec}})"
