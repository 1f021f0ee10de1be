import socket
from http.client import HTTPConnection

import psutil
import pytest
from prometheus_client.parser import text_string_to_metric_families

from afcs_store import AfcsError, UsageError
from afcs_store.workers import work
from tests.stores import biography, wait_until


@pytest.fixture
def taken():
    with socket.create_server(("127.0.0.1", 0)) as server:
        yield server


def scrape(port):
    connection = HTTPConnection("127.0.0.1", port)
    connection.request("GET", "/metrics")
    families = text_string_to_metric_families(connection.getresponse().read().decode())
    return {sample.name: sample.value for family in families for sample in family.samples}


def listening(port):
    sockets = psutil.Process().net_connections()
    return [
        each.laddr.ip for each in sockets if each.status == "LISTEN" and each.laddr.port == port
    ]


def test_metrics_follow_the_work_on_loopback_and_end_with_it(store, put, model, background, taken):
    port = taken.getsockname()[1]
    taken.close()
    put(f"{biography(1)}\n\n## Later\n\nThe Dun Archive closed in 1999.", drain=False)
    model.hold = lambda prompt: "Dun Archive" in prompt
    worker = background(work, store, metrics=str(port))
    wait_until(lambda: model.held)
    assert listening(port) == ["127.0.0.1"]
    wait_until(lambda: scrape(port)["afcs_jobs_total"] == 1)
    metrics = scrape(port)
    assert metrics["afcs_calls_total"] == len(model.requests) - 1
    assert (metrics["afcs_in_flight"], metrics["afcs_held_tasks"]) == (1, 1)
    model.hold = None
    worker.result()
    assert listening(port) == []


def test_a_port_that_is_taken_stops_the_worker_before_any_claim(store, put, select, taken):
    put(biography(1), drain=False)
    with pytest.raises(AfcsError, match="free port"):
        work(store, metrics=f"127.0.0.1:{taken.getsockname()[1]}")
    assert select("SELECT attempts FROM tasks") == [0]


@pytest.mark.parametrize("address", ["", "0", "70000", "localhost", ":9400", "94 00"])
def test_a_malformed_address_is_refused(store, address):
    with pytest.raises(UsageError, match="PORT"):
        work(store, metrics=address)
