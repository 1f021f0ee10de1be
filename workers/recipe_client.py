"""Runs and stores the tasks of the recipes: extract, verify and generate."""

import logging
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from afcs_store.db.core import declarations, extensions, heartbeats, ledgers, pins, queue
from afcs_store.db.core.queue import Claim, TaskStage
from afcs_store.db.driver import Connection, Database, is_database_fault
from afcs_store.db.write import results
from afcs_store.db.write.results import Outcome
from afcs_store.errors import AfcsError
from afcs_store.synthesis.ledger import Ledger
from afcs_store.synthesis.model import NliModel
from afcs_store.synthesis.recipe import Recipe
from afcs_store.synthesis.recipes.registry import DEFAULT
from afcs_store.synthesis.records import STAGES, Fact, Result, Sample
from afcs_store.synthesis.session import Job, ModelSession
from afcs_store.workers.engines import Engine
from afcs_store.workers.model_check import Trial, Watch
from afcs_store.workers.options import WorkOptions
from afcs_store.workers.queue_client import QueueClient, RunningTask
from afcs_store.workers.setup import Setup
from afcs_store.workers.throttle import Throttle

JOBS_PER_TASK = 1024
"""The most that a crash can lose of a document. Each cut costs a wait for the slowest call."""
FACTS_PER_JOB = 16
"""Each task reads its whole ledger, so a large ledger is given more jobs to make that pay."""
JOBS_TO_COME = 12
"""The jobs that one claimed job is expected to lead to, itself included, with room to spare."""

log = logging.getLogger(__name__)


class Made(NamedTuple):
    pin_id: int
    session: ModelSession
    results: list[list[Result]]
    """One list for each job, so that they are stored in the same order at every run."""


