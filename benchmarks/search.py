"""How well and how fast search finds facts: `python -m benchmarks.search recall|speed`.

docs/search.md has the method and the figures.
"""

import re
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import click
import msgspec
import numpy as np
import psutil

from afcs_store import Store
from afcs_store.cli.output import print_table
from afcs_store.db.connection import database_url
from afcs_store.db.driver import column, run
from afcs_store.db.server import embedded
from afcs_store.db.vectors import embeddings, nearest_index
from afcs_store.embedders import Vectors, open_embedder
from afcs_store.embedders.contract import unit_rows
from afcs_store.evaluation.gold import Passage, Split, read_gold
from afcs_store.evaluation.rates import bootstrap
from afcs_store.evaluation.recall import record_of
from afcs_store.workers import work
from afcs_store.workers.evaluation.scratch import scratch_store
from benchmarks.scale import fill, throughput

GOLD = Path(__file__).resolve().parents[2] / "shared/data/gold/recall_squad.jsonl"
TOP = 5
CENTRES = 3000
VECTORS_PER_COPY = 20_000
COMMON = ("born", "United States", "first", "name", "2010", "new world war", "was the first time")

home_option = click.option("--home", type=Path, help="A store to use, and to fill if it is empty.")


class Asked(msgspec.Struct, frozen=True):
    question: str


class Paragraph(Passage, frozen=True, kw_only=True):
    gold: list[Asked]


class Case(NamedTuple):
    name: str
    queries: Sequence[str]
    options: dict[str, Any]


@click.group()
def main() -> None:
    pass


@main.command()
@home_option
@click.option("--split", type=click.Choice(["tune", "test"]), help="Ask only its questions.")
@click.option("--real-model", is_flag=True, help="Extract with the settings' model.")
def recall(home: Path | None, split: Split | None, real_model: bool) -> None:
    """How often a question's own paragraph gives one of the top five facts."""
    paragraphs = read_gold(GOLD, Paragraph, split)
    with opened(home) as store:
        if not store.status().documents:
            extract(store, real_model)
        work(store, stages=["embed"])
        units = {id: letters(text) for id, text in store.sql("SELECT id, text FROM units")}
        sizes = [len(each.gold) for each in paragraphs]
        rows = []
        for name, words_only in (("words and meaning", False), ("words alone", True)):
            hits = [found(store, each, units, words_only) for each in paragraphs]
            rows.append((name, sum(sizes), sum(hits), bootstrap(hits, sizes).brief))
        for count, model in store.sql("SELECT count(*), model FROM facts GROUP BY model"):
            print(f"{count:,} facts by {model}")
    print_table(("search", "questions", f"in the top {TOP}", "share (95% interval)"), rows)


def extract(store: Store, real_model: bool) -> None:
    """From both splits, so that there is more to tell a paragraph from."""
    passages = read_gold(GOLD, Passage)
    store.ingest_records(record_of(each, position) for position, each in enumerate(passages))
    if real_model:
        work(store, stages=["extract"])
    else:
        throughput.drain(database_url(store.settings), processes=1)


def found(store: Store, paragraph: Paragraph, units: dict[int, str], words_only: bool) -> int:
    own = {id for id, text in units.items() if text and text in letters(paragraph.text or "")}

    def is_found(question: str) -> bool:
        hits = store.search(question, limit=TOP, words_only=words_only).arrow()
        return not own.isdisjoint(hits["unit_id"].to_pylist())

    return sum(is_found(each.question) for each in paragraph.gold)


def letters(text: str) -> str:
    return re.sub(r"\W", "", text)


@main.command()
@home_option
@click.option("--facts", default=1_000_000, help="How many an empty store is filled with.")
@click.option("--memory", default="2GB", help="For building the index.")
@click.option("--words", "words_only", is_flag=True, help="Time only words, and make no vectors.")
def speed(home: Path | None, facts: int, memory: str, words_only: bool) -> None:
    """The time of a search, with the query's embedding and the reading of ten facts."""
    with opened(home) as store:
        url = database_url(store.settings)
        if not store.status().documents:
            fill.seed(url, min(facts, fill.SEED_FACTS))
            fill.grow(url, facts)
        if not words_only:
            prepare_vectors(store, memory)
        print(f"{fill.count_facts(url):,} facts")
        timed = [case for case in cases(store) if case.options.get("words_only") or not words_only]
        rows = [(case.name, len(case.queries), *times(store, case)) for case in timed]
    print_table(("search", "queries", "median ms", "95% ms", "longest ms", "mean CPU ms"), rows)


