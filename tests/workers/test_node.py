"""A worker for each GPU of one machine. The cards are only declared."""

import asyncio
import json
import multiprocessing

import psutil
import pytest

from afcs_store import Store
from afcs_store.workers import WorkOptions
from afcs_store.workers.fleet import node, work_on_node
from tests.stores import assert_settled, biographies, execute, wait_until, write_records
from tests.workers.cards import install_cards


@pytest.fixture
def queued(store, tmp_path):
    store.ingest(write_records(tmp_path / "people.jsonl", biographies(24)))


@pytest.fixture
def two_groups(monkeypatch, queued):
    async def groups(store, options):
        return ["0,1", "2,3"]

    monkeypatch.setattr(node, "_device_groups", groups)


@pytest.mark.parametrize(
    ("count", "mib", "groups"),
    [(3, 81559, ["0", "1", "2"]), (5, 40960, ["0,1", "2,3"]), (1, 81559, [])],
)
def test_the_cards_are_shared_out_among_engines(queued, monkeypatch, count, mib, groups):
    install_cards(monkeypatch, count, mib)
    monkeypatch.delenv("AFCS_MODEL")
    with Store(engine="vllm") as on_vllm, Store() as on_server:
        assert asyncio.run(node._device_groups(on_vllm, WorkOptions())) == groups
        assert asyncio.run(node._device_groups(on_server, WorkOptions())) == []


def test_cards_that_are_too_small_stop_work_and_doctor_before_loading(queued, afcs, monkeypatch):
    install_cards(monkeypatch, 2, 24564)
    monkeypatch.delenv("AFCS_MODEL")
    assert "--model Qwen/Qwen3-8B" in afcs("work", "--engine", "vllm", status=1).stderr
    last = afcs("doctor", "--engine", "vllm", "--json", status=1).stdout.splitlines()[-1]
    assert json.loads(last)["check"] == "gpu"


def test_the_workers_share_the_queue_and_a_killed_one_is_replaced(
    store, two_groups, model, background, select
):
    busy = "SELECT pid FROM workers WHERE tasks > 0"
    model.hold = bool
    fleet = background(work_on_node, store, concurrency=1, lease=4)
    wait_until(lambda: len(select(busy)) == 2 or fleet.done())
    first, second = select(busy)
    psutil.Process(first).kill()
    wait_until(lambda: set(select(busy)) - {first, second} or fleet.done())
    execute(store, "UPDATE afcs.tasks SET lease_until = now() WHERE state = 'running'")
    model.hold = None
    assert fleet.result().facts == select("SELECT count(*) FROM facts")[0]
    assert_settled(store)
    assert multiprocessing.active_children() == []


def test_a_broken_model_ends_all_the_workers_at_once(two_groups, model, afcs, monkeypatch):
    monkeypatch.delenv("AFCS_CHECK_MODEL")
    model.tamper = lambda body, reply: "no"
    errors = afcs("work", "--drain", status=1).stderr
    assert "misjudged" in errors and "replaced" not in errors
