"""Saves batches in other processes, once there is enough to be worth starting them."""

import gc
import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from functools import cache
from typing import Self

import loky  # unlike multiprocessing, it needs no `__main__` guard in the caller's script

from afcs_store.db.connection import Parameters, engine_with, parameters_of
from afcs_store.db.driver import Database
from afcs_store.errors import AfcsError
from afcs_store.ingest.saving import Arrival, Saved, Terms, save_records

IN_PROCESS = 2_000_000
"""Characters to save before processes are started, which takes about as long as these do."""
MAX_PROCESSES = 32
"""Each process takes one of the server's connections."""


class Pool:
    def __init__(self, database: Database, terms: Terms, tell: Callable[[Saved], None]) -> None:
        self._database, self._terms, self._tell = database, terms, tell
        self._executor: loky.ProcessPoolExecutor | None = None
        self._started: deque[Future[Saved]] = deque()
        self._characters = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: object, *_: object) -> None:
        """End the processes. What an error cuts short rolls back, and the next ingest redoes it."""
        if self._executor:
            self._executor.shutdown(kill_workers=error_type is not None)

    def save(self, arrivals: Sequence[Arrival]) -> None:
        """Save a batch. Waits while each process has two, so that memory stays flat."""
        self._characters += sum(each.record.size for each in arrivals)
        if self._characters <= IN_PROCESS or _processes() == 1:
            self._tell(save_records(self._database, arrivals, self._terms))
            return
        self._executor = self._executor or loky.ProcessPoolExecutor(
            _processes(), initializer=_serve, initargs=(os.getpid(), gc.get_threshold())
        )
        parameters = parameters_of(self._database)
        self._started.append(self._executor.submit(_save, parameters, arrivals, self._terms))
        self.wait(leaving=2 * _processes())

    def wait(self, leaving: int = 0) -> None:
        try:
            while len(self._started) > leaving:
                self._tell(self._started.popleft().result())
        except loky.BrokenProcessPool:
            raise AfcsError(
                "A process of the ingest died, perhaps for lack of memory. "
                "Run the ingest again: it goes on where it stopped."
            ) from None


@cache
def _processes() -> int:
    return min(int(loky.cpu_count()), MAX_PROCESSES)


def _serve(parent: int, gc_threshold: tuple[int, ...]) -> None:
    """Leave Ctrl-C to the parent, and end with it even if it is killed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(1)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.set_threshold(*gc_threshold)
    threading.Thread(target=watch, daemon=True).start()


_database = cache(engine_with)


def _save(parameters: Parameters, arrivals: Sequence[Arrival], terms: Terms) -> Saved:
    return save_records(_database(parameters), arrivals, terms)
