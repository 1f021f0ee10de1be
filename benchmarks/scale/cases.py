"""What is timed. A case is given a store and one of its documents, and leaves both as they were.

It yields the call to time, so that what comes before and after the `yield` is not on the clock.
"""

import asyncio
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple
from uuid import uuid4

from afcs_store import Store
from afcs_store.db.core import queue
from afcs_store.db.driver import Connection
from afcs_store.db.write import results
from benchmarks.scale import fill, throughput
from benchmarks.scale.articles import Excerpt

AFCS = Path(sys.executable).with_name("afcs")
IN_RANGE = "value_date BETWEEN '1900-01-01' AND '1949-12-31'"
PAGE = 50


class Probe(NamedTuple):
    store: Store
    document_id: int
    source_id: str
    title: str
    text: str
    fact_id: int
    sample_id: int

    def ingest(self, text: str, dry_run: bool = False) -> None:
        fill.ingest(self.store, [Excerpt(self.source_id, self.title, text)], dry_run)


Steps = Iterator[Callable[[], object]]
Case = Callable[[Probe], Steps]


def call(function: Callable[[Probe], object]) -> Case:
    def case(probe: Probe) -> Steps:
        yield lambda: function(probe)

    return case


def sql(query: str) -> Case:
    return call(lambda p: list(p.store.sql(query, id=p.document_id, title=p.title)))


def facts(**conditions: str) -> Case:
    return call(lambda p: list(p.store.facts(limit=PAGE, **conditions)))


def command(*words: str) -> Case:
    def run(probe: Probe) -> None:
        environment = os.environ | {"AFCS_DATABASE_URL": probe.store.settings.database_url or ""}
        filled = [word.format(**probe._asdict()) for word in words]
        subprocess.run([AFCS, *filled], env=environment, check=True, capture_output=True)

    return call(run)


def claim(probe: Probe) -> Steps:
    with probe.store.database.connect() as connection:
        connection.begin()  # and never committed
        yield lambda: _take(connection)


def commit(probe: Probe) -> Steps:
    with probe.store.database.connect() as connection:
        connection.begin()
        outcomes = asyncio.run(throughput.run_jobs(_take(connection), pin_id=1))
        yield lambda: results.commit(connection, uuid4(), outcomes)


def _take(connection: Connection) -> list[throughput.Assignment]:
    claims = queue.claim(connection, throughput.SCOPE, throughput.JOBS_PER_CLAIM, throughput.LEASE)
    assert claims, "The store has no backlog to claim from."
    return throughput.assign(connection, claims)


def edit(probe: Probe) -> Steps:
    yield lambda: probe.ingest(fill.edited(probe.text))
    probe.ingest(probe.text)


def remove(probe: Probe) -> Steps:
    yield lambda: probe.store.remove(probe.title)
    probe.store.remove(probe.title, undo=True)


def reject(probe: Probe) -> Steps:
    yield lambda: probe.store.reject("facts", [probe.fact_id])
    probe.store.reject("facts", [probe.fact_id], undo=True)


def export(probe: Probe) -> Steps:
    with tempfile.TemporaryDirectory() as folder:
        yield lambda: probe.store.export(Path(folder, "release"))


CALLS: dict[str, Case] = {
    "Claim 256 jobs, with their ledgers": claim,
    "Commit them": commit,
    "One edit": edit,
    "One edit, as a dry run": call(lambda p: p.ingest(fill.edited(p.text), dry_run=True)),
    "One document's facts": call(lambda p: list(p.store.facts(title=p.title))),
    "One document's samples": sql("SELECT * FROM samples WHERE document_id = :id"),
    "One document's changes": call(lambda p: list(p.store.changes(title=p.title))),
    "Changes since now": call(lambda p: list(p.store.changes(since=datetime.now(UTC)))),
    "First page of facts from tables": facts(section_type="table"),
    "First page of dates from tables": facts(section_type="table", value_type="date"),
    "First page of numbers above a million": facts(where="value_number > 1e6"),
    "The same, in order": sql(
        f"SELECT * FROM facts WHERE value_number > 1e6 ORDER BY value_number LIMIT {PAGE}"
    ),
    "First page of dates in a range": facts(where=IN_RANGE),
    "The same, from tables and in order": sql(
        f"SELECT * FROM facts WHERE {IN_RANGE} AND section_type = 'table'"
        f" ORDER BY value_date LIMIT {PAGE}"
    ),
    "All facts about one entity": sql(
        "SELECT * FROM facts WHERE subject_entity = :title OR value_entity = :title"
    ),
    "First page of unsupported facts": facts(status="unsupported"),
    "First page of rejected facts (none)": facts(status="rejected"),
    "First page of pending facts (none)": facts(status="pending"),
    "First page of uncovered facts": call(lambda p: list(p.store.uncovered(limit=PAGE))),
    "`status`": call(lambda p: p.store.status()),
    "`coverage`": call(lambda p: p.store.coverage()),
    "`search` for a word": call(lambda p: list(p.store.search("university"))),
    "`search` for a title's words": call(lambda p: list(p.store.search(p.title.split(" (")[0]))),
    "`show`": call(lambda p: p.store.show(p.title)),
    "`trace`": call(lambda p: p.store.trace(p.sample_id)),
    "`reject` a fact": reject,
    "`remove` a document": remove,
    "`retry`": call(lambda p: p.store.retry()),
    # Last, since it alone leaves work behind. No later run picks a document that has a task.
    "`redo` a document": call(lambda p: p.store.redo("generate", f"id = {p.document_id}")),
}
COMMANDS: dict[str, Case] = {
    "`afcs --help`": command("--help"),
    "`afcs status`": command("status"),
    "`afcs coverage`": command("coverage"),
    "`afcs facts --title`": command("facts", "--title={title}"),
    "`afcs changes --title`": command("changes", "--title={title}"),
    "`afcs sql`": command("sql", "SELECT * FROM facts WHERE id = {fact_id}"),
    "`afcs search`": command("search", "university"),
    "`afcs show`": command("show", "{title}"),
    "`afcs trace`": command("trace", "{sample_id}"),
}
WHOLE_STORE: dict[str, Case] = {
    "Count facts by section type": sql("SELECT section_type, count(*) FROM facts GROUP BY 1"),
    "Count supported dates from tables": sql(
        "SELECT count(*) FROM facts"
        " WHERE section_type = 'table' AND value_type = 'date' AND status = 'supported'"
    ),
    "Sum the `coverage` view": sql("SELECT section_type, sum(covered) FROM coverage GROUP BY 1"),
    "`prune`, as a dry run": call(lambda p: p.store.prune(dry_run=True)),
    "`export` as JSON Lines": export,
}
