"""When a failed call is tried again, and when the request is to blame and is given up."""

import asyncio
import math
import time
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager, nullcontext
from dataclasses import dataclass

from afcs_store.synthesis.model import CallError
from afcs_store.workers.engines.server.client import BusyError, NoAnswerError, RefusedError
from afcs_store.workers.engines.server.endpoint import Cause
from afcs_store.workers.engines.server.window import pause

TRIES = 5
MOST_TRIES = 25
"""Where the server is busy or flaky, since five failures can then be bad luck."""
FLAKY_SECONDS = 60.0
"""For how long a server counts as flaky after a call that was blamed has succeeded after all."""
PATIENCE = 75.0
"""The seconds that a request pauses in all, at a server that answers other calls."""
SUSPECTS = 64
ROOM_TAKEN = {2: 1, 3: 8}
"""By the outages that a call has been in. With more it takes the room of all the suspects."""


@dataclass
class History:
    """How one call has failed so far."""

    failures: int = 0
    strikes: int = 0
    """The failures after which the server answered another call."""
    outages: int = 0
    """Those after which it answered none."""
    paused: float = 0.0


class Retries:
    def __init__(self) -> None:
        self._flaky_until = -math.inf
        self._room = SUSPECTS
        self._room_freed = asyncio.Event()

    def turn(self, history: History) -> AbstractAsyncContextManager[None]:
        """Calls that were in several outages go in ever smaller groups, to find the cause."""
        if history.outages < min(ROOM_TAKEN):
            return nullcontext()
        return self._taking(ROOM_TAKEN.get(history.outages, SUSPECTS))

    def answered(self, history: History) -> None:
        if history.strikes:
            self._flaky_until = time.monotonic() + FLAKY_SECONDS

    def failed(self, history: History, url: str, failure: NoAnswerError, cause: Cause) -> float:
        """Note a failure, and return the seconds to wait. Raises `CallError` to give up."""
        seconds = pause(history.failures)
        history.failures += 1
        # A proxy can answer 503 for a server that this very call has taken down.
        if cause == "load" and isinstance(failure, BusyError | RefusedError):
            history.strikes, history.paused = 0, 0.0
        elif cause != "request":
            history.outages += 1
            if history.outages >= self._tries():
                raise CallError(
                    f"{url} went down each of the {history.outages} times that it got this call "
                    f"({failure}). See the server's log."
                )
        else:
            seconds = max(seconds, min(failure.seconds, PATIENCE / 3))
            history.strikes += 1
            history.paused += seconds
            if history.strikes >= self._tries(failure) or history.paused > PATIENCE:
                raise CallError(
                    f"{url} answers other calls but not this one ({failure}). See the server's log."
                )
        return seconds

    def _tries(self, failure: NoAnswerError | None = None) -> int:
        if isinstance(failure, RefusedError):
            return 1
        is_flaky = time.monotonic() < self._flaky_until
        return MOST_TRIES if is_flaky or isinstance(failure, BusyError) else TRIES

    @asynccontextmanager
    async def _taking(self, room: int) -> AsyncIterator[None]:
        while self._room < room:
            self._room_freed.clear()
            await self._room_freed.wait()
        self._room -= room
        try:
            yield
        finally:
            self._room += room
            self._room_freed.set()
