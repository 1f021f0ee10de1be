"""Find the samples that would give a benchmark away. Each level adds to the one before.

question   Samples that ask its questions, in the same words or in others.
fact       Samples that hold an answer, or state a fact whose value is one.
article    Samples of the articles that its questions are drawn from.
"""

import logging
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa

from afcs_store.errors import UsageError
from afcs_store.export.options import Level
from afcs_store.export.select.benchmarks import Benchmarks, Item
from afcs_store.sources.questions import Question, read_questions

log = logging.getLogger(__name__)

MATCHES = pa.schema({"id": pa.int64(), "benchmark": pa.string(), "question": pa.string()})


def read_benchmarks(names: Sequence[str], level: Level) -> Benchmarks:
    questions: list[tuple[str, Question]] = []
    for path in map(Path, names):
        own = read_questions(path, need_answers=False)
        if not any(question.aliases for question in own):
            if level == "fact":
                raise UsageError(
                    f"The benchmark {path} has no answers, so its facts are unknown. Put them "
                    "under `answer`, or use --decontaminate-level article."
                )
            log.warning("%s has no answers, so its questions are not found in other words.", path)
        questions += [(path.name, question) for question in own]
    return Benchmarks(questions)


def contaminated(
    benchmarks: Benchmarks, level: Level, samples: pa.Table, facts: pa.Table | None, cited: pa.Table
) -> pa.Table:
    """The samples that must go, each with a question that it gives away.

    `facts` are those that they state, and `cited` the other documents that they draw on.
    """
    answering = dict(_answering(benchmarks, facts)) if facts else {}
    citing = {
        row["sample_id"]: item
        for row in cited.to_pylist()
        if level == "article" and (item := benchmarks.drawn_from(row["title"]))
    }
    rows = []
    columns = ("id", "title", "format", "text", "question", "answer", "fact_ids")
    for id, title, format, text, question, answer, fact_ids in _rows(samples, columns):
        item = benchmarks.asked_in(text, question)
        if not item and answer:
            item = benchmarks.reworded_by(title, text, answer)
        # A `qa` sample with no one answer is a whole conversation.
        if not item and (level != "question" or (format == "qa" and not answer)):
            item = benchmarks.answered_in(title, text)
        item = item or next(filter(None, map(answering.get, fact_ids)), None)
        if not item and level == "article":
            item = benchmarks.drawn_from(title) or citing.get(id)
        if item:
            rows.append({"id": id, "benchmark": item.benchmark, "question": item.text})
    return pa.Table.from_pylist(rows, MATCHES)


def _answering(benchmarks: Benchmarks, facts: pa.Table) -> Iterator[tuple[int, Item]]:
    for id, title, statement, value in _rows(facts, ("id", "title", "statement", "value")):
        item = benchmarks.reworded_by(title, statement, value)
        if item := item or benchmarks.answered_in(title, statement):
            yield id, item


def _rows(table: pa.Table, columns: Sequence[str]) -> Iterator[tuple[Any, ...]]:
    return zip(*(table[name].to_pylist() for name in columns), strict=True)
