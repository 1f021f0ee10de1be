"""Finds the candidates for conflicts, and has the verifier read them."""

import asyncio
import dataclasses
import logging
from collections import Counter, defaultdict
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager, nullcontext
from functools import partial
from importlib.util import find_spec

from msgspec import Struct, field

from afcs_store.conflicts import Embed, candidates
from afcs_store.db import conflicts
from afcs_store.db.conflicts import Candidate
from afcs_store.db.vectors import embeddings
from afcs_store.embedders import open_embedder
from afcs_store.store import Store
from afcs_store.synthesis.afcs.verifier import judge
from afcs_store.synthesis.model import CallError, EngineError
from afcs_store.synthesis.session import ModelSession
from afcs_store.workers.blocking import run_blocking
from afcs_store.workers.evaluation.models import map_concurrently
from afcs_store.workers.setup import Setup
from afcs_store.workers.transactions import Transactions

DOCUMENTS_PER_SEARCH = 50
PAIRS_PER_COMMIT = 256
THRESHOLD = 0.5
BY_WORDS = "Facts are compared by their words alone."

Verifier = tuple[ModelSession, int]
"""With the number of calls that keep it busy."""

log = logging.getLogger(__name__)


class ConflictReport(Struct):
    documents: int = 0
    """Those that were new or had changed."""
    candidates: int = 0
    confirmed: int = 0
    failures: Counter[str] = field(default_factory=Counter)
    """The candidates that got no usable reply, by the cause. The next run asks again."""


def find_conflicts(store: Store) -> ConflictReport:
    """Bring the view `conflicts` up to date. A model is loaded only if there are new candidates."""
    return run_blocking(_update(store, _open_verifier(store)))


async def keep_up(store: Store, verifier: Verifier) -> None:
    """Update the conflicts for a worker that has finished, if the store has ever had them found."""
    if await Transactions(store.database).run(conflicts.is_on):
        report = await _update(store, nullcontext(verifier))
        if report.failures:
            log.warning("Some conflicts are not confirmed yet. Run `afcs conflicts`.")


async def _update(store: Store, verifier: AbstractAsyncContextManager[Verifier]) -> ConflictReport:
    report = ConflictReport(documents=await asyncio.to_thread(_search, store))
    transact = Transactions(store.database).run

    async def unread(after: tuple[int, int]) -> list[Candidate]:
        return await transact(partial(conflicts.unread, after=after, limit=PAIRS_PER_COMMIT))

    if not (batch := await unread((0, 0))):
        return report
    async with verifier as (shared, concurrency):
        while batch:
            session = dataclasses.replace(shared, usage=defaultdict(Counter))
            read = await map_concurrently(partial(_read, session, report), batch, concurrency)
            verdicts = list(filter(None, read))
            await transact(partial(conflicts.settle, verdicts=verdicts, usage=session.usage))
            batch = await unread(batch[-1][:2]) if verdicts else []
    if shared.nli and report.confirmed:
        log.warning(
            "An NLI model often takes two different events for a conflict. Read these before you "
            "act on them, or use a model that is its own verifier."
        )
    return report


async def _read(
    shared: ModelSession, report: ConflictReport, pair: Candidate
) -> tuple[int, int, bool, str] | None:
    """A pair is confirmed if each statement contradicts the other."""
    session = dataclasses.replace(shared, language=pair.language)

    async def contradicts(premise: str, claim: str) -> bool:
        return (await judge(session, premise, claim, THRESHOLD)).status == "unsupported"

    report.candidates += 1
    one, other = pair.statement, pair.other_statement
    try:
        is_confirmed = await contradicts(one, other) and await contradicts(other, one)
    except CallError as error:
        report.failures[str(error)] += 1
        return None
    report.confirmed += is_confirmed
    verifier = session.nli if session.nli and session.uses_nli else session.model
    return pair.fact_id, pair.other_fact_id, is_confirmed, verifier.name


@asynccontextmanager
async def _open_verifier(store: Store) -> AsyncIterator[Verifier]:
    setup = await Setup.of(store.settings, store.database)
    async with setup.open() as (engine, nli):
        yield ModelSession(engine, setup.prompts, nli), engine.concurrency


def _search(store: Store) -> int:
    """Store the candidates of each document that needs it, and count those documents."""
    database, embed = store.database, _embedding(store)
    with database.begin() as connection:
        conflicts.add_documents(connection)
    after, count, is_whole = 0, 0, True
    while True:
        with database.begin() as connection:
            batch = conflicts.unsearched(connection, after, DOCUMENTS_PER_SEARCH)
            facts = conflicts.typed_facts(connection, list(batch))
        if not batch:
            return count
        try:
            pairs = candidates(facts, set(batch), embed)
        except (CallError, EngineError) as error:
            log.warning("%s The next run compares the rest by meaning too. %s", BY_WORDS, error)
            embed, is_whole = None, False
            continue
        with database.begin() as connection:
            ids = ((one.id, other.id) for one, other in pairs)
            conflicts.add_candidates(connection, ids, searched=batch if is_whole else {})
        after, count = max(batch), count + len(batch)


def _embedding(store: Store) -> Embed | None:
    """The store's embedding model, or else that of the settings, if it can be run here."""
    if not (store.settings.embed_url or find_spec("torch")):
        log.warning("%s Install the extra `local`, or set AFCS_EMBED_URL.", BY_WORDS)
        return None
    with store.database.begin() as connection:
        pin = embeddings.pinned(connection)
    embedder = open_embedder(store.settings, pin and pin.model)
    return lambda texts: embedder.embed(texts).vectors
