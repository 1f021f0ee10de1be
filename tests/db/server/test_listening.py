"""Other hosts reach the embedded server only over TLS, as a role that only does afcs's work."""

import shutil

import psycopg
import pytest

from afcs_store import AfcsError, Store
from afcs_store.db.connection import listen
from afcs_store.db.server import cluster, embedded
from afcs_store.settings import Settings
from afcs_store.workers import work
from tests.cluster.hosts import free_port
from tests.stores import biographies, write_records


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """A store whose logins are as release 0.1.0 wrote them, and that now listens."""
    home = tmp_path_factory.mktemp("home")
    embedded.start(home)
    logins = f"{cluster.LOGINS}host all all all scram-sha-256\n"
    (home / "postgres/data/pg_hba.conf").write_text(logins)
    listen(Settings(home=str(home)), "127.0.0.1", free_port())
    yield home
    embedded.stop(home)
    shutil.rmtree(home)


def test_the_role_does_all_the_work(home, model, tmp_path):
    with Store(embedded.network_url(home), embed_url=model.url) as store:
        assert list(store.sql("SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()")) == [
            (True,)
        ]
        store.ingest(
            write_records(tmp_path / "pages.jsonl", biographies(2)), recipes=["afcs", "sog"]
        )
        assert work(store).samples > 0
        assert work(store, stages=["embed"]).embedded > 0
        assert store.export("corpus", recipe=("afcs",)).samples > 0
        assert store.remove("Page 1") == store.prune().versions == 1
        store.drop_embeddings()


@pytest.mark.parametrize(
    "sql",
    [
        "CREATE TABLE afcs.mine (id int)",
        "CREATE VIEW mine AS SELECT 1",
        "CREATE ROLE mine",
        "DROP TABLE afcs.calls",
        "TABLE pg_authid",
        "SELECT pg_read_file('PG_VERSION')",
    ],
)
def test_the_role_can_do_nothing_else(home, sql):
    refusal = pytest.raises(psycopg.errors.InsufficientPrivilege)
    with psycopg.connect(embedded.network_url(home)) as connection, refusal:
        connection.execute(sql)


def test_neither_plain_text_nor_the_superuser_is_let_in(home):
    url = embedded.network_url(home)
    for other in (
        f"{url.partition('?')[0]}?sslmode=disable",
        url.replace("afcs_worker", "postgres"),
    ):
        with pytest.raises(AfcsError, match=r"pg_hba\.conf"):
            Store(other)
