"""A run's figures: accuracy, pass@k, popularity buckets, and its difference from another run."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Sequence
from math import comb

from msgspec import Struct

from afcs_store.evaluation.qa.answering import GREEDY
from afcs_store.evaluation.qa.grading import Grade
from afcs_store.evaluation.qa.runs import Run
from afcs_store.evaluation.rates import Estimate, Rate, bootstrap
from afcs_store.sources.questions import Question

EDGES = (100, 1_000, 10_000)
BUCKETS = ("0-100", "100-1K", "1K-10K", "10K+")


class Figure(Struct, frozen=True):
    name: str
    questions: int
    """Those that it rests on, which leaves out any with an error."""
    estimate: Estimate


class QaReport(Struct, frozen=True, kw_only=True):
    model: str
    grader: str
    grades: dict[Grade, int]
    """Of the greedy answers."""
    errors: int
    """Answers that are missing or ungraded because a request failed."""
    figures: list[Figure]
    against: str | None = None
    differences: list[Figure] = []
    """This run less the other, on the questions that both have."""


def pass_at(k: int, drawn: int, correct: int) -> float:
    """The chance that k of the drawn answers, taken at random, hold a correct one."""
    return 1 - comb(drawn - correct, k) / comb(drawn, k)


def bucket(popularity: float) -> str:
    """The name of a popularity's bucket. An edge belongs to the bucket above it."""
    return BUCKETS[bisect_right(EDGES, popularity)]


def report(
    questions: Sequence[Question], run: Run, samples: int, judge: str | None, other: Run | None
) -> QaReport:
    grades = _grades(questions, run, samples, judge)
    own = _scores(grades, samples)
    theirs = _scores(_grades(questions, other, samples, judge), samples) if other else {}
    differences = {
        name: {q: own[name][q] - score for q, score in scores.items() if q in own[name]}
        for name, scores in theirs.items()
    }
    return QaReport(
        model=run.protocol.model,
        grader=judge or "alias match",
        grades=dict(Counter(filter(None, (each[GREEDY] for each in grades.values())))),
        errors=sum(each.count(None) for each in grades.values()),
        figures=_figures(own, _share),
        against=other.protocol.model if other else None,
        differences=_figures(differences, bootstrap),
    )


Grades = dict[Question, list[Grade | None]]
Scores = dict[str, dict[Question, float]]
"""For each figure, what each question adds to it."""


def _grades(questions: Sequence[Question], run: Run, samples: int, judge: str | None) -> Grades:
    return {q: [run.grade(q, draw, judge) for draw in range(samples + 1)] for q in questions}


def _scores(grades: Grades, samples: int) -> Scores:
    greedy = {q: float(each[GREEDY] == "correct") for q, each in grades.items() if each[GREEDY]}
    scores = {"accuracy": greedy}
    for name in BUCKETS:
        inside = (q for q in greedy if q.popularity is not None and bucket(q.popularity) == name)
        scores[f"accuracy at {name} views"] = {q: greedy[q] for q in inside}
    correct = {q: each[1:].count("correct") for q, each in grades.items() if None not in each[1:]}
    for k in range(2, samples + 1):
        if k.bit_count() == 1 or k == samples:
            scores[f"pass@{k}"] = {q: pass_at(k, samples, count) for q, count in correct.items()}
    return scores


def _figures(scores: Scores, estimate: Callable[[list[float]], Estimate]) -> list[Figure]:
    filled = {name: list(each.values()) for name, each in scores.items() if each}
    return [Figure(name, len(values), estimate(values)) for name, values in filled.items()]


def _share(scores: list[float]) -> Estimate:
    """The mean score. Where all are 0 or all 1, a bootstrap has no spread, so use Wilson's."""
    if set(scores) in ({0}, {1}) and (wilson := Rate.of(map(bool, scores)).estimate):
        return wilson
    return bootstrap(scores)
