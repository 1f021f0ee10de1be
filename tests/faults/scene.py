"""One store, a model server and a fleet of workers, for faults to happen to."""

import random
import signal
import time
from collections import Counter
from contextlib import contextmanager
from typing import NamedTuple
from uuid import uuid4

import psycopg

from afcs_store import Store
from afcs_store.db.server import embedded
from tests.faults import processes
from tests.standin.process import StandInProcess
from tests.stores import write_records

UNFINISHED = "SELECT FROM tasks WHERE state <> 'failed' LIMIT 1"


class Size(NamedTuple):
    documents: int
    characters: int
    """Of each document."""
    workers: int
    strikes: int
    """How often each fault comes."""
    outage: float
    """The seconds for which the model's server is away."""
    lease: float = 2
    deadline: float = 180
    """Seconds after which something counts as stuck."""


class Scene:
    def __init__(self, folder, size, texts, seed):
        self.size, self.texts, self.chance = size, texts, random.Random(seed)
        self.home, self.folder = folder / "home", folder / uuid4().hex
        self.folder.mkdir(parents=True)
        self.workers, self.events = [], Counter()
        self.edited = set()
        """The titles of documents that changed during the work."""
        server_url, name = embedded.start(self.home), f"scene_{self.folder.name}"
        with psycopg.connect(server_url, autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        self._url = server_url.replace("/postgres?", f"/{name}?")
        self.store = Store(self._url)
        self._started = []

    @contextmanager
    def running(self, latency):
        """Start the fleet. At the end, let it finish the work, and stop it with SIGTERM."""
        options = (f"--latency={latency}", "--spread=0.5")
        with self.store, StandInProcess(*options, module="tests.faults.server") as self.server:
            try:
                self.workers = [self._start_worker() for _ in range(self.size.workers)]
                yield
                self.until(lambda: not self.select(UNFINISHED))
                self._stop_workers()
            finally:
                for process in self._started:
                    process.kill()
                    process.join()

    def start(self, *arguments):
        environment = {"AFCS_DATABASE_URL": self._url, "AFCS_SERVER_URL": self.server.url}
        self._started.append(processes.start(arguments, environment, self.folder / "log"))
        return self._started[-1]

    def records(self, texts):
        return write_records(self.folder / f"{uuid4().hex}.jsonl", texts)

    def connect(self):
        return psycopg.connect(self._url, autocommit=True)

    def store_answers(self):
        return psycopg.pq.PGconn.ping(self._url.encode()) == psycopg.pq.Ping.OK

    def select(self, sql):
        with self.store.database.connect() as connection:
            return list(map(tuple, connection.exec_driver_sql(sql)))

    def until(self, condition):
        """Wait, and meanwhile replace the workers that are killed, as a scheduler would."""
        deadline = time.monotonic() + self.size.deadline
        while True:
            self._replace_killed()
            if result := condition():
                return result
            assert time.monotonic() < deadline, f"Stuck with {self.select('TABLE tasks')}{self.log}"
            time.sleep(0.1)

    def until_all_work(self):
        """A worker that finds no store or server as it starts rightly refuses to."""
        alive = "SELECT pid FROM afcs.workers"
        self.until(lambda: {(each.pid,) for each in self.workers} <= set(self.select(alive)))

    @property
    def log(self):
        return "\n" + (self.folder / "log").read_text()[-4000:]

    def _start_worker(self):
        options = ["--concurrency=8", f"--lease={self.size.lease}", "--engine-option=timeout=2"]
        return self.start("work", *options)

    def _replace_killed(self):
        for index, worker in enumerate(self.workers):
            if worker.exitcode is not None:
                assert worker.exitcode == -signal.SIGKILL, f"A worker gave up.{self.log}"
                self.events["workers replaced"] += 1
                self.workers[index] = self._start_worker()

    def _stop_workers(self):
        self.until_all_work()
        for worker in self.workers:
            worker.terminate()
        for worker in self.workers:
            worker.join(self.size.deadline)
            assert worker.exitcode in (0, 1), f"A worker did not stop.{self.log}"
        assert "Traceback" not in (self.folder / "log").read_text(), self.log
