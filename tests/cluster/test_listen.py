"""`afcs db start --listen` serves the embedded store to a second host, and to nobody else."""

import json
import shutil
import socket
from pathlib import Path

import psycopg
import pytest

from afcs_store import Store
from afcs_store.db.server import embedded
from afcs_store.errors import AfcsError, UsageError
from afcs_store.workers import work
from tests.cluster.hosts import Host, free_port
from tests.stores import biographies, contents, write_records


def ask(url, sql):
    with psycopg.connect(url) as connection:
        return connection.execute(sql).fetchone()[0]


@pytest.fixture
def home(tmp_path):
    yield tmp_path / "home"
    for postgres in list(tmp_path.glob("*/postgres")):
        embedded.stop(postgres.parent)
        shutil.rmtree(postgres)


def test_a_host_counts_each_try_to_reach_an_address_that_it_has_no_route_to(node1, tmp_path):
    with Host("node2", tmp_path) as unlinked:
        before = node1.calls_out()
        with pytest.raises(OSError, match="unreachable"):
            node1.call(lambda: socket.create_connection((unlinked.address, 9)))
        assert node1.calls_out() > before


def test_another_host_works_on_a_store_that_listens(store, model_on_node1, node1, node2, tmp_path):
    articles = write_records(tmp_path / "articles.jsonl", biographies(3))
    store.ingest(articles)
    work(store)
    for host in (node1, node2):
        host.variables["AFCS_DATABASE_URL"] = ""

    started = node2.run("afcs", "db", "start", "--listen", "--json")
    assert json.loads(started.stdout)["listens_at"] == "node2:5432"
    url = node2.run("afcs", "db", "url").stdout.strip()
    node1.run("afcs", "ingest", articles)  # through the folder that they share
    node1.run("afcs", "work", "--drain", AFCS_DATABASE_URL=url, AFCS_HOME="elsewhere")
    by_address = url.replace("@node2", f"@{node2.address}")

    def read():
        with Store(by_address) as served:
            return contents(served)

    assert node1.call(read) == contents(store) != ([], [])
    password = Path(".afcs/postgres/password").read_text()
    for other in ("", password[:-1]):
        with pytest.raises(AfcsError, match=r"password"):
            node1.call(lambda other=other: Store(by_address.replace(password, other)))
    assert (node1.calls_out(), node2.calls_out()) == (0, 0)

    node2.crash()
    node1.run("ip", "route", "flush", "all")  # or the next command would wait ten seconds
    assert "in use on the host node2" in node1.run("afcs", "status", status=1).stderr
    shutil.rmtree(".afcs")


def test_the_password_is_private_and_outlasts_a_restart(home):
    port = free_port()
    embedded.listen(home, "127.0.0.1", port)
    url, password = embedded.network_url(home), (home / "postgres/password").read_text()
    assert len(password) == 48
    assert ask(url, "SELECT system_user") == "scram-sha-256:afcs_worker"
    assert ask(embedded.start(home), "SHOW listen_addresses") == "127.0.0.1"
    holders = [
        path
        for path in home.rglob("*")
        if path.is_file() and password.encode() in path.read_bytes()
    ]
    assert [(path.name, path.stat().st_mode & 0o777) for path in holders] == [("password", 0o600)]

    started = ask(url, "SELECT pg_postmaster_start_time()")
    embedded.listen(home, "127.0.0.1", port)
    assert ask(url, "SELECT pg_postmaster_start_time()") == started

    copy = shutil.copytree(home, home.with_name("copy"))
    assert embedded.network_url(copy) is None
    assert ask(embedded.start(copy), "SHOW listen_addresses") == ""

    embedded.cluster.stop(home / "postgres/data")  # as a crash would, it leaves the record
    embedded.start(home)
    assert ask(url, "SELECT 1") == 1

    (home / "postgres/password").unlink()
    embedded.listen(home, "127.0.0.1", port)
    assert ask(embedded.network_url(home), "SELECT 1") == 1
    with pytest.raises(psycopg.OperationalError, match="authentication failed"):
        ask(url, "SELECT 1")

    embedded.stop(home)
    with socket.create_server(("127.0.0.1", port)), pytest.raises(AfcsError, match="in use"):
        embedded.listen(home, "127.0.0.1", port)
    assert ask(embedded.start(home), "SHOW listen_addresses") == ""


@pytest.mark.parametrize(("address", "port"), [("a b", 5432), ("it's", 5432), ("", 1), ("*", 0)])
def test_a_bad_address_is_refused_before_anything_is_made(home, address, port):
    with pytest.raises(UsageError, match="Cannot listen"):
        embedded.listen(home, address, port)
    assert not home.exists()
