import asyncio
import time

import pytest

from afcs_store.workers import clock, work
from tests.stores import biographies, write_records


@pytest.fixture
def timed(monkeypatch):
    """A clock, and a way to run some jobs of a stage side by side for some seconds."""
    now = 0
    monkeypatch.setattr(clock, "monotonic", lambda: now)
    jobs = clock.JobClock()

    def run(stage, count, seconds):
        nonlocal now
        for _ in range(count):
            jobs.began(stage)
        now += seconds
        for _ in range(count):
            jobs.ended(stage)
        jobs.calls[stage] += count

    return jobs, run


def test_each_stage_has_its_own_price_and_one_that_is_untimed_gives_no_estimate(timed):
    jobs, run = timed
    run("extract", 0, 600)  # loading the model
    run("extract", 10, 20)
    assert jobs.seconds_for({"extract": 100}) == 200
    assert jobs.seconds_for({"extract": 100, "verify": 500}) is None
    run("verify", 50, 5)
    assert jobs.seconds_for({"extract": 100, "verify": 500}) == pytest.approx(250)


def test_waiting_for_a_last_slow_call_is_hardly_busy_time(timed):
    jobs, run = timed
    run("extract", 800, 10)
    run("extract", 1, 100)
    assert jobs.busy_seconds() == pytest.approx(11)


def test_the_time_left_is_near_the_truth_from_the_first_estimate_on(store, model, tmp_path):
    async def slowly(body, reply):
        await asyncio.sleep(0.03)
        return reply

    def note(report):
        if report.seconds_left:
            estimates.append((time.monotonic(), report.seconds_left))

    estimates, model.tamper = [], slowly
    store.ingest(write_records(tmp_path / "people.jsonl", biographies(30)))
    work(store, note, concurrency=2)
    (then, estimate), ended = estimates[0], time.monotonic()
    assert 1 / 3 < estimate / (ended - then) < 3
