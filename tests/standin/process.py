"""The stand-in as a process of its own, for the fault suite and the benchmarks."""

import json
import socket
import subprocess
import sys
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

from tests.stores import wait_until

ROOT = Path(__file__).resolve().parents[2]
AFCS = [sys.executable, "-c", "from afcs_store.cli import main; main()"]


class StandInProcess:
    def __init__(self, *options, module="tests.standin"):
        # Bound but not listening, so that no other program takes the port while the server is away.
        self._reserved = socket.socket()
        self._reserved.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self._reserved.bind(("127.0.0.1", 0))
        self._port = self._reserved.getsockname()[1]
        self._command = [sys.executable, "-m", module, f"--port={self._port}", *map(str, options)]
        self.url = f"http://127.0.0.1:{self._port}/v1"

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()
        self._reserved.close()

    def start(self):
        self._process = subprocess.Popen(self._command, cwd=ROOT)
        wait_until(self._is_listening)

    def kill(self):
        self._process.kill()
        self._process.wait()

    def call(self, path, body=None):
        data = None if body is None else json.dumps(body).encode()
        with build_opener(ProxyHandler({})).open(f"{self.url}/{path}", data) as response:
            return json.load(response)

    def _is_listening(self):
        assert self._process.poll() is None, "The stand-in ended."
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self._port)) == 0
