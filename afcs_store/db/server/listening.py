"""Where an embedded server listens for other hosts, and the role that they log in as."""

import os
import re
import secrets
import socket
from pathlib import Path

import msgspec
import psycopg

from afcs_store.db.server import cluster
from afcs_store.errors import AfcsError, UsageError

EVERYWHERE = "*"
RECORD = "listening.json"
ROLE = "afcs_worker"
ENCRYPTED = "sslmode=require&channel_binding=require"
"""The certificate is self-signed. Binding the login to it proves that the server has the password,
so that no other machine can stand in between."""

# It owns nothing and can create nothing, so it cannot leave code for the superuser to run.
_ADMIT = f"""
    DO $$ BEGIN CREATE ROLE {ROLE} LOGIN; EXCEPTION WHEN duplicate_object THEN END $$;
    ALTER ROLE {cluster.USER} PASSWORD NULL;
    CREATE EXTENSION IF NOT EXISTS vector SCHEMA public;
    CREATE SCHEMA IF NOT EXISTS afcs;
    GRANT USAGE ON SCHEMA afcs TO {ROLE};
    GRANT SELECT ON ALL TABLES IN SCHEMA public TO {ROLE};
    GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA afcs TO {ROLE};
    GRANT SELECT, USAGE ON ALL SEQUENCES IN SCHEMA afcs TO {ROLE};
    ALTER DEFAULT PRIVILEGES IN SCHEMA public GRANT SELECT ON TABLES TO {ROLE};
    ALTER DEFAULT PRIVILEGES IN SCHEMA afcs
        GRANT SELECT, INSERT, UPDATE, DELETE ON TABLES TO {ROLE};
    ALTER DEFAULT PRIVILEGES IN SCHEMA afcs GRANT SELECT, USAGE ON SEQUENCES TO {ROLE}
"""


class Listener(msgspec.Struct, frozen=True):
    address: str
    port: int
    machine: str
    inode: int
    """Of the store's folder. A copy has another, and must not lead to the original's server."""
    is_encrypted: bool = False
    """A server that release 0.1.0 started is not, and so is restarted by `listen`."""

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
    return Listener(address, port, socket.gethostname(), folder.stat().st_ino, True)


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
    if not listener.is_encrypted:
        raise AfcsError(
            f"The server of {folder.parent} listens without encryption, as an earlier release "
            f"started it. Run `afcs db start --listen` on {listener.machine} again."
        )
    return f"postgresql://{ROLE}:{_password(folder)}@{listener.place}/postgres?{ENCRYPTED}"


def admit(folder: Path, local_url: str) -> None:
    """Make the role. The server is sent only a verifier of its password, which no log can leak."""
    if not (folder / "password").exists():
        _write_private(folder / "password", secrets.token_hex(24).encode())
    with psycopg.connect(local_url, autocommit=True) as connection:
        verifier = connection.pgconn.encrypt_password(
            _password(folder).encode(), ROLE.encode(), b"scram-sha-256"
        )
        connection.execute(_ADMIT)
        connection.execute(f"ALTER ROLE {ROLE} PASSWORD '{verifier.decode()}'")


def _password(folder: Path) -> str:
    return (folder / "password").read_text(encoding="ascii").strip()


def _write_private(path: Path, content: bytes) -> None:
    draft = path.with_suffix(".new")
    with open(draft, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(content)
    draft.replace(path)
