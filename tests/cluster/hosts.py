"""Hosts on one machine: each has its own network, name and processes, and no way out."""

import ctypes
import os
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.stores import wait_until

ROOT = Path(__file__).resolve().parents[2]
ADDRESSES = {"node1": "10.77.0.1", "node2": "10.77.0.2"}
SPACES = ["--net", "--uts", "--pid", "--mount"]
CLONE_NEWNET = 0x40000000
# The host's first process. When its input closes, the kernel ends all the others.
BOOT = 'hostname "$0" && mount --bind "$1" /etc/hosts && ip link set lo up && echo up && cat; exit'


class Host:
    """It shares this machine's files, as the nodes of a cluster share a disk."""

    def __init__(self, name, folder):
        self.name, self.address = name, ADDRESSES[name]
        self.variables = {}
        self._processes = []
        names = folder / f"{name}.hosts"
        known = {"localhost": "127.0.0.1"} | ADDRESSES
        names.write_text("".join(f"{address} {name}\n" for name, address in known.items()))
        unshare = ["unshare", *SPACES, "--fork", "--mount-proc", "bash", "-c", BOOT, name, names]
        self._boot = subprocess.Popen(unshare, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        assert self._boot.stdout.readline() == b"up\n", "No namespace could be made."
        self.pid = child_of(self._boot.pid)
        self.run("ip", "address", "add", self.address, "dev", "lo")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.crash()

    def crash(self):
        """Kill every process at once."""
        if self._boot.returncode is None:
            self._boot.stdin.close()
            for process in self._processes:
                process.wait()
            self._boot.wait()
            self._boot.stdout.close()

    def link(self, other):
        """A cable between two hosts, with a route to nothing else."""
        cable = f"eth0 netns {self.pid} type veth peer name eth0 netns {other.pid}"
        subprocess.run([*self.entry("--net"), "ip", "link", "add", *cable.split()], check=True)
        for near, far in ((self, other), (other, self)):
            near.run("ip", "link", "set", "eth0", "up")
            near.run("ip", "route", "add", far.address, "dev", "eth0", "src", near.address)

    def entry(self, *spaces):
        """The words to put before a command that is to run on this host."""
        return ["nsenter", f"--target={self.pid}", *(spaces or SPACES), f"--wd={Path.cwd()}"]

    def spawn(self, *command, **variables):
        environment = os.environ | self.variables | variables
        environment["PATH"] = f"{Path(sys.executable).parent}:{environment['PATH']}"
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        words = [*self.entry(), *map(str, command)]
        self._processes.append(subprocess.Popen(words, env=environment, text=True, **pipes))
        return self._processes[-1]

    def run(self, *command, status=0, **variables):
        return finish(self.spawn(*command, **variables), status)

    def call(self, function):
        """Sockets that it opens, and threads that it starts, are on this host's network."""

        def enter_and_call():
            with Path(f"/proc/{self.pid}/ns/net").open() as space:
                assert ctypes.CDLL(None).setns(space.fileno(), CLONE_NEWNET) == 0
            return function()

        with ThreadPoolExecutor(1) as thread:
            return thread.submit(enter_and_call).result()

    def calls_out(self):
        """How often a process here has asked for an address that is none of the test's."""
        names, values = Path(f"/proc/{self.pid}/net/snmp").read_text().splitlines()[:2]
        return int(values.split()[names.split().index("OutNoRoutes")])


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        return taken.getsockname()[1]


def child_of(pid):
    children = Path(f"/proc/{pid}/task/{pid}/children")
    return int(wait_until(lambda: children.read_text().split())[0])


def interrupt(process):
    """nsenter passes no signal on."""
    os.kill(child_of(process.pid), signal.SIGTERM)


def finish(process, status=0):
    stdout, stderr = process.communicate(timeout=300)
    assert process.returncode == status, stdout + stderr
    return subprocess.CompletedProcess(process.args, status, stdout, stderr)
