"""`afcs eval qa`: the published files, the requests, resuming, the judge and --in-corpus."""

import csv
import json
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from aiohttp import web

from afcs_store.evaluation.qa.runs import open_run, read_run
from afcs_store.sources.questions import Question, read_questions
from tests.stores import ARTICLE

BORN = "Where was Ada Brook born?"
HOTPOT = {"_id": "5a", "question": BORN, "answer": "Leeds", "type": "bridge"}
PUBLISHED = {
    "simple_qa_test_set.csv": (
        "metadata,problem,answer\r\n\"{'topic': 'Art', 'urls': ['https://example.org/a', "
        f"'https://en.wikipedia.org/wiki/Ada_Brook#Life']}}\",{BORN},Leeds\r\n",
        Question(BORN, ("Leeds",), ("Ada Brook",)),
    ),
    "simpleqa_verified.csv": (
        "\ufefforiginal_index,problem,answer,topic,answer_type,multi_step,requires_reasoning,urls\n"
        f'7,{BORN},007,Art,Place,False,False,"https://en.wikipedia.org/wiki/Leeds,_Ohio,'
        'https://en.wikipedia.org/wiki/Ada_Br%C3%B8%C3%B8k"\n',
        Question(BORN, ("007",), ("Leeds, Ohio", "Ada Brøøk")),
    ),
    "popQA.tsv": (
        "id\tsubj\ts_wiki_title\ts_pop\to_pop\tquestion\tpossible_answers\n"
        f'4\tAda\tAda Brook\t142\t9\t{BORN}\t"[""Leeds"", ""Loidis""]"\n',
        Question(BORN, ("Leeds", "Loidis"), ("Ada Brook",), 142),
    ),
    "hotpot_dev.json": (
        json.dumps([HOTPOT | {"supporting_facts": [["Ada Brook", 0], ["Ada Brook", 2]]}]),
        Question(BORN, ("Leeds",), ("Ada Brook",)),
    ),
}
ANSWERS = {BORN: "Leeds", "When did the Kell Museum open?": "1980", "Who built Varn?": "Mara Quill"}


@pytest.fixture
def file(model):
    """Three questions, of which the model knows the first and declines the last."""
    lines = (json.dumps({"question": q, "answer": a}) + "\n" for q, a in ANSWERS.items())
    Path("qa.jsonl").write_text("".join(lines))
    model.tamper = reply
    return "qa.jsonl"


def reply(body, _usual):
    asked = body["messages"][-1]["content"].rpartition("Question: ")[2]
    if body["messages"][0]["content"].startswith("You grade"):
        return "CORRECT" if "Answer: 1979" in asked else "Not attempted."
    if "Ada Brook" in asked:
        return " Leeds\nQuestion: And 1980?"
    return " 1979" if "Kell" in asked else " I don't know"


@pytest.mark.parametrize("name", PUBLISHED)
def test_benchmarks_are_read_as_published(name):
    text, question = PUBLISHED[name]
    Path(name).write_bytes(text.encode())
    assert read_questions(Path(name)) == [question]


def test_the_parquet_copy_of_hotpotqa_is_read():
    row = HOTPOT | {"supporting_facts": {"title": ["Ada Brook"], "sent_id": [0]}}
    pq.write_table(pa.Table.from_pylist([row]), "dev.parquet")
    assert read_questions(Path("dev.parquet")) == [Question(BORN, ("Leeds",), ("Ada Brook",))]


def test_the_gold_sample_of_popqa_is_read(shared):
    questions = read_questions(shared / "gold" / "bench_popqa.jsonl")
    assert len({question.key for question in questions}) == 300
    assert all(question.titles and question.popularity is not None for question in questions)


