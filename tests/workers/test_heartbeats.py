import os
from uuid import uuid4

import pytest
import sqlalchemy as sa

from afcs_store import Store
from afcs_store.db.core import heartbeats
from afcs_store.workers import WorkReport, queue_client, work
from tests.stores import biographies, biography, wait_until, write_records

OPEN = "SELECT FROM pg_stat_activity WHERE starts_with(application_name, 'afcs worker')"


def test_a_worker_shows_what_it_holds_and_leaves_at_its_end(store, put, model, background, select):
    put(f"{biography(1)}\n\n## Later\n\nThe Dun Archive closed in 1999.", drain=False)
    model.hold = lambda prompt: "Dun Archive" in prompt
    worker = background(work, store, lease=1)
    shown = "SELECT pid, model, tasks, in_flight FROM afcs.workers WHERE tokens_per_second > 0"
    wait_until(lambda: select(shown) == [(os.getpid(), "standin", 1, 1)])
    model.hold = None
    worker.result()
    assert select("SELECT id FROM afcs.workers") == []


@pytest.mark.parametrize("concurrency", [2, 500])
def test_a_worker_uses_three_connections_whatever_its_concurrency(store, tmp_path, concurrency):
    store.ingest(write_records(tmp_path / "pages.jsonl", biographies(60)))
    with Store() as own:
        opened = []
        sa.event.listen(own.database, "connect", lambda *_: opened.append(1))
        assert work(own, lambda _: None, concurrency=concurrency, lease=1).facts > 60
        assert len(opened) + 1 <= 3  # opening the store made the first


@pytest.mark.parametrize(("lease", "evicted"), [(60, 0), (-1, 1)])
def test_only_a_silent_workers_transaction_is_ended(store, lease, evicted):
    id, database = uuid4(), store.database
    with database.begin() as connection:
        heartbeats.announce(connection, id, "model", lease, heartbeats.WorkerStats())
    with database.connect() as workers, database.connect() as analysts:
        analysts.exec_driver_sql("SELECT 1")
        workers.begin()
        heartbeats.label(workers, id)
        with database.begin() as connection:
            assert heartbeats.evict_stalled(connection, lease=60) == 0
            assert heartbeats.evict_stalled(connection, lease=0) == evicted
        wait_until(lambda: len(list(store.sql(OPEN))) == 1 - evicted)
        assert analysts.exec_driver_sql("SELECT 1").scalar() == 1
        workers.invalidate()


def test_the_speed_is_that_of_the_last_minute(monkeypatch):
    now, report = 0, WorkReport()
    monkeypatch.setattr(queue_client, "monotonic", lambda: now)
    measured = queue_client.Speed(report)
    for now in range(5, 300, 5):
        report.jobs += 50 if now < 200 else 10
        stats = measured.stats()
    assert stats.jobs_per_second == 2