class RecipeClient(QueueClient[Made]):
    def __init__(self, database: Database, setup: Setup, options: WorkOptions) -> None:
        super().__init__(database, setup.choice.model, options)
        self._left_out: dict[str, AfcsError] = {}
        """The recipes whose facts this worker uses and cannot make, each with the reason."""
        self._recipes: dict[str, Recipe] = {}
        self._saved_calls: Counter[TaskStage] = Counter()
        self._watch: Watch | None = None
        self._adopt(setup)

    async def use(self, engine: Engine, nli: NliModel | None) -> None:
        """Take the open models, before the first claim. Raises if they are of no use."""
        self._concurrency = self.options.concurrency or engine.concurrency
        self._throttle = Throttle(engine, self._concurrency, self.options, self.report)
        self._nli = nli
        if self.setup.settings.check_model:
            self._watch = Watch(Trial(self.setup, engine, nli), self._recipes)
            queued = await self._transact(self._queued)
            await self._watch.start(queued or self.options.recipes or [DEFAULT])

    def _adopt(self, setup: Setup) -> None:
        names = [name for name in setup.scope(self.options.recipes) if name not in self._left_out]
        self.setup, self.scope = setup, queue.Scope(list(self.options.stages or STAGES), names)
        self._recipes.update({name: setup.recipe(name) for name in names})
        self._pins = {name: setup.pin(name) for name in names}

    def _queued(self, connection: Connection) -> set[str]:
        return set(queue.recipes_queued(connection)) & set(self.scope.recipes)

    async def check_pins(self, also: Collection[str] = ()) -> None:
        """Raise if this worker differs from the pin of a recipe that has work, or is in `also`.

        A recipe that is in scope only for its facts is left to other workers instead.
        """

        def check(connection: Connection) -> None:
            for name in set(self._pins) - set(self.options.recipes or self._pins):
                try:
                    pins.check(connection, self._pins[name])
                except AfcsError as difference:
                    self._left_out[name] = difference
            self._adopt(self.setup)
            if not self.options.repin:
                for name in sorted({*self._queued(connection), *also}):
                    pins.check(connection, self._pins[name])

        await self._transact(check)

    async def needs_model(self) -> bool:
        return not self.options.drain or self.options.repin or await self.has_work()

    async def set_pins(self) -> None:
        """Replace the pins, if asked to. Otherwise a recipe is pinned at its first claim."""

        def repin(connection: Connection) -> None:
            for name in set(pins.current(connection)) & set(self.scope.recipes):
                pins.hold(connection, self._pins[name], replace=True)

        if self.options.repin:
            await self._transact(repin)

    async def release_unused_pins(self) -> None:
        await self._transact(lambda on: pins.release_unused(on, self.scope.recipes))

    @property
    def low_water(self) -> int:
        """Under a budget, only as much is begun as can be taken through all of its stages."""
        return int(min(2 * self._concurrency, self._throttle.jobs_in_budget() / JOBS_TO_COME))

    async def claim(self, unfinished: int) -> Iterable[RunningTask[Made]]:
        """The claims commit before anything else is read, so that a crash costs an attempt."""
        jobs = max(self.low_water * 3 // 2 - unfinished, 1)

        def take(connection: Connection) -> tuple[list[Claim], dict[str, int]]:
            if (stored := declarations.stored(connection)) != self.setup.stored:
                self._adopt(replace(self.setup, stored=stored))  # a recipe has been declared
            claims = self._take(connection, jobs)
            wanted = [self._pins[name] for name in {claim.recipe for claim in claims}]
            ids = {p.recipe: pins.check(connection, p) or pins.hold(connection, p) for p in wanted}
            return claims, ids

        claims, pin_ids = await self._transact(take)
        if not claims:
            return []
        self.held.update(claims)
        ids = {claim.document_id for claim in claims}
        loaded = await self._transact(lambda on: ledgers.load(on, ids), "REPEATABLE READ")
        return (self._start(c, pin_ids[c.recipe], loaded[c.document_id, c.recipe]) for c in claims)

    def _start(self, claim: Claim, pin_id: int, ledger: Ledger) -> RunningTask[Made]:
        throttle, prompts = self._throttle, self.setup.prompts
        session = ModelSession(
            throttle, prompts, self._nli, ledger.language, self.options.keep_calls, throttle.count
        )
        task = RunningTask([claim], Made(pin_id, session, []))
        stage, due = self._recipes[claim.recipe].due(ledger) or (None, [])
        if stage == claim.stage:  # an edit since it was queued can have made an earlier one due
            for job in due[: max(JOBS_PER_TASK, len(ledger.facts) // FACTS_PER_JOB)]:
                task.made.results.append([])
                task.start(partial(self._do, task, job, task.made.results[-1]))
        return task

    async def _do(self, task: RunningTask[Made], job: Job, made: list[Result]) -> None:
        [claim] = task.claims
        async with self._throttle.turn():
            if task.is_outdated or self.options.is_spent(self.report):
                return
            with self._throttle.running(claim.stage) as running:
                made += await job(task.made.session)
        if self._watch and running.has_called:
            await self._watch.note(claim, made)

    async def commit(self, tasks: Sequence[RunningTask[Made]]) -> None:
        outcomes = list(map(_outcome, tasks))
        if self._watch and not await self._watch.may_store():
            outcomes = [outcome._replace(results=()) for outcome in outcomes]
        self.report.busy_seconds = self._throttle.clock.busy_seconds()
        for outcome in await self._store(outcomes):
            self._count(outcome)
        for outcome in outcomes:
            calls = sum(spent["calls"] for spent in outcome.usage.values())
            self._saved_calls[outcome.claim.stage] += calls

    async def _store(self, outcomes: Sequence[Outcome]) -> list[Outcome]:
        """Commit together. If that fails, commit one by one, so that one task takes the blame."""
        try:
            return await self._transact(
                lambda on: results.commit(on, self._worker, outcomes), lane="commits"
            )
        except Exception as error:
            if isinstance(error, AfcsError) or is_database_fault(error):
                raise
            if len(outcomes) > 1:
                return [kept for outcome in outcomes for kept in await self._store([outcome])]
            log.debug("A result could not be stored.", exc_info=True)
            reason = f"Its results could not be stored: {error!r}"
            await self._transact(
                lambda on: queue.fail(on, outcomes[0].claim, reason), lane="commits"
            )
            return []

    def _count(self, outcome: Outcome) -> None:
        self.report.tasks += 1
        for result in outcome.results:
            match result:
                case Fact():
                    self.report.facts += 1
                case Sample(dropped=None):
                    self.report.samples += 1

    async def has_work(self) -> bool:
        """An idle worker also advances its recipes' extensions, which can queue work."""

        def look(on: Connection) -> bool:
            recipes = map(self._recipes.__getitem__, self.scope.recipes)
            idle = {each for recipe in recipes for each in extensions.of(recipe)}
            has_queued = any(extension.advance(on, self.scope.recipes) for extension in idle)
            if has_queued or queue.has_work(on, self.scope):
                return True
            # The last of those facts may have come since, and with them work.
            return bool(self._left_out) and (
                self._awaits_facts(on) or queue.has_work(on, self.scope)
            )

        return await self._transact(look)

    def _awaits_facts(self, connection: Connection) -> bool:
        """Whether others are making the facts that this worker uses. Raises if none is there to."""
        for name, difference in self._left_out.items():
            if not queue.has_work(connection, queue.Scope(["extract", "verify"], [name])):
                continue
            _, pin = pins.current(connection)[name]
            if self.options.drain and not heartbeats.count_alive(connection, pin.model):
                raise AfcsError(
                    f"Facts of {name} are still to be made. Run `afcs work --drain --recipe "
                    f"{name}` with that recipe's settings, and then this again. {difference}"
                )
            return True
        return False

    def seconds_for(self, calls: Counter[TaskStage]) -> float | None:
        clock = self._throttle.clock
        return clock.seconds_for(calls - (clock.calls - self._saved_calls))


def _outcome(task: RunningTask[Made]) -> Outcome:
    pin_id, session, made = task.made
    found = [result for of_job in made for result in of_job]
    return Outcome(task.claims[0], pin_id, found, session.usage, session.calls, task.error)
