"""A worker's dealings with the store. They run in threads, and wait out a database that is away."""

import asyncio
import logging
from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple, TypeVar
from uuid import uuid4

from afcs_store.db import ledgers, pins, queue, results, status
from afcs_store.db.driver import Connection, Database, first_line, is_database_fault, is_transient
from afcs_store.db.queue import Claim
from afcs_store.db.results import Outcome
from afcs_store.errors import AfcsError
from afcs_store.synthesis.ledger import Ledger
from afcs_store.synthesis.recipes import RECIPES, Recipe
from afcs_store.synthesis.records import STAGES, Stage
from afcs_store.workers.options import WorkOptions
from afcs_store.workers.setup import Setup

Value = TypeVar("Value")
FIRST_PAUSE = 0.05
LONGEST_PAUSE = 2.0
"""Seconds between tries at a database that is away."""

log = logging.getLogger(__name__)


class Assignment(NamedTuple):
    claim: Claim
    pin_id: int
    recipe: Recipe
    ledger: Ledger


class Desk:
    def __init__(self, database: Database, setup: Setup, options: WorkOptions) -> None:
        self._database = database
        self._options = options
        self._worker = uuid4()
        self._scope = queue.Scope(list(options.stages or STAGES), list(options.recipes or RECIPES))
        self._recipes = {name: setup.recipe(name) for name in self._scope.recipes}
        self._pins = {name: setup.pin(name) for name in self._scope.recipes}
        self.is_patient = True
        """Whether to wait for a database that is away."""

    async def check_pins(self) -> None:
        """Raise if this worker differs from the pin of a recipe that has work for it."""

        def check(connection: Connection) -> None:
            for name in set(queue.recipes_queued(connection)) & set(self._scope.recipes):
                pins.check(connection, self._pins[name])

        if not self._options.repin:
            await self._transact(check)

    async def set_pins(self) -> None:
        """Replace the pins, if asked to. Otherwise a recipe is pinned at its first claim."""

        def replace(connection: Connection) -> None:
            for name in set(pins.current(connection)) & set(self._scope.recipes):
                pins.hold(connection, self._pins[name], replace=True)

        if self._options.repin:
            await self._transact(replace)

    async def release_unused_pins(self) -> None:
        await self._transact(lambda on: pins.release_unused(on, self._scope.recipes))

    async def claim(self, jobs: int, held: Collection[Claim]) -> list[Assignment]:
        """The claims commit before anything else is read, so that a crash costs an attempt."""

        def take(connection: Connection) -> tuple[list[Claim], dict[str, int]]:
            claims = queue.claim(connection, self._scope, jobs, self._options.lease, held)
            wanted = [self._pins[name] for name in {claim.recipe for claim in claims}]
            ids = {p.recipe: pins.check(connection, p) or pins.hold(connection, p) for p in wanted}
            return claims, ids

        def assign(claim: Claim) -> Assignment:
            ledger = loaded[claim.document_id, claim.recipe]
            return Assignment(claim, pin_ids[claim.recipe], self._recipes[claim.recipe], ledger)

        claims, pin_ids = await self._transact(take)
        if not claims:
            return []
        ids = {claim.document_id for claim in claims}
        loaded = await self._transact(lambda on: ledgers.load(on, ids), "REPEATABLE READ")
        return list(map(assign, claims))

    async def commit(self, outcomes: Sequence[Outcome]) -> list[Outcome]:
        """Commit together. If that fails, commit one by one, so that one task takes the blame."""
        try:
            return await self._transact(lambda on: results.commit(on, self._worker, outcomes))
        except Exception as error:
            if isinstance(error, AfcsError) or is_database_fault(error):
                raise
            if len(outcomes) > 1:
                return [kept for outcome in outcomes for kept in await self.commit([outcome])]
            log.debug("A result could not be stored.", exc_info=True)
            reason = f"Its results could not be stored: {error!r}"
            await self._transact(lambda on: queue.fail(on, outcomes[0].claim, reason))
            return []

    async def renew(self, claims: Collection[Claim]) -> dict[Claim, int]:
        return await self._transact(lambda on: queue.renew(on, claims, self._options.lease))

    async def has_work(self) -> bool:
        return await self._transact(lambda on: queue.has_work(on, self._scope))

    async def backlog(self) -> dict[Stage, int]:
        return await self._transact(lambda on: queue.backlog(on, self._scope))

    async def count_failed(self) -> int:
        return await self._transact(lambda on: queue.count_failed(on, self._scope))

    async def count_failures(self, document_ids: Collection[int]) -> int:
        ids, recipes = list(document_ids), self._scope.recipes
        return await self._transact(lambda on: status.count_failures(on, ids, recipes))

    async def _transact(
        self, body: Callable[[Connection], Value], isolation: str | None = None
    ) -> Value:
        def attempt() -> Value:
            with self._database.connect() as connection:
                if isolation:
                    connection.execution_options(isolation_level=isolation)
                with connection.begin():
                    return body(connection)

        pause = FIRST_PAUSE
        while True:
            try:
                return await asyncio.to_thread(attempt)
            except Exception as error:
                if not is_transient(error):
                    raise
                cause = first_line(error)
                if not self.is_patient:
                    raise AfcsError(f"The database is away ({cause}). Claims will lapse.") from None
                if pause == 8 * FIRST_PAUSE:  # not for a blip, and only once for an outage
                    log.warning("Waiting for the database: %s", cause)
                await asyncio.sleep(pause)
                pause = min(2 * pause, LONGEST_PAUSE)
