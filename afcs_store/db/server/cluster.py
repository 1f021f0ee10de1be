"""Run PostgreSQL's own programs on a data folder: create it, start its server, stop it."""

import os
import pwd
import shutil
import subprocess
from pathlib import Path

from afcs_store.db.server import binaries
from afcs_store.errors import AfcsError

# Not `afcs`: a role finds the schema of its own name first, and that one is private.
USER = "postgres"
PORT = 5432
WAIT_SECONDS = 600  # long enough to replay `max_wal_size` after a crash

# Written to postgresql.conf once, where the user can change them.
SETTINGS = {
    "default_toast_compression": "lz4",
    "dynamic_shared_memory_type": "mmap",  # a container's /dev/shm is often 64 MB
    "jit": "off",
    "log_checkpoints": "off",
    "maintenance_work_mem": "512MB",
    "max_connections": "500",
    "max_wal_size": "8GB",
    "random_page_cost": "1.1",
    "shared_buffers": "1GB",
    # A node that vanishes would otherwise hold its connections and their locks for two hours.
    "tcp_keepalives_count": "3",
    "tcp_keepalives_idle": "30",
    "tcp_keepalives_interval": "10",
    "timezone": "UTC",
    "wal_compression": "lz4",
    "work_mem": "64MB",
}
LOGINS = """\
# The socket is in a private folder. TCP is off, except after `afcs db start --listen`.
local all all trust
"""
NETWORK_LOGINS = f"""\
host all {USER} all reject
hostssl all all all scram-sha-256
"""
_UNENCRYPTED_LOGINS = "host all all all scram-sha-256\n"
"""What release 0.1.0 wrote in place of `NETWORK_LOGINS`."""


def create(data: Path, lock: int) -> None:
    """Make the data folder. It appears whole or not at all."""
    draft = data.with_suffix(".new")
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir()
    options = [f"--username={USER}", "--auth=trust"]
    options += ["--encoding=UTF8", "--locale-provider=builtin", "--builtin-locale=C.UTF-8"]
    options += [f"--set={name}={value}" for name, value in SETTINGS.items()]
    _run("initdb", options, draft, (lock,))
    (draft / "pg_hba.conf").write_text(LOGINS + NETWORK_LOGINS, encoding="ascii")
    draft.rename(data)


def start(data: Path, sockets: Path, lock: int, address: str = "", port: int = PORT) -> None:
    """Start the server and wait until it is ready. All its processes inherit `lock`."""
    listen = f"-c listen_addresses='{address}' -k {sockets} -p {port}"
    if address:
        _secure(data)
        listen += " -c ssl=on"
    _run("pg_ctl", ["start", f"--timeout={WAIT_SECONDS}", "-o", listen], data, (lock,))


def stop(data: Path) -> None:
    _run("pg_ctl", ["stop", f"--timeout={WAIT_SECONDS}", "--mode=fast"], data)


def log_file(data: Path) -> Path:
    return data.with_name("server.log")


def _secure(data: Path) -> None:
    """Let in only encrypted connections, and make a certificate unless there is one."""
    logins = data / "pg_hba.conf"
    rules = logins.read_text(encoding="utf-8")
    if _UNENCRYPTED_LOGINS in rules:
        logins.write_text(rules.replace(_UNENCRYPTED_LOGINS, NETWORK_LOGINS), encoding="utf-8")
    if not (data / "server.crt").exists():
        key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes"]
        files = ["-keyout", str(data / "server.key"), "-out", str(data / "server.crt")]
        _run("openssl", ["req", "-x509", "-subj", "/CN=afcs", "-days", "36500", *key, *files], data)


def _run(program: str, options: list[str], data: Path, inherited: tuple[int, ...] = ()) -> None:
    command = [str(binaries.install() / program), *options]
    # Postgres insists on this mode and owner, and a copied folder may have lost them.
    data.chmod(0o700)
    if os.geteuid() == 0:
        nobody = pwd.getpwnam("nobody")
        os.chown(data, nobody.pw_uid, nobody.pw_gid)
        command = [*_without_root(nobody), *command]
    with log_file(data).open("a+b") as log:
        begin = log.tell()
        finished = subprocess.run(
            command,
            # As an option, the path would pass through a shell unescaped.
            env={"PGDATA": str(data), "PATH": os.defpath, "LC_ALL": "C"},
            cwd="/",
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            pass_fds=inherited,
            start_new_session=True,  # out of reach of the terminal's Ctrl-C
        )
        if finished.returncode:
            log.seek(begin)
            output = log.read()[-2000:].decode(errors="replace").strip()
            raise AfcsError(f"{program} failed on {data}:\n{output}\nThe full log is {log.name}.")


def _without_root(user: pwd.struct_passwd) -> list[str]:
    """A prefix that runs Postgres as `user`, still able to enter root's folders."""
    identity = [f"--reuid={user.pw_uid}", f"--regid={user.pw_gid}", "--clear-groups"]
    capability = ["--inh-caps=+dac_override", "--ambient-caps=+dac_override"]
    # Without this bit, access() ignores the capability and Postgres cannot find its programs.
    return ["setpriv", *identity, *capability, "--securebits=+no_setuid_fixup"]
