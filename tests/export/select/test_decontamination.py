"""A benchmark's questions go in any wording, and at higher levels its facts and articles."""

import json
from pathlib import Path

import pytest

from afcs_store.errors import UsageError
from afcs_store.export import export
from afcs_store.export.select.benchmarks import Benchmarks
from afcs_store.sources.questions import Question, read_questions
from tests.export.releases import contents, texts
from tests.export.stores import Corpus, Sample, qa

SHORT = "Who was the director of Low Tide?"
LONG = (
    "In which year did Zoë Marsh first win the Harbour Prize for her bridge designs? Give digits."
)
ORDER = "Name the river that flows through Alder Bay."
UNSPACED = "低潮的导演是谁？"
BENCHMARKS = Benchmarks(
    ("test", Question(text, ())) for text in (SHORT, LONG, ORDER, UNSPACED, "Why?")
)


@pytest.mark.parametrize(
    ("text", "question"),
    [
        ("Question: Who was the director of Low Tide?\nAnswer: Ivo Marek", SHORT),
        ("Many ask: WHO was the  director of “Low Tide” ？ It was Marek.", SHORT),
        ("In which year did Zoe Marsh first win the Harbour Prize for her bridge designs?", LONG),
        ("Q: In what year did Zoë Marsh win the Harbour Prize for her bridge designs? 1990", LONG),
        ("Quiz. Name the river that flows through Alder Bay: the Wend.", ORDER),
        ("请问低潮的导演是谁？马雷克", UNSPACED),
    ],
)
def test_a_reproduced_question_is_found(text: str, question: str) -> None:
    found = BENCHMARKS.asked_in(text)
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
    assert BENCHMARKS.asked_in(text) is None


@pytest.mark.parametrize(
    ("aliases", "answer", "is_match"),
    [
        (("1,204",), "1204 people", True),
        (("31 March 2023",), "March 31, 2023", True),
        (("Ada Marsh, Ivo Marek and Zoë Holt",), "Zoe Holt", True),
        (("India", "IN"), "IN", True),
        (("India", "IN"), "in 1990", False),
        (("Ivo Marek",), "Ivo Holt", False),
        (("The makers of Low Tide",), "Low Tide", False),
    ],
)
def test_an_answer_matches_whole_or_in_part(aliases, answer: str, is_match: bool) -> None:
    benchmarks = Benchmarks([("test", Question(SHORT, aliases))])
    assert bool(benchmarks.reworded_by("Low Tide", "", answer)) == is_match


def test_a_sample_s_own_question_needs_no_question_mark() -> None:
    assert BENCHMARKS.asked_in(f"{SHORT[:-1]}\nIvo Marek", SHORT[:-1])


def test_popqa_s_questions_are_found_and_its_answers_are_not(shared: Path) -> None:
    items = list(map(json.loads, (shared / "gold/bench_popqa.jsonl").read_text().splitlines()))
    benchmarks = Benchmarks(("popqa", Question(item["question"], ())) for item in items[:150])
    asked = {item["question"] for item in items[:150]}
    for item in items:
        question, answer = item["question"], item["answers"][0]
        assert bool(benchmarks.asked_in(f"Q: {question}\nA: {answer}")) == (question in asked)
        assert not benchmarks.asked_in(f"The {item['prop']} of {item['title']} is {answer}.")


def test_popqa_s_facts_are_found_by_any_alias_and_only_for_their_subject(shared: Path) -> None:
    questions = read_questions(shared / "gold/bench_popqa.jsonl")
    benchmarks = Benchmarks(("popqa", question) for question in questions)
    for question in questions:
        (title,), alias = question.titles, max(question.aliases, key=len)
        assert benchmarks.reworded_by(title, "What is known of it?", alias)
        assert not benchmarks.answered_in("Low Tide", f"It has to do with {alias.lower()}.")


def test_the_store_reports_what_went_and_the_release_does_not(towns: Corpus, out: Path) -> None:
    Path("quiz.csv").write_text("problem,answer\nWhen was Town1 founded?,1201\n")
    manifest = export(towns.engine, out, decontaminate=("quiz.csv",))
    assert (manifest.dropped, manifest.samples) == ({"contaminated": 1}, 42)
    reported = towns.run("SELECT release_id, sample_id, benchmark, question FROM contaminated")
    assert reported == [(manifest.id, 8, "quiz.csv", "When was Town1 founded?")]
    assert not any(b"Town1 founded?" in content for content in contents(out).values())


FILM = {
    "question": [
        qa("Who directed Low Tide?", "Ivo Marek", "a"),
        qa("By whom was it made?", "Marek"),
        Sample("Q: Is it long? A: No. Q: Who made it? A: Ivo Marek", format="qa"),
    ],
    "fact": [
        Sample("Ivo Marek made Low Tide, which runs for 90 minutes.", "ab"),
        qa("Which film did Ivo Marek make in 1990?", "Low Tide", "a"),
        Sample("I. Marek stood behind the camera.", "a"),
    ],
    "article": [qa("How long is Low Tide?", "90 minutes", "b"), Sample("It is in colour.", "c")],
}
PERSON = {
    "question": [qa("Who made the film Low Tide?", "Ivo Marek")],
    "fact": [Sample("Low Tide was the first film of Ivo Marek.")],
    "none": [qa("Who made High Water?", "Ivo Marek"), Sample("Ivo Marek swims at low tide.")],
}


@pytest.mark.parametrize("title", ["", "Low Tide (film)"])
@pytest.mark.parametrize(
    ("level", "staying"),
    [("question", "fact article none"), ("fact", "article none"), ("article", "none")],
)
def test_each_level_drops_what_it_names(
    corpus: Corpus, out: Path, title: str, level: str, staying: str
) -> None:
    for name, kinds in (("Low Tide (film)", FILM), ("Ivo Marek", PERSON)):
        corpus.add(name, [sample for samples in kinds.values() for sample in samples])
    corpus.run("UPDATE afcs.facts SET value = 'Ivo Marek' WHERE value = 'a'")
    row = {"question": SHORT, "answers": ["Ivo Marek", "IN"], "title": title}
    Path("quiz.jsonl").write_text(json.dumps(row))
    export(corpus.engine, out, decontaminate=("quiz.jsonl",), decontaminate_level=level)
    expected = [x for kind in staying.split() for x in FILM.get(kind, []) + PERSON.get(kind, [])]
    assert sorted(texts(out)) == sorted(sample.text for sample in expected)


def test_a_benchmark_without_answers_says_what_it_cannot_do(towns: Corpus, out: Path, caplog):
    Path("quiz.csv").write_text("question\nWhen was Town1 founded?\n")
    with pytest.raises(UsageError, match="has no answers, so its facts are unknown"):
        export(towns.engine, out, decontaminate=("quiz.csv",), decontaminate_level="fact")
    manifest = export(towns.engine, out, decontaminate=("quiz.csv",), decontaminate_level="article")
    assert manifest.dropped == {"contaminated": 4}
    assert "not found in other words" in caplog.text
