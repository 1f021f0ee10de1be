"""Hold out questions on facts that a release does train, to test what a model learns from it."""

import heapq
from collections.abc import Iterable
from operator import itemgetter
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from afcs_store.export.select.budget import for_training
from afcs_store.export.select.idset import IdSet, id_set, is_in
from afcs_store.export.select.shuffle import random_keys

Question = dict[str, Any]
"""A row of `probe.json`, in the layout that `afcs eval qa` reads."""


def choose_probe(
    candidates: Iterable[pa.Table], released: Iterable[pa.Table], size: int, seed: int
) -> list[Question]:
    """Up to `size` questions at random, each on a fact of its own that other samples state."""
    facts = _facts_with_a_question_to_spare(released)
    chosen: list[Question] = []
    for samples in map(for_training, candidates):
        is_question = pc.and_(pc.is_valid(samples["question"]), pc.is_valid(samples["answer"]))
        has_fact = pc.greater(pc.list_value_length(samples["fact_ids"]), 0)
        samples = samples.filter(pc.and_(is_question, has_fact))
        if len(samples):
            samples = samples.filter(is_in(pc.list_element(samples["fact_ids"], 0), facts))
            chosen = _first_on_each_fact([*chosen, *_questions(samples, seed)], size)
    return [{name: row[name] for name in row if name != "key"} for row in chosen]


def _facts_with_a_question_to_spare(released: Iterable[pa.Table]) -> IdSet:
    """The facts that a passage states, or two questions."""
    asked, spare = IdSet(), IdSet()
    for samples in map(for_training, released):
        samples = samples.filter(pc.equal(samples["copy"], 0))
        is_question = pc.is_valid(samples["question"])
        in_passages = pc.list_flatten(samples["fact_ids"].filter(pc.invert(is_question)))
        in_questions = pc.list_flatten(samples["fact_ids"].filter(is_question))
        facts, counts = np.unique(in_questions, return_counts=True)
        spare |= id_set(in_passages) | id_set(facts[counts > 1]) | (asked & id_set(facts))
        asked |= id_set(facts)
    return spare


def _questions(samples: pa.Table, seed: int) -> Iterable[Question]:
    rows = samples.select(["question", "answer", "title", "id", "fact_ids"]).to_pylist()
    for row, key in zip(rows, random_keys(samples, "probe", seed).tolist(), strict=True):
        yield {
            "question": row["question"],
            "answers": [row["answer"]],
            "title": row["title"],
            "sample_id": row["id"],
            "fact_ids": row["fact_ids"],
            "key": key,
        }


def _first_on_each_fact(questions: list[Question], size: int) -> list[Question]:
    questions.sort(key=itemgetter("key"), reverse=True)
    first = {question["fact_ids"][0]: question for question in questions}
    return heapq.nsmallest(size, first.values(), key=itemgetter("key"))
