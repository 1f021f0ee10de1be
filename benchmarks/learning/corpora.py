"""Runs recipes on a set of documents, and keeps what they wrote and what it cost."""

from collections.abc import Sequence
from pathlib import Path

import click
from msgspec import Struct

from afcs_store import Store
from afcs_store.db.read.comparison import tokens_spent
from afcs_store.evaluation.recall import record_of
from afcs_store.workers.evaluation.scratch import scratch_store, work_through
from benchmarks.learning.documents import Documents

_SAMPLES = "SELECT title, format, text FROM samples WHERE recipe = :recipe ORDER BY title, text"


class Sample(Struct, frozen=True):
    document: str
    format: str
    text: str


class Corpus(Struct, frozen=True):
    prompt_tokens: int
    output_tokens: int
    samples: list[Sample]


def write(
    documents: Documents, recipes: Sequence[str], keep: Path | None, concurrency: int | None
) -> dict[str, Corpus]:
    """With the configured engine, in a store of its own. A store that is kept is resumed."""
    records = [record_of(passage, position) for position, passage in enumerate(documents.all)]
    with scratch_store(keep=keep) as store:
        worked = work_through(store, records, recipes, concurrency=concurrency)
        if failed := worked.failures + worked.failed_tasks:
            click.echo(f"Warning: {failed} calls or tasks failed, so text is missing.", err=True)
        return {recipe: _corpus(store, recipe) for recipe in recipes}


def _corpus(store: Store, recipe: str) -> Corpus:
    samples = [Sample(*row) for row in store.sql(_SAMPLES, recipe=recipe)]
    return Corpus(*tokens_spent(store.database, recipe), samples)
