"""Runs a worker's transactions off the event loop, and waits out a database that is away."""

import asyncio
import logging
import math
import time
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from typing import Literal, TypeVar
from uuid import UUID

from afcs_store.db.core import heartbeats
from afcs_store.db.driver import Connection, Database, first_line, is_transient
from afcs_store.errors import AfcsError

Value = TypeVar("Value")
Lane = Literal["claims", "commits", "heartbeat"]
"""Each has one thread, and so one connection at most. A long commit holds up neither other."""

FIRST_PAUSE = 0.05
LONGEST_PAUSE = 1.0
"""Seconds between tries at a database that is away."""
BLIP = 3
"""Failures in a row that can be a deadlock or one lost connection, and are no outage yet."""

log = logging.getLogger(__name__)


class Transactions:
    def __init__(self, database: Database, worker: UUID | None = None) -> None:
        """A `worker` must keep up its heartbeat, or others will end its long transactions."""
        self._database, self._worker = database, worker
        self._lanes: dict[Lane, ThreadPoolExecutor] = defaultdict(lambda: ThreadPoolExecutor(1))
        self._is_away = False
        self.is_patient = True
        """Whether to wait for a database that is away."""
        self.last_away = -math.inf
        """When it was last found away, on the monotonic clock."""

    async def run(
        self,
        body: Callable[[Connection], Value],
        isolation: str | None = None,
        lane: Lane = "claims",
    ) -> Value:
        """Run `body` until it commits. It runs again if the confirmation of its commit is lost."""
        events, failures = asyncio.get_running_loop(), count(1)
        while True:
            try:
                value = await events.run_in_executor(self._lanes[lane], self._try, body, isolation)
            except Exception as error:
                if not is_transient(error):
                    raise
                await self._wait(next(failures), first_line(error))
            else:
                if self._is_away:
                    self._is_away = False
                    log.info("The database is back.")
                return value

    def _try(self, body: Callable[[Connection], Value], isolation: str | None) -> Value:
        with self._database.connect() as connection:
            if isolation:
                connection.execution_options(isolation_level=isolation)
            with connection.begin():
                if self._worker:
                    heartbeats.label(connection, self._worker)
                return body(connection)

    async def _wait(self, failures: int, cause: str) -> None:
        self.last_away = time.monotonic()
        if failures > BLIP and not self.is_patient:
            raise AfcsError(f"The database is away ({cause}). Claims will lapse.") from None
        if failures > BLIP and not self._is_away:
            self._is_away = True
            log.warning("Waiting for the database: %s", cause)
        await asyncio.sleep(min(FIRST_PAUSE * failures**2, LONGEST_PAUSE))