@pytest.mark.parametrize("column", ["answer", "Possible answers"])
@pytest.mark.parametrize(
    "cell", ['["Bo\'ness", 1921]', """["Bo'ness", '1921']""", """["Bo'ness"\n '1921']"""]
)
def test_a_list_in_a_cell_is_read_as_json_pandas_or_numpy_wrote_it(column, cell):
    with Path("qa.csv").open("w") as file:
        csv.writer(file).writerows([("question", column), (BORN, cell), (BORN, "[sic]")])
    assert [q.aliases for q in read_questions(Path("qa.csv"))] == [("Bo'ness", "1921"), ("[sic]",)]


def test_numbers_can_be_answers_and_text_can_be_a_popularity():
    Path("qa.jsonl").write_text(json.dumps({"question": BORN, "answers": [3, 3.5], "s_pop": "7"}))
    assert read_questions(Path("qa.jsonl")) == [Question(BORN, ("3", "3.5"), (), 7)]


def test_a_popularity_that_is_no_count_is_refused(afcs):
    Path("qa.csv").write_text(f"question,answer,s_pop\n{BORN},Leeds,NaN\n")
    assert "line 2" in afcs("eval", "qa", "qa.csv", status=2).stderr


def test_a_file_without_answers_is_refused(afcs):
    Path("test.json").write_text(json.dumps([{"question": BORN}]))
    assert "use its dev set" in afcs("eval", "qa", "test.json", status=2).stderr


def test_questions_are_asked_as_raw_text_after_five_examples(afcs, model, file):
    printed = afcs("eval", "qa", file).stdout

    assert "1 correct, 1 incorrect, 1 not attempted" in printed
    assert "33.3% (0.0% to 100.0%)" in printed
    [body] = (body for body in model.requests if BORN in body["prompt"])
    assert body["prompt"].endswith(f"\n\nQuestion: {BORN}\nAnswer:")
    assert (body["prompt"].count("Question:"), body["temperature"]) == (6, 0)


def test_chat_puts_the_examples_in_turns(afcs, model, file):
    afcs("eval", "qa", file, "--chat", "--shots", 1, "--limit", 1)
    [body] = model.requests
    assert "prompt" not in body
    assert [turn["role"] for turn in body["messages"]] == ["system", "user", "assistant", "user"]


def test_more_samples_add_to_a_run(afcs, model, file):
    afcs("eval", "qa", file, "--run", "run.jsonl")
    model.requests.clear()
    printed = afcs("eval", "qa", file, "--run", "run.jsonl", "--samples", 3, "--json").stdout

    assert [f["name"] for f in json.loads(printed)["figures"]] == ["accuracy", "pass@2", "pass@3"]
    assert len({body["seed"] for body in model.requests}) == len(model.requests) == 9
    assert {(body["temperature"], body["top_p"]) for body in model.requests} == {(0.6, 0.95)}


def test_a_failed_request_is_an_error_and_is_all_that_is_asked_again(afcs, model, file):
    refusal = lambda: web.Response(status=400, text="maximum context length")  # noqa: E731
    model.tamper = lambda body, _: refusal() if "Kell" in body["prompt"] else reply(body, _)
    failed = json.loads(afcs("eval", "qa", file, "--run", "run", "--json", status=1).stdout)
    assert (failed["errors"], failed["grades"]) == (1, {"correct": 1, "not_attempted": 1})
    assert failed["figures"][0]["estimate"]["share"] == 0.5

    with Path("run").open("a") as run:
        run.write('{"type":"answer","key":"half a li')
    model.tamper, model.requests = reply, []
    assert "1 incorrect" in afcs("eval", "qa", file, "--run", "run").stdout
    assert len(model.requests) == 1
    assert len(read_run(Path("run")).answers) == 3


def test_a_run_file_is_never_put_to_another_use(afcs, file):
    afcs("eval", "qa", file, "--run", "run")
    before = Path(file).read_text(), Path("run").read_text()

    assert "shots=2" in afcs("eval", "qa", file, "--run", "run", "--shots", 2, status=2).stderr
    assert "is not a run" in afcs("eval", "qa", file, "--run", file, status=2).stderr
    with open_run(Path("run"), read_run(Path("run")).protocol):
        assert "Another run" in afcs("eval", "qa", file, "--run", "run", status=2).stderr
    assert (Path(file).read_text(), Path("run").read_text()) == before


