"""Benchmarks are read in the layouts that they are published in."""

import json
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from afcs_store.errors import UsageError
from afcs_store.sources import questions
from afcs_store.sources.benchmark import Row, read_rows

QUESTION = 'Who built "Zoë\'s Mill", and when?'
CELL = '"Who built ""Zoë\'s Mill"", and when?"'
FILES = {
    "simple_qa_test_set.csv": f"""metadata,problem,answer\n"{{'topic': 'Art'}}",{CELL},A\n""",
    "simpleqa_verified.csv": f'original_index,problem,answer,topic,urls\n5,{CELL},A,Art,"a,b"\n',
    "popQA.tsv": f'id\tsubj\tquestion\tpossible_answers\n1\tMill\t{CELL}\t"[""A"", ""B""]"\n',
    "hotpot_dev.json": json.dumps([{"_id": "a", "question": QUESTION, "context": [["T", ["S"]]]}]),
    "lines.jsonl": json.dumps({"question": QUESTION}) + "\n\n",
    "from_a_spreadsheet.CSV": f"\ufeffMy quiz;\r\n\r\n Question ;Answer\r\n{CELL};A\r\n;\r\n",
    "lines.json": json.dumps({"question": QUESTION}) + "\n{}\n",
    "one_column.csv": f"question\n{CELL}\n",
}


def read_questions(path: Path) -> list[str]:
    return [row.asked for row in read_rows(path, Row)]


@pytest.mark.parametrize("name", FILES)
def test_a_published_layout_gives_its_questions(name: str) -> None:
    Path(name).write_text(FILES[name], encoding="utf-8")
    assert read_questions(Path(name)) == [QUESTION]


def test_parquet_gives_its_questions() -> None:
    pq.write_table(pa.table({"answer": ["A", "B"], "problem": [QUESTION, None]}), "hub.parquet")
    assert read_questions(Path("hub.parquet")) == [QUESTION]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", b"query,answer\nWho?,A\n", "has no questions"),
        ("a.csv", b"question,answer\nWho, then?,A\n", "line 2: it has more cells"),
        ("a.csv", b"question\nZo\xeb?\n", "not UTF-8"),
        ("a.json", b'{"question": "Who?"}', "Expected `array`"),
        ("a.jsonl", b'{"question": "Who', "Cannot read"),
        ("a.jsonl", b'{"question": "Who?"}\n\n{"question": []}', "line 3: Expected `str"),
        ("a.csv", b'question,answer\nWho?,"Al\nWhen?,1911\n', "before 'Al.* is never closed"),
        ("a.parquet", b"", "Cannot read"),
        ("a.xlsx", b"", "no known type"),
        ("missing.csv", None, "No such file"),
    ],
)
def test_a_file_that_cannot_be_read_is_named(name: str, content: bytes | None, cause: str) -> None:
    if content is not None:
        Path(name).write_bytes(content)
    with pytest.raises(UsageError, match=cause) as caught:
        read_questions(Path(name))
    assert name in str(caught.value)


@pytest.mark.parametrize(
    ("row", "aliases"),
    [
        ({"answer": {"value": "Rome", "aliases": ["Roma"], "type": "Entity"}}, ("Rome", "Roma")),
        ({"answers": {"text": ["Rome"], "answer_start": [4]}}, ("Rome",)),
        ({"answers": [{"text": "Rome", "answer_start": 4}]}, ("Rome",)),
        ({"answer": True}, ("True",)),
    ],
)
def test_answers_of_any_shape_are_read(row: dict[str, object], aliases: tuple[str, ...]) -> None:
    Path("a.json").write_text(json.dumps([row | {"question": QUESTION}]))
    assert questions.read_questions(Path("a.json"))[0].aliases == aliases
