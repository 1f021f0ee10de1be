"""Roles, backup and PgBouncer, each set up with the very text of docs/database.md."""

import configparser
import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import psycopg
import pytest
from psycopg.conninfo import conninfo_to_dict

from afcs_store import Store
from afcs_store.db.connection import listen
from afcs_store.db.server import embedded
from afcs_store.settings import Settings
from afcs_store.workers import work
from tests.cluster.hosts import free_port
from tests.cluster.manual import blocks, follow
from tests.stores import (
    ARTICLE,
    assert_settled,
    biographies,
    contents,
    wait_until,
    write_records,
)

LOOKS = [
    ["sql", "SELECT statement FROM facts"],
    ["facts"],
    ["search", "Leeds"],
    ["changes"],
    ["status"],
    ["coverage"],
]
DEEPER_LOOKS = [["show", "Ada Brook"], ["trace", "1"]]
ROLES = "Roles for a shared server"


@pytest.fixture
def use_role(store, postgres_url, monkeypatch):
    """Make the roles, and return a function that has commands connect as one of them."""
    server = conninfo_to_dict(postgres_url)
    for name in ("host", "port", "user"):
        monkeypatch.setenv(f"PG{name.upper()}", server[name])
    for block in blocks(ROLES)[:2]:
        follow(block, typed="first\nfirst\nsecond\nsecond\n")
    yield lambda role: monkeypatch.setenv("AFCS_DATABASE_URL", f"postgresql://{role}@/corpus")
    follow("dropdb --force corpus; dropuser analyst; dropuser corpus_owner")


def test_an_analyst_reads_every_view_and_can_do_nothing_else(use_role, afcs, tmp_path):
    use_role("corpus_owner")
    afcs("run", write_records(tmp_path / "a.jsonl", {"1": ARTICLE}, "Ada Brook"), "--out", "corpus")
    edit = write_records(tmp_path / "b.jsonl", {"1": ARTICLE.replace("1999", "1998")}, "Ada Brook")
    afcs("ingest", edit)
    afcs("work", "--drain")
    with psycopg.connect(os.environ["AFCS_DATABASE_URL"]) as owner:
        owner.execute("CREATE VIEW added_later AS SELECT title FROM afcs.documents")
    seen_by_owner = [afcs(*look).stdout for look in LOOKS]
    traced_by_owner = [afcs(*look).stdout for look in DEEPER_LOOKS]

    use_role("analyst")
    assert [afcs(*look).stdout for look in LOOKS] == seen_by_owner
    for change in (["remove", "Ada Brook"], ["ingest", edit], ["export", "other"]):
        assert "permission denied" in afcs(*change, status=1).stderr

    with psycopg.connect(os.environ["AFCS_DATABASE_URL"], autocommit=True) as analyst:
        listing = "SELECT {0}name FROM pg_{0}s WHERE schemaname = %s"
        views = [name for (name,) in analyst.execute(listing.format("view"), ["public"])]
        tables = {name for (name,) in analyst.execute(listing.format("table"), ["afcs"])}
        assert {"facts", "added_later"} < set(views) and "facts" in tables
        for view in views:
            analyst.execute(f"TABLE {view}")
        forbidden = [f"TABLE afcs.{table}" for table in tables - {"alembic_version"}]
        forbidden += ["DELETE FROM documents", "DELETE FROM afcs.alembic_version"]
        forbidden += [f"CREATE TABLE {schema}.t ()" for schema in ("public", "afcs", "pg_temp")]
        for statement in forbidden:
            with pytest.raises(psycopg.errors.InsufficientPrivilege):
                analyst.execute(statement)

    use_role("corpus_owner")
    follow(blocks(ROLES)[2])
    use_role("analyst")
    assert [afcs(*look).stdout for look in DEEPER_LOOKS] == traced_by_owner
    assert "permission denied" in afcs("remove", "Ada Brook", status=1).stderr


def test_a_backup_taken_during_work_is_restored_and_finished(
    store, model, put, background, tmp_path
):
    put(ARTICLE, id="done")
    store.export("corpus")
    store.ingest(write_records(tmp_path / "more.jsonl", biographies(3)))
    model.hold = bool
    working = background(work, store, lease=1)
    wait_until(lambda: model.held)
    backup, restore = blocks("Backup and restore")
    follow(backup)
    model.hold = None
    working.result()
    try:
        follow(restore)
        with Store(embedded.start(Path("restored"))) as restored:
            assert list(restored.sql("SELECT DISTINCT state FROM tasks")) == [("running",)]
            work(restored)
            assert contents(restored) == contents(store)
            assert list(restored.sql("TABLE releases")) == list(store.sql("TABLE releases")) != []
            assert restored.status().facts == store.status().facts
            assert_settled(restored)
    finally:
        embedded.stop(Path("restored"))
        shutil.rmtree("restored")


@pytest.fixture
def pooled_url(pgbouncer):
    """An empty store behind PgBouncer, which moves and wipes a session after each commit."""
    with tempfile.TemporaryDirectory() as name:
        folder, behind, port = Path(name), free_port(), free_port()
        listen(Settings(home=name), "127.0.0.1", behind)
        password = (folder / "postgres/password").read_text()
        (folder / "userlist.txt").write_text(f'"afcs_worker" "{password}"\n')
        config = configparser.ConfigParser()
        config.read_string(
            blocks("PgBouncer")[0].replace("5432", str(behind)).replace("= 6432", f"= {port}")
        )
        config["pgbouncer"].update(
            default_pool_size="4",
            server_round_robin="1",
            server_reset_query_always="1",
            unix_socket_dir="",
        )
        with (folder / "pgbouncer.ini").open("w") as file:
            config.write(file)
        user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
        shutil.chown(folder, user or os.geteuid())
        with subprocess.Popen([pgbouncer, "-q", "pgbouncer.ini"], cwd=folder, user=user) as pool:
            try:
                wait_until(lambda: pool.poll() is not None or is_open(port))
                yield f"postgresql://afcs_worker:{password}@127.0.0.1:{port}/postgres"
            finally:
                pool.kill()
                embedded.stop(folder)


def is_open(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def test_everything_works_through_pgbouncer(
    store, pooled_url, afcs, background, monkeypatch, tmp_path
):
    articles = write_records(tmp_path / "articles.jsonl", biographies(30))
    store.ingest(articles)
    work(store)
    direct = store.export("direct")

    monkeypatch.setenv("AFCS_DATABASE_URL", pooled_url)
    afcs("ingest", articles)
    with Store() as pooled:
        workers = [background(work, pooled, concurrency=2) for _ in range(3)]
        assert sum(worker.result().tasks > 0 for worker in workers) > 1
        assert contents(pooled) == contents(store)
        assert pooled.status().facts == store.status().facts
        assert pooled.export("pooled").tokens == direct.tokens > 0
        assert_settled(pooled)
    for look in LOOKS + DEEPER_LOOKS:
        afcs(*(word.replace("Ada Brook", "Page 1") for word in look))
    afcs("remove", "Page 1")
    afcs("db", "prune", "--yes")
