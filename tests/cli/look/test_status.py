"""`afcs status`: backlogs, rates, workers, and totals that add up."""

import json
import re
import signal
from collections import Counter
from uuid import uuid4

import pytest

from afcs_store.cli.look.status import ROWS_SHOWN, span
from afcs_store.db.core import throughput, totals
from afcs_store.workers import work
from tests.stores import ARTICLE, biographies, biography, execute, wait_until, write_records


def add_worker(store, age, alive_for=600):
    id = uuid4()
    execute(
        store,
        f"""
        INSERT INTO afcs.workers
        VALUES ('{id}', 'node-7', 41, 'writer', now() - interval '{age} s',
                now() + interval '{alive_for} s', 2, 8, 100, 900, 1, 30)
        """,
    )
    return id


def note(store, worker, jobs):
    with store.database.begin() as connection:
        throughput.note(connection, worker, {("afcs", "extract"): jobs})


def test_the_jobs_expected_of_each_stage_are_those_that_it_then_does(store, select, tmp_path):
    store.ingest(write_records(tmp_path / "first.jsonl", biographies(4)))
    work(store)
    done = "SELECT by, count FROM totals WHERE measure = 'jobs' AND name = 'done'"
    before = Counter(dict(select(done)))
    store.ingest(
        write_records(tmp_path / "more.jsonl", {f"{n}": biography(n) for n in range(10, 22)})
    )
    stages = store.status().tasks
    assert [(each.stage, each.pending, each.seconds_left) for each in stages] == [
        ("extract", 12, None),
        ("verify", 0, None),
        ("generate", 0, None),
    ]
    work(store)
    then = Counter(dict(select(done))) - before
    assert {each.stage: each.jobs for each in stages} == pytest.approx(then, rel=0.3)
    assert store.status().tasks == []


@pytest.mark.parametrize("age", [20, 100_000])
def test_a_steady_worker_shows_its_rate_however_long_it_has_run(store, put, age):
    put(ARTICLE, drain=False)
    worker = add_worker(store, age)
    for _ in range(min(age, 600) // 10):
        execute(store, "UPDATE afcs.paces SET noted_at = noted_at - interval '10 s'")
        note(store, worker, jobs=5)
    [stage] = store.status().tasks
    assert stage.jobs_per_second == pytest.approx(0.5, rel=0.15)


def test_the_time_left_goes_by_the_pace_of_all_stages(store, afcs):
    """A stage that has only just begun has a tiny rate of its own."""
    jobs = {"extract": (300, 0), "verify": (300, 0), "generate": (1, 60)}
    counts = {
        ("afcs", "jobs", stage, name): count
        for stage, both in jobs.items()
        for name, count in zip(("done", "left"), both, strict=True)
    }
    worker = add_worker(store, age=60)
    with store.database.begin() as connection:
        totals.add(connection, counts)
        throughput.note(connection, worker, {("afcs", s): done for s, (done, _) in jobs.items()})
    assert 3 <= store.status().seconds_left <= 8
    assert re.search(r"Time left  about \d s", afcs("status").stdout)
    with store.database.begin() as connection:
        totals.add(connection, {("afcs", "jobs", "verify", "done"): -300})
        totals.add(connection, {("afcs", "jobs", "verify", "left"): 9})
    assert store.status().seconds_left is None


def test_a_dead_worker_is_neither_listed_nor_counted_on(store, put, afcs):
    put(ARTICLE, drain=False)
    note(store, add_worker(store, age=60, alive_for=-1), jobs=50)
    status = store.status()
    assert (status.workers, status.tasks[0].seconds_left) == ([], None)
    add_worker(store, age=60)
    assert re.search(r"node-7 +41 +writer +2 +8 +30", afcs("status").stdout)


def test_a_real_worker_is_listed_with_its_pace(store, put, model, background):
    put(ARTICLE, drain=False)
    model.hold = lambda prompt: "\nClaim" in prompt
    worker = background(work, store)
    wait_until(lambda: model.held)
    assert len(store.status().workers) == 1
    assert dict(store.sql("TABLE rates"))["extract"] > 0
    model.hold = None
    worker.result()
    assert store.status().workers == []


def test_a_long_table_is_cut_and_still_adds_up(store, afcs):
    drops = {("afcs", "drops", "extract", f"reason {n}"): n for n in range(1, ROWS_SHOWN + 4)}
    with store.database.begin() as connection:
        totals.add(connection, drops)
    *_, rest, total = afcs("status").stdout.splitlines()
    assert rest.split() == ["3", "more", "6"]
    assert total.split() == ["total", str(sum(drops.values()))]


def test_watching_shows_a_change_and_ends_well_on_ctrl_c(put, spawn):
    watch = spawn("status", "--watch", "--json")
    documents = (json.loads(line)["documents"] for line in watch.stdout)
    assert next(documents) == 0
    put(ARTICLE, drain=False)
    assert 1 in documents
    watch.send_signal(signal.SIGINT)
    assert watch.wait() == 0


@pytest.mark.parametrize(
    ("seconds", "text"),
    [(None, ""), (59, "59 s"), (61, "1 min 1 s"), (12_000, "3 h 20 min"), (90_000, "1 d 1 h")],
)
def test_time_left_is_given_in_two_units(seconds, text):
    assert span(seconds) == text
