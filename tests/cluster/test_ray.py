"""`afcs work --ray` on a real Ray cluster, whose GPUs are only declared."""

import json
import re
import socket
from functools import partial
from threading import Thread

import pytest

from afcs_store import Store
from afcs_store.workers import work
from tests.cluster.hosts import finish, interrupt
from tests.stores import assert_settled, biographies, contents, execute, wait_until, write_records

WORK = ["afcs", "work", "--ray", "--drain", "--json", "--concurrency=1"]


@pytest.fixture
def articles(store, tmp_path):
    store.ingest(path := write_records(tmp_path / "articles.jsonl", biographies(24)))
    return path


def test_workers_and_nodes_come_and_go_and_the_corpus_is_that_of_one_worker(
    store, articles, select, node1, model_on_node1, ray_cluster, empty_database_url
):
    def await_workers(count):
        """The dead count too, since their leases are long."""
        busy = "SELECT count(*) FROM workers WHERE tasks > 0"
        wait_until(lambda: select(busy) == [count] or driver.poll() is not None)
        assert driver.poll() is None, said

    said = []
    model_on_node1.hold = bool
    ray_cluster("add head 0")
    ray_cluster("add small 3")  # one GPU makes no group
    driver = node1.spawn(*WORK, "--gpus-per-worker=2", "--lease=900")
    Thread(target=said.extend, args=[driver.stderr], daemon=True).start()
    await_workers(1)
    ray_cluster("kill-worker")
    await_workers(2)
    ray_cluster("add large 4")
    await_workers(4)
    ray_cluster("kill small")
    wait_until(lambda: re.search(r"Workers: 3\..*Workers: 2\.", "".join(said), re.DOTALL))
    model_on_node1.hold = None
    execute(store, "UPDATE afcs.tasks SET lease_until = now() WHERE state = 'running'")

    assert driver.wait(timeout=300) == 0, said
    assert "Worker 0 on small failed, and is replaced" in "".join(said)
    assert json.load(driver.stdout)["facts"] == select("SELECT count(*) FROM facts")[0]
    assert_settled(store)
    with Store(empty_database_url) as undisturbed:
        undisturbed.ingest(articles)
        work(undisturbed)
        assert contents(store) == contents(undisturbed)
    assert node1.calls_out() == 0


def test_a_signal_a_budget_and_a_bad_setting_each_end_all_the_workers(
    articles, select, node1, model_on_node1, ray_cluster
):
    ray_cluster("add head 2")
    model_on_node1.hold = bool
    driver = node1.spawn(*WORK, "--metrics=9400")
    wait_until(lambda: len(model_on_node1.held) == 2 or driver.poll() is not None)
    assert driver.poll() is None, driver.stderr.read()
    for port in (9400, 9401):
        node1.call(partial(socket.create_connection, ("127.0.0.1", port))).close()
    interrupt(driver)
    assert json.loads(finish(driver, status=1).stdout)["stopped_by"] == "signal"
    assert select("SELECT DISTINCT state, attempts FROM tasks") == [("pending", 0)]

    model_on_node1.hold = None
    report = json.loads(node1.run(*WORK, "--max-tokens=5000").stdout)
    assert report["stopped_by"] == "budget"
    assert [report["calls"]] == select("SELECT sum(calls) FROM usage")
    assert select("SELECT DISTINCT state FROM tasks") == ["pending"]

    refused = node1.run(*WORK, "--gpus-per-worker=2", "--model=other", status=1)
    assert "failed 5 times in a row. This worker differs" in refused.stderr


def test_with_no_cluster_and_no_gpu_it_says_so(store, node1, ray_folder):
    refused = node1.run(*WORK, status=2, RAY_OVERRIDE_RESOURCES='{"GPU": 0}')
    assert "has 0 GPUs where a worker takes 1" in refused.stderr
    assert node1.calls_out() == 0
