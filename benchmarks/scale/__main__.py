"""Time afcs on a store of 100,000 facts and on one of ten million, and print Markdown tables.

    python -m benchmarks.scale [PART]...

The parts are calls, commands, pages, whole, bytes, throughput and queue; with none, all run. The
stores are the databases `small` and `large` of the embedded server under AFCS_HOME. The first run
fills them, which takes 25 GB, and later runs use them again.
"""

import gc
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from random import Random
from statistics import median

import psycopg
from psycopg import sql

from afcs_store import Store
from afcs_store.cli import GC_THRESHOLD
from afcs_store.db.connection import database_url
from afcs_store.settings import load_settings
from benchmarks.scale import articles, cases, churn, fill, pages, throughput

LARGE = 10_000_000
THROUGHPUT_DOCUMENTS = 1000

Row = Sequence[str]

_IDLE = """
    SELECT id, source_id, title, text,
           (SELECT min(id) FROM facts WHERE document_id = d.id),
           (SELECT min(id) FROM samples WHERE document_id = d.id)
    FROM documents d
    WHERE title = :title AND NOT EXISTS (SELECT FROM tasks WHERE document_id = d.id)
"""
_SIZES = """
    SELECT t.relname, pg_table_size(t.oid),
           coalesce(sum(pg_relation_size(i.oid)) FILTER (WHERE a.amname = 'btree'), 0)::bigint,
           coalesce(sum(pg_relation_size(i.oid)) FILTER (WHERE a.amname <> 'btree'), 0)::bigint
    FROM pg_class t JOIN pg_index ON indrelid = t.oid JOIN pg_class i ON i.oid = indexrelid
    JOIN pg_am a ON a.oid = i.relam
    WHERE t.relnamespace = 'afcs'::regnamespace GROUP BY t.oid, t.relname
"""
_GROUPS = {
    "**A fact with its verdict**": ("facts", "verdicts"),
    "Samples and their links": ("samples", "sample_facts"),
    "Documents, units and segments": ("documents", "units", "segments", "extractions", "plans"),
}


def url_of(name: str) -> str:
    return database_url(load_settings()).replace("/postgres?", f"/{name}?")


def administer(statement: str, *names: str) -> list[tuple[object, ...]]:
    with psycopg.connect(url_of("postgres"), autocommit=True) as connection:
        cursor = connection.execute(sql.SQL(statement).format(*map(sql.Identifier, names)))
        return cursor.fetchall() if cursor.description else []


@contextmanager
def scratch(name: str, template: str = "template0", keep_as: str | None = None) -> Iterator[str]:
    """A database that is kept only if that was asked for, and all went well."""
    administer("DROP DATABASE IF EXISTS {} WITH (FORCE)", name)
    administer("CREATE DATABASE {} TEMPLATE {}", name, template)
    Store(url_of(name)).close()
    yield url_of(name)
    if keep_as:
        administer("ALTER DATABASE {} RENAME TO {}", name, keep_as)
    administer("DROP DATABASE IF EXISTS {} WITH (FORCE)", name)


@contextmanager
def stores() -> Iterator[tuple[Store, Store]]:
    filled = administer("SELECT datname FROM pg_database")
    if ("small",) not in filled:
        with scratch("filling", keep_as="small") as url:
            fill.seed(url, fill.SEED_FACTS)
    if ("large",) not in filled:
        with scratch("filling", "small", keep_as="large") as url:
            fill.grow(url, LARGE)
    with Store(url_of("small")) as small, Store(url_of("large")) as large:
        yield small, large


def probes(small: Store, large: Store, count: int) -> list[tuple[cases.Probe, cases.Probe]]:
    """Documents of the small store, each with one of its copies in the large one."""
    lots, found = Random(0), []
    titles = [title for (title,) in small.sql("SELECT title FROM documents ORDER BY id")]
    copies = round(large.status().documents / len(titles))
    for title in lots.sample(titles, len(titles)):
        named = (small, title), (large, f"{title} {lots.randint(2, copies)}")
        pair = [cases.Probe(s, *row) for s, name in named for row in s.sql(_IDLE, title=name)]
        if len(pair) == 2 and all(probe.sample_id for probe in pair):
            found.append((pair[0], pair[1]))
        if len(found) == count:
            break
    return found


def compare(timed: dict[str, cases.Case], runs: int) -> Iterator[Row]:
    """The median of some runs, each on another document, in the two stores by turns."""
    with stores() as both:
        yield "", *(f"{sum(each.status().facts.values()):,} facts" for each in both), "Ratio"
        pairs = probes(*both, runs)
        for name, case in timed.items():
            times = [[seconds(case, probe) for probe in pair] for pair in pairs]
            small, large = map(median, zip(*times, strict=True))
            yield name, duration(small), duration(large), f"{large / small:.1f}"


def seconds(case: cases.Case, probe: cases.Probe) -> float:
    with contextmanager(case)(probe) as call:
        start = time.perf_counter()
        call()
        return time.perf_counter() - start


def duration(seconds: float) -> str:
    return f"{seconds * 1000:.1f} ms" if seconds < 0.1 else f"{seconds:.2f} s"


def sizes() -> Iterator[Row]:
    with stores() as (_, large):
        facts = sum(large.status().facts.values())
        found = {name: parts for name, *parts in large.sql(_SIZES)}
    rest = set(found).difference(*_GROUPS.values())
    yield "Bytes a fact", "Rows", "Indexes", "Both", "Search indexes"
    for label, names in (_GROUPS | {"Tallies, edits and the queue": rest, "All": found}).items():
        rows, indexes, search = (sum(found[name][n] for name in names) / facts for n in range(3))
        yield label, *(f"{each:,.0f}" for each in (rows, indexes, rows + indexes, search))


def store_alone() -> Iterator[Row]:
    with scratch("throughput") as url, Store(url) as store:
        fill.ingest(store, articles.excerpts(THROUGHPUT_DOCUMENTS))
        spent = throughput.drain(url)
        status = store.status()
    facts, samples = sum(status.facts.values()), sum(status.samples.values())
    yield "Facts", "Samples", "Facts a second", "Worker CPU a fact", "Postgres CPU a fact"
    costs = (f"{cpu / facts * 1e6:.0f} µs" for cpu in (spent.worker_cpu, spent.server_cpu))
    yield f"{facts:,}", f"{samples:,}", f"{facts / spent.seconds:,.0f}", *costs


def queue() -> Iterator[Row]:
    yield "Tasks passed", "Old snapshot", "Claim", "Queue with indexes", "Totals", "Vacuums"
    with scratch("queue") as url:
        yield from churn.churn(url)


PARTS: dict[str, Callable[[], Iterable[Row]]] = {
    "calls": lambda: compare(cases.CALLS, runs=15),
    "commands": lambda: compare(cases.COMMANDS, runs=5),
    "pages": lambda: compare(pages.PAGES, runs=15),
    "whole": lambda: compare(cases.WHOLE_STORE, runs=1),
    "bytes": sizes,
    "throughput": store_alone,
    "queue": queue,
}


def main(parts: Sequence[str]) -> None:
    if not set(parts) <= set(PARTS) or load_settings().database_url:
        sys.exit(__doc__)
    gc.set_threshold(GC_THRESHOLD)  # as every command does
    for part in parts or PARTS:
        for number, row in enumerate(PARTS[part]()):
            print(f"| {' | '.join(row)} |", flush=True)
            if not number:
                print("|---|" + "--:|" * (len(row) - 1))
        print()


if __name__ == "__main__":
    main(sys.argv[1:])
