"""pass@k, the buckets, the bootstrap and alias matching, on cases worked out by hand."""

from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from afcs_store.evaluation.qa.answering import Protocol
from afcs_store.evaluation.qa.figures import bucket, pass_at, report
from afcs_store.evaluation.qa.grading import by_alias
from afcs_store.evaluation.qa.runs import Answered, Run
from afcs_store.evaluation.rates import Estimate, bootstrap
from afcs_store.sources.questions import Question


@pytest.mark.parametrize(
    ("k", "drawn", "correct", "chance"),
    [
        (1, 4, 1, 1 / 4),
        (2, 4, 1, 1 / 2),  # 3 of the 6 pairs hold the correct answer
        (2, 4, 2, 5 / 6),  # only the pair of the two wrong ones does not
        (3, 5, 2, 9 / 10),
        (4, 4, 1, 1),
        (8, 64, 0, 0),
    ],
)
def test_pass_at_k(k, drawn, correct, chance):
    assert pass_at(k, drawn, correct) == pytest.approx(chance)


@given(st.lists(st.booleans(), min_size=1, max_size=8), st.data())
def test_pass_at_k_is_the_share_of_subsets_with_a_correct_answer(answers, data):
    k = data.draw(st.integers(1, len(answers)))
    subsets = list(combinations(answers, k))
    expected = sum(map(any, subsets)) / len(subsets)
    assert pass_at(k, len(answers), sum(answers)) == pytest.approx(expected)


def test_an_edge_belongs_to_the_bucket_above():
    views = (0, 99, 100, 999, 1_000, 9_999, 10_000, 10**7)
    assert list(map(bucket, views)) == [
        name for name in ("0-100", "100-1K", "1K-10K", "10K+") for _ in range(2)
    ]


def test_the_bootstrap_gives_the_quantiles_of_the_binomial():
    # Of 4 draws at 1/4: none is right with 0.316, at most 2 with 0.949, at most 3 with 0.996.
    assert bootstrap([1, 0, 0, 0]) == Estimate(0.25, 0, 0.75)
    # Of 10 at 1/2: at most 1 with 0.011, at most 2 with 0.055, and likewise from above.
    assert bootstrap([1, 0] * 5) == Estimate(0.5, 0.2, 0.8)


def test_the_bootstrap_draws_units_whole():
    # Two documents give only three draws: 9/10 twice, 0/30 twice, or one of each.
    assert bootstrap([9, 0], [10, 30]) == Estimate(9 / 40, 0, 0.9)


def test_a_large_bootstrap_agrees_with_the_normal_interval():
    estimate = bootstrap([1] * 200 + [0] * 800)  # 0.2 ± 1.96 × √(0.2 × 0.8 / 1000)
    assert (estimate.low, estimate.high) == pytest.approx((0.1752, 0.2248), abs=0.003)


QUESTIONS = [
    Question(f"Q{n}?", ("Velm",), (), views) for n, views in enumerate((5, 50, 100, 10**5))
]


def run_of(*answers):
    """A string a question, and a letter a draw: right, wrong, or an error."""
    run = Run(Protocol(model="m"))
    for question, letters in zip(QUESTIONS, answers, strict=True):
        for draw, letter in enumerate(letters):
            if letter != "e":
                run.add(Answered(question.key, draw, "", "Velm" if letter == "r" else "Orsk"))
    return run


def shares(figures):
    return {f.name: (f.questions, pytest.approx(f.estimate.share)) for f in figures}


def test_a_report_leaves_errors_out_and_counts_them():
    found = report(QUESTIONS, run_of("rrrww", "wrwww", "wwwww", "erwwe"), 4, None, None)

    assert (found.grades, found.errors) == ({"correct": 1, "incorrect": 2}, 2)
    assert shares(found.figures) == {
        "accuracy": (3, 1 / 3),
        "accuracy at 0-100 views": (2, 1 / 2),
        "accuracy at 100-1K views": (1, 0),
        "pass@2": (3, (5 / 6 + 1 / 2 + 0) / 3),
        "pass@4": (3, 2 / 3),
    }


def test_no_right_answer_is_no_proof_that_there_can_be_none():
    [accuracy, *_] = report(QUESTIONS, run_of(*"wwww"), 0, None, None).figures
    assert accuracy.estimate.brief == "0.0% (0.0% to 49.0%)"  # 1.96² / (4 + 1.96²)


def test_two_runs_are_compared_question_by_question():
    ours = run_of(*"rrww")
    [same, *_] = report(QUESTIONS, ours, 0, None, ours).differences
    [better, *_] = report(QUESTIONS, ours, 0, None, run_of(*"rwww")).differences
    [partly, *_] = report(QUESTIONS, ours, 0, None, run_of(*"ewre")).differences

    assert same.estimate == Estimate(0, 0, 0)  # unpaired, this would reach to ±0.75
    assert better.estimate == Estimate(0.25, 0, 0.75)
    assert (partly.questions, partly.estimate) == (2, Estimate(0, -1, 1))


@pytest.mark.parametrize(
    ("aliases", "answer", "grade"),
    [
        (("The Beatles",), "It was beatles.", "correct"),
        (("Zürich",), "Zurich, Switzerland", "correct"),
        (("2,000",), "About 2000", "correct"),
        (("3",), "3.5", "incorrect"),
        (("Oman",), "Romania", "incorrect"),
        (("India", "IN", "in"), "in France", "incorrect"),
        (("India", "IN", "in"), "IN", "correct"),
        (("no",), "No, they are not.", "correct"),
        (("no",), "Yes, and no one doubts it.", "incorrect"),
        (("🇦🇺", "Australia"), "", "not_attempted"),
        (("Velm",), "I don't know.", "not_attempted"),
    ],
)
def test_alias_match(aliases, answer, grade):
    assert by_alias(Question("?", aliases), answer) == grade