def cases(store: Store) -> Iterator[Case]:
    gold = read_gold(GOLD, Paragraph, "test")
    questions = [asked.question for paragraph in gold for asked in paragraph.gold][::3]
    ((title,),) = store.sql("SELECT title FROM facts WHERE id >= 500 ORDER BY id LIMIT 1")
    for suffix, base in (("", {}), (", words alone", {"words_only": True})):
        yield Case(f"questions{suffix}", questions, base)
        yield Case(f"common words{suffix}", COMMON, base)
        yield Case(f"--status supported{suffix}", questions, base | {"status": "supported"})
        yield Case(f"--section-type table{suffix}", questions, base | {"section_type": "table"})
        yield Case(f"--title{suffix}", questions, base | {"title": title})
        yield Case(
            f"a filter that nothing meets{suffix}", COMMON[:2], base | {"status": "rejected"}
        )


def times(store: Store, case: Case) -> list[int]:
    """Each query is new. Only the model is warmed up."""
    store.database.dispose()  # leaves one session
    store.search("warm", **case.options).close()
    spent, cpu = [], cpu_seconds(store)
    for text in case.queries:
        started = time.perf_counter()
        list(store.search(text, **case.options))
        spent.append(1000 * (time.perf_counter() - started))
    mean_cpu = 1000 * (cpu_seconds(store) - cpu) / len(spent)
    return [round(each) for each in (*np.quantile(spent, [0.5, 0.95, 1]), mean_cpu)]


def cpu_seconds(store: Store) -> float:
    """Of this process and of the one session that it uses, which a busy machine hardly changes."""
    with store.database.begin() as connection:
        session = psutil.Process(column(connection, "SELECT pg_backend_pid()")[0])
    return time.process_time() + sum(session.cpu_times()[:2])


def prepare_vectors(store: Store, memory: str) -> None:
    with store.database.begin() as connection:
        is_on = embeddings.pinned(connection)
    if not is_on:
        make_up_vectors(store)
    started = time.perf_counter()
    if nearest_index.build(store.database, memory):
        print(f"The index took {time.perf_counter() - started:.0f} s.", file=sys.stderr)


def make_up_vectors(store: Store) -> None:
    """A million real ones take an hour on a core. These lie in clusters around real ones."""
    embedder, chance = open_embedder(store.settings), np.random.default_rng(0)
    sample = "SELECT title || ': ' || statement FROM facts ORDER BY md5(id::text) LIMIT :count"
    centres = embedder.embed([text for (text,) in store.sql(sample, count=CENTRES)]).vectors
    pin = embeddings.EmbedderPin(embedder.name, centres.shape[1])
    with store.database.begin() as connection:
        facts = iter(run(connection, "SELECT id, document_id FROM public.facts ORDER BY id"))
        embeddings.turn_on(connection, pin, replace=False)
        while batch := list(islice(facts, VECTORS_PER_COPY)):
            ids, documents = np.array(batch).T
            embeddings.store(connection, ids.tolist(), around(centres, documents, chance))
        run(connection, "UPDATE afcs.embedder SET queued_until = NULL")


def around(centres: Vectors, documents: np.ndarray, chance: np.random.Generator) -> Vectors:
    """One real vector for the document, another at random for the fact, and noise."""
    topics = centres[documents % len(centres)]
    noise = unit_rows(chance.standard_normal(topics.shape, np.float32), "noise")
    return unit_rows(topics + 0.6 * chance.choice(centres, len(topics)) + 0.5 * noise, "the mix")


@contextmanager
def opened(home: Path | None) -> Iterator[Store]:
    if home is None:
        with scratch_store() as store:
            yield store
    else:
        with Store(embedded.start(home)) as store:
            yield store


if __name__ == "__main__":
    main()
