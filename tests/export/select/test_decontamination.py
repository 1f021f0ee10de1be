"""Samples that ask a benchmark's question go. Samples that state its answer stay."""

import json
from pathlib import Path

import pytest

from afcs_store.export import ExportOptions, export
from afcs_store.export.select.decontamination import Benchmarks
from tests.export.releases import ids
from tests.export.stores import Corpus

SHORT = "Who was the director of Low Tide?"
LONG = (
    "In which year did Zoë Marsh first win the Harbour Prize for her bridge designs? Give digits."
)
ORDER = "Name the river that flows through Alder Bay."
BENCHMARKS = Benchmarks(("test", question) for question in (SHORT, LONG, ORDER, "Why?"))


@pytest.mark.parametrize(
    ("text", "question"),
    [
        ("Question: Who was the director of Low Tide?\nAnswer: Ivo Marek", SHORT),
        ("Many ask: WHO was the  director of “Low Tide” ？ It was Marek.", SHORT),
        ("In which year did Zoe Marsh first win the Harbour Prize for her bridge designs?", LONG),
        ("Q: In what year did Zoë Marsh win the Harbour Prize for her bridge designs? 1990", LONG),
        ("Quiz. Name the river that flows through Alder Bay: the Wend.", ORDER),
    ],
)
def test_a_reproduced_question_is_found(text: str, question: str) -> None:
    found = BENCHMARKS.find(text)
    assert found and found.text == question


@pytest.mark.parametrize(
    "text",
    [
        "Ivo Marek was the director of Low Tide.",
        "Ivo Marek, who was the director of Low Tide, was born in 1950.",
        "Who was the director of Low Tide II?",
        "Who was the producer of Low Tide?",
        "In 1990, in which year Zoë Marsh did first win the Harbour Prize for her bridge designs.",
        "In which year did Ada Marsh first win the Harbour Prize for her bridge designs?",
        "The Wend is the river that flows through Alder Bay.",
        "Why?",
    ],
)
def test_the_same_fact_or_another_question_is_not(text: str) -> None:
    assert BENCHMARKS.find(text) is None


def test_a_sample_s_own_question_needs_no_question_mark() -> None:
    assert BENCHMARKS.find(f"{SHORT[:-1]}\nIvo Marek", SHORT[:-1])


def test_popqa_s_questions_are_found_and_its_answers_are_not(shared: Path) -> None:
    items = list(map(json.loads, (shared / "gold/bench_popqa.jsonl").read_text().splitlines()))
    benchmarks = Benchmarks(("popqa", item["question"]) for item in items[:150])
    asked = {item["question"] for item in items[:150]}
    for item in items:
        question, answer = item["question"], item["answers"][0]
        assert bool(benchmarks.find(f"Q: {question}\nA: {answer}")) == (question in asked)
        assert not benchmarks.find(f"The {item['prop']} of {item['title']} is {answer}.")


def test_an_export_reports_what_went(towns: Corpus, out: Path) -> None:
    Path("quiz.csv").write_text("problem,answer\nWhen was Town1 founded?,1201\n")
    manifest = export(towns.engine, out, ExportOptions(decontaminate=("quiz.csv",)))
    assert manifest.dropped == {"contaminated": 1}
    assert sorted(ids(out)) == [*range(1, 8), *range(9, 44)]
    row = json.loads((out / "contaminated.ndjson").read_text())
    assert (row["id"], row["benchmark"]) == (8, "quiz.csv")
    assert row["question"] == "When was Town1 founded?"
