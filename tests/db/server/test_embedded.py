"""The embedded server starts wherever its folder is, and whatever happened to it before."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psycopg
import pytest
from click.testing import CliRunner

from afcs_store.cli.db import db
from afcs_store.db import migrate
from afcs_store.db.server import binaries, embedded
from afcs_store.errors import AfcsError, UsageError

# Ends as a command does when its user presses Ctrl-C.
START_AND_INTERRUPT = """
import os, pathlib, signal, sys
from afcs_store.db.server import embedded
print(embedded.start(pathlib.Path(sys.argv[1])), flush=True)
os.killpg(0, signal.SIGINT)
"""


def ask(url: str, sql: str) -> object:
    with psycopg.connect(url) as connection:
        return connection.execute(sql).fetchall()[0][0]


def server_pid(home: Path) -> int:
    return int((home / "postgres/data/postmaster.pid").read_bytes().split()[0])


@pytest.fixture(scope="module")
def stopped_home(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Path]:
    home = tmp_path_factory.mktemp("stopped")
    with psycopg.connect(embedded.start(home)) as connection:
        connection.execute("CREATE TABLE notes AS SELECT 'kept' AS note")
    embedded.stop(home)
    yield home
    shutil.rmtree(home)


@pytest.fixture
def folder(tmp_path: Path) -> Iterator[Path]:
    """A place for home folders, whose servers are stopped when the test ends."""
    yield tmp_path
    for postgres in list(tmp_path.rglob("postgres")):
        embedded.stop(postgres.parent)
        shutil.rmtree(postgres)


@pytest.fixture
def home(stopped_home: Path, folder: Path) -> Path:
    """A copy of a stopped store, which is quicker than making one."""
    return Path(shutil.copytree(stopped_home, folder / "home"))


def test_commands_that_race_share_a_server_that_outlives_their_ctrl_c(folder: Path) -> None:
    home = folder / ("long " * 40) / 'it\'s "$é" `名`'

    def command(_: int) -> str:
        # This returns only if the server has let go of the pipes.
        return subprocess.run(
            [sys.executable, "-c", START_AND_INTERRUPT, home],
            env=os.environ | {"LC_ALL": "POSIX", "PGDATA": "elsewhere"},
            capture_output=True,
            text=True,
            start_new_session=True,
            timeout=120,
        ).stdout.strip()

    with ThreadPoolExecutor() as threads:
        [url] = set(threads.map(command, range(3)))
    assert ask(url, "SELECT upper('é') || length('名')") == "É1"
    assert (home / "postgres/server.log").read_bytes().count(b"starting PostgreSQL") == 1
    assert (home / ".gitignore").read_text() == "*\n"


def test_the_server_is_private_durable_and_has_pgvector(home: Path) -> None:
    url = embedded.start(home)
    sockets = Path(str(ask(url, "SHOW unix_socket_directories")))
    for private in (sockets.parent, home / "postgres"):
        assert (private.stat().st_uid, private.stat().st_mode & 0o777) == (os.geteuid(), 0o700)
    names = ["listen_addresses", "fsync", "synchronous_commit", "jit", "default_toast_compression"]
    assert [ask(url, f"SHOW {name}") for name in names] == ["", "on", "on", "off", "lz4"]
    sql = "CREATE EXTENSION vector; SELECT '[3,4]'::halfvec <-> '[0,0]'"
    psql = [binaries.install() / "psql", url, "-XAtqc", sql]
    assert subprocess.check_output(psql, text=True) == "5\n"


def test_the_url_stays_the_same_across_a_stop(home: Path) -> None:
    url = embedded.start(home)
    assert [embedded.stop(home), embedded.stop(home)] == [True, False]
    assert embedded.start(home) == url


def test_stopping_where_there_is_no_store_makes_none(folder: Path) -> None:
    assert not embedded.stop(folder / "absent")
    assert list(folder.iterdir()) == []


def test_committed_rows_survive_kill_9(home: Path) -> None:
    assert ask(embedded.start(home), "INSERT INTO notes VALUES ('late') RETURNING 1") == 1
    os.kill(server_pid(home), signal.SIGKILL)
    while Path(f"/proc/{server_pid(home)}/cwd").exists():
        time.sleep(0.01)
    assert ask(embedded.start(home), "SELECT array_agg(note) FROM notes") == ["kept", "late"]


def test_a_server_that_is_recovering_by_itself_is_waited_for(home: Path) -> None:
    with psycopg.connect(embedded.start(home)) as victim:
        os.kill(victim.info.backend_pid, signal.SIGKILL)
        victim.close()
    while b"terminating any other" not in (home / "postgres/server.log").read_bytes():
        time.sleep(0.001)
    assert ask(embedded.start(home), "TABLE notes") == "kept"


def test_a_server_that_lost_its_socket_is_reported_at_once(home: Path) -> None:
    sockets = Path(str(ask(embedded.start(home), "SHOW unix_socket_directories")))
    hidden = (sockets / ".s.PGSQL.5432").rename(sockets / "hidden")
    with pytest.raises(AfcsError, match=f"kill -INT {server_pid(home)}"):
        embedded.start(home)
    hidden.rename(sockets / ".s.PGSQL.5432")


def test_an_interrupted_initdb_is_done_again(folder: Path) -> None:
    (folder / "postgres/data.new/base").mkdir(parents=True)
    assert ask(embedded.start(folder), "SELECT 1") == 1


def test_a_copy_of_a_running_store_gets_a_server_of_its_own(home: Path, folder: Path) -> None:
    original = embedded.start(home)
    copy = embedded.start(shutil.copytree(home, folder / "copy"))
    assert ask(copy, "UPDATE notes SET note = 'changed' RETURNING note") == "changed"
    assert ask(original, "TABLE notes") == "kept"


def test_a_moved_store_keeps_its_server_and_starts_again(home: Path, folder: Path) -> None:
    url = embedded.start(home)
    moved = home.rename(folder / "moved")
    assert embedded.start(moved) == url
    assert embedded.stop(moved)
    assert ask(embedded.start(moved), "TABLE notes") == "kept"


def test_a_store_in_use_on_another_host_is_refused(home: Path, folder: Path) -> None:
    with pytest.MonkeyPatch.context() as other_host:
        other_host.setattr(socket, "gethostname", lambda: "node7")
        embedded.start(home)
        seen_from_here = shutil.copytree(home, folder / "mounted")
        embedded.stop(home)
    for action in (embedded.start, embedded.stop):
        with pytest.raises(AfcsError, match=r"on the host node7.*delete .*postgres/host"):
            action(seen_from_here)
    (seen_from_here / "postgres/host").unlink()
    assert ask(embedded.start(seen_from_here), "TABLE notes") == "kept"
    assert ask(embedded.start(home), "TABLE notes") == "kept"  # it was stopped cleanly there


def test_a_server_that_cannot_start_shows_its_log(home: Path) -> None:
    (home / "postgres/data/postgresql.auto.conf").write_text("work_mem = plenty\n")
    with pytest.raises(AfcsError, match='invalid value for parameter "work_mem"'):
        embedded.start(home)


def test_a_home_that_is_a_file_is_named(folder: Path) -> None:
    (folder / "file").touch()
    with pytest.raises(AfcsError, match=r"file.*Set AFCS_HOME"):
        embedded.start(folder / "file")


def test_a_home_with_other_files_stays_visible_to_git(folder: Path) -> None:
    (folder / "train.py").touch()
    embedded.start(folder)
    assert list(folder.rglob(".gitignore")) == [folder / "postgres/.gitignore"]


def test_the_db_commands_look_after_the_embedded_server(home: Path) -> None:
    def run(command: str) -> str:
        return CliRunner().invoke(db, [command], env={"AFCS_HOME": str(home)}).stdout.strip()

    assert run("start") == f"The server of {home} is running."
    assert ask(run("url"), "TABLE notes") == "kept"
    assert run("upgrade") == f"The store is now at revision {migrate.latest()}."
    assert run("upgrade") == f"The store is already at revision {migrate.latest()}."
    assert run("stop") == f"The server of {home} has stopped."
    assert run("stop") == f"The server of {home} was not running."


def test_an_outside_server_is_not_stopped(postgres_url: str) -> None:
    result = CliRunner().invoke(db, ["stop"], env={"AFCS_DATABASE_URL": postgres_url})
    assert isinstance(result.exception, UsageError)
