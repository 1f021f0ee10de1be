"""A worker's dealings with the store."""

import logging
import time
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import NamedTuple
from uuid import uuid4

from afcs_store.db.core import declarations, heartbeats, ledgers, pins, queue
from afcs_store.db.core.queue import Claim
from afcs_store.db.driver import Connection, Database, is_database_fault
from afcs_store.db.read import status
from afcs_store.db.sog import pathfinding
from afcs_store.db.write import results
from afcs_store.db.write.results import Outcome
from afcs_store.errors import AfcsError
from afcs_store.synthesis.ledger import Ledger
from afcs_store.synthesis.recipes.registry import Recipe
from afcs_store.synthesis.records import STAGES
from afcs_store.workers.options import WorkOptions
from afcs_store.workers.setup import Setup
from afcs_store.workers.transactions import Transactions

log = logging.getLogger(__name__)


class Assignment(NamedTuple):
    claim: Claim
    pin_id: int
    recipe: Recipe
    ledger: Ledger


class QueueClient:
    def __init__(self, database: Database, setup: Setup, options: WorkOptions) -> None:
        self._options = options
        self._worker, self._model = uuid4(), setup.choice.model
        self.transactions = Transactions(database, self._worker)
        self._transact = self.transactions.run
        self._adopt(setup)
        self._loading: list[Claim] = []
        """Claims whose ledgers are still being read, and whose leases must not lapse meanwhile."""

    def _adopt(self, setup: Setup) -> None:
        names = setup.scope(self._options.recipes)
        self._setup, self._scope = setup, queue.Scope(list(self._options.stages or STAGES), names)
        self._recipes = {name: setup.recipe(name) for name in names}
        self._pins = {name: setup.pin(name) for name in names}

    async def check_pins(self) -> None:
        """Raise if this worker differs from the pin of a recipe that has work for it."""

        def check(connection: Connection) -> None:
            for name in set(queue.recipes_queued(connection)) & set(self._scope.recipes):
                pins.check(connection, self._pins[name])

        if not self._options.repin:
            await self._transact(check)

    async def set_pins(self) -> None:
        """Replace the pins, if asked to. Otherwise a recipe is pinned at its first claim."""

        def repin(connection: Connection) -> None:
            for name in set(pins.current(connection)) & set(self._scope.recipes):
                pins.hold(connection, self._pins[name], replace=True)

        if self._options.repin:
            await self._transact(repin)

    async def release_unused_pins(self) -> None:
        await self._transact(lambda on: pins.release_unused(on, self._scope.recipes))

    async def claim(self, jobs: int, held: Collection[Claim]) -> list[Assignment]:
        """The claims commit before anything else is read, so that a crash costs an attempt."""

        def take(connection: Connection) -> tuple[list[Claim], dict[str, int]]:
            if (stored := declarations.stored(connection)) != self._setup.stored:
                self._adopt(replace(self._setup, stored=stored))  # a recipe has been declared
            lease, expire = self._options.lease, not self._is_recovering
            claims = queue.claim(connection, self._scope, jobs, lease, held, expire=expire)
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
        self._loading = claims
        loaded = await self._transact(lambda on: ledgers.load(on, ids), "REPEATABLE READ")
        self._loading = []
        return list(map(assign, claims))

    async def commit(self, outcomes: Sequence[Outcome]) -> list[Outcome]:
        """Commit together. If that fails, commit one by one, so that one task takes the blame."""
        try:
            return await self._transact(
                lambda on: results.commit(on, self._worker, outcomes), lane="commits"
            )
        except Exception as error:
            if isinstance(error, AfcsError) or is_database_fault(error):
                raise
            if len(outcomes) > 1:
                return [kept for outcome in outcomes for kept in await self.commit([outcome])]
            log.debug("A result could not be stored.", exc_info=True)
            reason = f"Its results could not be stored: {error!r}"
            await self._transact(
                lambda on: queue.fail(on, outcomes[0].claim, reason), lane="commits"
            )
            return []

    async def renew(self, claims: Collection[Claim]) -> dict[Claim, int]:
        if not (held := [*claims, *self._loading]):
            return {}
        lease = self._options.lease
        return await self._transact(lambda on: queue.renew(on, held, lease), lane="heartbeat")

    async def announce(self, stats: heartbeats.WorkerStats) -> None:
        """Show that this worker is alive, and free the locks of those that are not."""

        def announce(connection: Connection) -> int:
            heartbeats.announce(connection, self._worker, self._model, lease, stats)
            return 0 if self._is_recovering else heartbeats.evict_stalled(connection, lease)

        lease = self._options.lease
        if evicted := await self._transact(announce, lane="heartbeat"):
            log.warning("Ended %d transactions of workers that have stalled.", evicted)

    async def leave(self) -> None:
        await self._transact(lambda on: heartbeats.leave(on, self._worker), lane="heartbeat")

    async def has_work(self) -> bool:
        """An idle worker also finds the paths of `sog`, which queues their writing."""
        scope = self._scope
        return await self._transact(
            lambda on: pathfinding.advance(on, scope.recipes) or queue.has_work(on, scope)
        )

    async def backlog(self) -> dict[queue.TaskStage, int]:
        return await self._transact(lambda on: queue.backlog(on, self._scope))

    async def count_failed(self) -> int:
        return await self._transact(lambda on: queue.count_failed(on, self._scope))

    async def count_failures(self, document_ids: Collection[int]) -> int:
        ids, recipes = list(document_ids), self._scope.recipes
        return await self._transact(lambda on: status.count_failures(on, ids, recipes))

    @property
    def _is_recovering(self) -> bool:
        """After an outage, other workers that seem dead may only not have come back yet."""
        grace = min(self._options.lease, queue.RESTART_GRACE)
        return time.monotonic() < self.transactions.last_away + grace
