"""Keep exactly one embedded server running for a home folder.

Every process of the server inherits a lock on `server.lock`, so the kernel says whether one is
alive. A process id cannot: it outlives a crash, is reused, and travels with a copied folder.
"""

import fcntl
import os
import shutil
import socket
import stat
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from psycopg import pq

from afcs_store.db.server import cluster, listening
from afcs_store.errors import AfcsError


def start(home: Path) -> str:
    """Start the server unless it is running, here or listening elsewhere, and return its URL."""
    folder = home.absolute() / "postgres"
    with _explaining(home):
        _make_folders(folder)
        listener = listening.recorded(folder)
        if listener and _other_host(folder) and listener.answers():
            return listening.url(folder, listener)
        with _taking_turns(folder) as lock:
            return _keep_running(folder, lock)


def listen(home: Path, address: str = listening.EVERYWHERE, port: int = cluster.PORT) -> str:
    """Serve other hosts too, until `stop`, and return the host and port that they are to use."""
    listening.check(address, port)
    folder = home.absolute() / "postgres"
    with _explaining(home):
        _make_folders(folder)
        wanted = listening.here(folder, address, port)
        with _taking_turns(folder) as lock:
            listening.admit(folder, _keep_running(folder, lock))
        with _taking_turns(folder) as lock:  # anew: the server now holds the lock that was opened
            if listening.recorded(folder) != wanted:
                _shut_down(folder, lock)
                listening.record(folder, wanted)
                try:
                    _keep_running(folder, lock)
                except AfcsError:
                    listening.forget(folder)  # or no command could start the server
                    raise
    return wanted.place


def network_url(home: Path) -> str | None:
    """The URL for other hosts, with its password, if the server listens for them."""
    folder = home.absolute() / "postgres"
    with _explaining(home):
        listener = listening.recorded(folder)
        return listening.url(folder, listener) if listener else None


def stop(home: Path) -> bool:
    """Stop the server, and say whether it was running."""
    folder = home.absolute() / "postgres"
    with _explaining(home):
        if not folder.exists():
            return False
        with _taking_turns(folder) as lock:
            return _shut_down(folder, lock)


def _keep_running(folder: Path, lock: int) -> str:
    sockets = _socket_folder(lock)
    if _await_lock_or_server(folder, sockets, lock):
        _launch(folder, sockets, lock)
    return _local_url(folder, sockets)


def _local_url(folder: Path, sockets: Path) -> str:
    return f"postgresql://{cluster.USER}@/postgres?host={sockets}&port={_port(folder)}"


def _shut_down(folder: Path, lock: int) -> bool:
    sockets = _socket_folder(lock)
    was_running = not _await_lock_or_server(folder, sockets, lock)
    if was_running:
        cluster.stop(folder / "data")
    listening.forget(folder)
    shutil.rmtree(sockets)
    return was_running


@contextmanager
def _explaining(home: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise AfcsError(
            f"Cannot run the embedded server in {home}: {error}. "
            "Set AFCS_HOME to a folder that you own, or AFCS_DATABASE_URL to a server."
        ) from error


def _make_folders(folder: Path) -> None:
    if not folder.exists():
        folder.mkdir(parents=True, exist_ok=True)
        # A home that holds other files is the user's own folder, whose files git must still see.
        is_ours = all(path.name in ("postgres", ".gitignore") for path in folder.parent.iterdir())
        ignore = (folder.parent if is_ours else folder) / ".gitignore"
        if not ignore.exists():
            ignore.write_text("*\n")
    folder.chmod(0o700)


@contextmanager
def _taking_turns(folder: Path) -> Iterator[int]:
    """Keep other commands out, and yield the server's lock, open but not taken."""
    with (folder / "command.lock").open("a") as turn, (folder / "server.lock").open("a") as lock:
        fcntl.flock(turn, fcntl.LOCK_EX)
        _refuse_other_host(folder)
        yield lock.fileno()


def _other_host(folder: Path) -> str | None:
    record = folder / "host"
    stopped_cleanly = not (folder / "data" / "postmaster.pid").exists()
    if stopped_cleanly or not record.exists():
        return None
    host = record.read_text(encoding="utf-8")
    return None if host == socket.gethostname() else host


def _refuse_other_host(folder: Path) -> None:
    """Refuse a store that another host runs. Locks may not reach across a shared disk."""
    if host := _other_host(folder):
        raise AfcsError(
            f"The store in {folder.parent} is in use on the host {host}. Run `afcs db stop` "
            "there, or `afcs db start --listen` to share it. If that host is gone, "
            f"delete {folder / 'host'} and try again."
        )


def _socket_folder(lock: int) -> Path:
    """The folder for the socket. Its path is limited to about 100 bytes, so it is in /tmp."""
    private = Path(f"/tmp/afcs-{os.geteuid()}")  # not TMPDIR, which differs between shells
    private.mkdir(mode=0o700, exist_ok=True)
    found = private.lstat()
    if found.st_uid != os.geteuid() or not stat.S_ISDIR(found.st_mode) or found.st_mode & 0o077:
        raise AfcsError(
            f"{private} is for the server's socket, but it is not a folder that only you can "
            "enter. Remove it and try again."
        )
    # An inode follows a folder that is moved, and differs in a copy.
    identity = os.fstat(lock)
    sockets = private / f"{identity.st_dev:x}-{identity.st_ino:x}"
    sockets.mkdir(exist_ok=True)
    return sockets


def _port(folder: Path) -> int:
    """The server's port, which also names its socket."""
    listener = listening.recorded(folder)
    return listener.port if listener else cluster.PORT


def _await_lock_or_server(folder: Path, sockets: Path, lock: int) -> bool:
    """Take the lock (true) or find the server ready (false), waiting out any state in between."""
    deadline = time.monotonic() + cluster.WAIT_SECONDS
    while not _take(lock):
        if _is_ready(folder, sockets):
            return False
        if time.monotonic() > deadline:
            raise AfcsError(
                f"The server of {folder.parent} has processes running but does not answer. "
                f"Read {cluster.log_file(folder / 'data')}, end them, and try again."
            )
        time.sleep(0.05)
    return True


def _take(lock: int) -> bool:
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _is_ready(folder: Path, sockets: Path) -> bool:
    try:
        status = (folder / "data" / "postmaster.pid").read_bytes().split()
    except FileNotFoundError:
        return False
    if status[-1:] != [b"ready"]:
        return False
    if not (sockets / f".s.PGSQL.{_port(folder)}").exists():
        raise AfcsError(
            f"The server of {folder.parent} is running, but its socket is not in {sockets}: it "
            "was deleted, or the server is in another container. Stop the server where it runs, "
            f"with `kill -INT {int(status[0])}`, and try again."
        )
    # The file still says "ready" while a crashed server is ending, or is recovering by itself.
    return pq.PGconn.ping(_local_url(folder, sockets).encode()) == pq.Ping.OK


def _launch(folder: Path, sockets: Path, lock: int) -> None:
    data = folder / "data"
    if not data.exists():
        cluster.create(data, lock)
    # No server is alive, so these are left over from a crash or came with a copy.
    (data / "postmaster.pid").unlink(missing_ok=True)
    for leftover in sockets.iterdir():
        leftover.unlink()
    (folder / "host").write_text(socket.gethostname(), encoding="utf-8")
    listener = listening.recorded(folder)
    if listener and listener.machine == socket.gethostname():
        cluster.start(data, sockets, lock, listener.address, listener.port)
    else:
        listening.forget(folder)
        cluster.start(data, sockets, lock)
