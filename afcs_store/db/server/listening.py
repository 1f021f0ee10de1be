"""Where an embedded server listens for other hosts, and the password that lets them in."""

import os
import re
import secrets
import socket
from pathlib import Path

import msgspec
import psycopg

from afcs_store.db.server import cluster
from afcs_store.errors import UsageError

EVERYWHERE = "*"
RECORD = "listening.json"


class Listener(msgspec.Struct, frozen=True):
    address: str
    port: int
    machine: str
    inode: int
    """Of the store's folder. A copy has another, and must not lead to the original's server."""

    @property
    def host(self) -> str:
        """What other hosts call this one."""
        return self.machine if self.address in (EVERYWHERE, "0.0.0.0", "::") else self.address

    @property
    def place(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"

    def answers(self) -> bool:
        try:
            socket.create_connection((self.host, self.port), timeout=10).close()
        except OSError:
            return False
        return True


def check(address: str, port: int) -> None:
    """Refuse a malformed address or port. Both pass through the shell that pg_ctl starts."""
    if not re.fullmatch(r"\*|[\w.:-]+", address, re.ASCII) or not 0 < port < 2**16:
        raise UsageError(
            f"Cannot listen on {address!r}, port {port}. "
            "Give one name or IP address of this machine, and a port from 1 to 65535."
        )


def here(folder: Path, address: str, port: int) -> Listener:
    return Listener(address, port, socket.gethostname(), folder.stat().st_ino)


def recorded(folder: Path) -> Listener | None:
    try:
        listener = msgspec.json.decode((folder / RECORD).read_bytes(), type=Listener)
    except (FileNotFoundError, msgspec.DecodeError):
        return None
    return listener if listener.inode == folder.stat().st_ino else None


def record(folder: Path, listener: Listener) -> None:
    _write_private(folder / RECORD, msgspec.json.encode(listener))


def forget(folder: Path) -> None:
    (folder / RECORD).unlink(missing_ok=True)


def url(folder: Path, listener: Listener) -> str:
    return f"postgresql://{cluster.USER}:{_password(folder)}@{listener.place}/postgres"


def set_password(folder: Path, local_url: str) -> None:
    """Set the password. The server is sent only a SCRAM verifier, so no log can hold it."""
    if not (folder / "password").exists():
        _write_private(folder / "password", secrets.token_hex(24).encode())
    with psycopg.connect(local_url, autocommit=True) as connection:
        verifier = connection.pgconn.encrypt_password(
            _password(folder).encode(), cluster.USER.encode(), b"scram-sha-256"
        )
        connection.execute(f"ALTER ROLE {cluster.USER} PASSWORD '{verifier.decode()}'")


def _password(folder: Path) -> str:
    return (folder / "password").read_text(encoding="ascii").strip()


def _write_private(path: Path, content: bytes) -> None:
    draft = path.with_suffix(".new")
    with open(draft, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(content)
    draft.replace(path)