def test_a_misspelt_model_does_not_bind_the_run_file(afcs, file):
    afcs("eval", "qa", file, "--run", "runs/a", "--model", "stadnin", status=1)
    assert "1 correct" in afcs("eval", "qa", file, "--run", "runs/a").stdout
    assert list(Path("runs").iterdir()) == [Path("runs/a")]


def test_a_misspelt_judge_is_found_before_answers_that_would_be_lost(afcs, model, file):
    assert "stadnin" in afcs("eval", "qa", file, "--judge", "stadnin", status=1).stderr
    assert not any("prompt" in body for body in model.requests)


def test_a_judge_grades_each_distinct_answer_once(afcs, model, file):
    afcs("eval", "qa", file, "--run", "run", "--samples", 2)
    model.requests.clear()
    judged = ("eval", "qa", file, "--run", "run", "--samples", 2, "--judge", "standin")

    assert "graded by standin: 2 not attempted, 1 correct" in afcs(*judged).stdout
    afcs(*judged, "--judge-url", model.url)
    assert len(model.requests) == 3


def test_a_judge_that_gives_no_grade_makes_errors(afcs, model, file):
    model.tamper = lambda body, _: reply(body, _) if "prompt" in body else "It is hard to say."
    printed = afcs("eval", "qa", file, "--judge", "standin", "--json", status=1).stdout
    assert (json.loads(printed)["errors"], json.loads(printed)["figures"]) == (3, [])


def test_a_run_is_compared_with_another(afcs, model, file):
    afcs("eval", "qa", file, "--run", "old")
    model.tamper = lambda body, _: " Leeds, 1980"
    printed = afcs("eval", "qa", file, "--against", "old", "--json").stdout

    assert json.loads(printed)["differences"][0]["estimate"]["share"] == pytest.approx(1 / 3)
    mismatch = afcs("eval", "qa", file, "--against", "old", "--judge", "standin", status=2)
    assert "same --judge" in mismatch.stderr


def test_in_corpus_follows_an_answer_from_the_source_to_the_samples(afcs, store, model, put):
    put(ARTICLE)
    store.reject("facts", where="statement LIKE '%Oslo%'")
    store.reject("samples", where="text LIKE '%1980%'")
    asked = [
        {"question": BORN, "answer": "Leeds"},
        {"question": "When did it open?", "answer": 1980, "title": "Ada Brook"},
        {"question": "Where did Quill move?", "answer": "Oslo", "title": "Ada Brook"},
        {"question": "Where did Ada Brook die?", "answers": ["York", "in"]},
        {"question": "Where was Emil Rask born?", "answer": "Leeds"},
    ]
    Path("qa.json").write_text(json.dumps(asked))
    model.requests.clear()
    result = afcs("eval", "qa", "qa.json", "--in-corpus", "--json")

    found = [list(json.loads(line).values())[1:] for line in result.stdout.splitlines()]
    assert [sum(map(bool, each)) for each in found] == [4, 3, 2, 1, 0]
    assert "Its answer is in the source: 60.0% (3 of 5)" in result.stderr
    assert model.requests == []


def test_in_corpus_counts_the_raw_source_as_a_sample_only_on_request(afcs, put):
    put("Zoë Brook was born in Leeds.", title="Zoë Brook", recipes=["raw"])
    Path("qa.csv").write_text("question,answer\nWhat is Zoe\u0308 Brook’s home town?,Leeds\n")
    for more, is_found in (((), False), (("--recipe", "raw"), True)):
        found = json.loads(afcs("eval", "qa", "qa.csv", "--in-corpus", "--json", *more).stdout)
        assert (found["in_source"], found["in_samples"]) == (True, is_found)
