"""Prices documents by taking them through the store, the queue and the worker's loop."""

import asyncio
from collections.abc import Iterable
from functools import partial
from itertools import count

import msgspec
from msgspec.structs import replace

from afcs_store import Store
from afcs_store.document.tree import Document
from afcs_store.hashing import digest
from afcs_store.sources.record import Parsed, Record
from afcs_store.synthesis.model import Reply, Request
from afcs_store.synthesis.templates import load_prompts
from afcs_store.workers import WorkOptions
from afcs_store.workers.engines import EngineChoice
from afcs_store.workers.loop import Loop
from afcs_store.workers.recipe_client import RecipeClient
from afcs_store.workers.setup import Setup
from tests import standin
from tests.standin.replies import reply_to

PROMPT_WEIGHT = 0.1


class StandIn:
    """The stand-in model with no HTTP in between, which would take most of the time."""

    name = standin.MODEL
    concurrency = 256

    async def complete(self, request: Request) -> Reply:
        body = msgspec.to_builtins(request) | {"model": self.name}
        response = standin.completion(body, reply_to(body["messages"]))
        [choice], usage = response["choices"], response["usage"]
        return Reply(
            text=choice["message"]["content"],
            cut_off=choice["finish_reason"] == "length",
            prompt_tokens=usage["prompt_tokens"],
            output_tokens=usage["completion_tokens"],
        )


class Meter:
    def __init__(self, store: Store) -> None:
        self.store = store
        choice = EngineChoice(engine="server", model=standin.MODEL)
        settings = replace(store.settings, verifier="model", check_model=False)
        self._setup = Setup(settings, load_prompts(settings.prompts), choice)
        self._numbers = count()

    def edit(self, source: str, documents: Iterable[Document]) -> float:
        """The cost of bringing the documents that `source` has up to these."""
        records = (_record(replace(document, source=source)) for document in documents)
        self.store.ingest_records(records)
        return asyncio.run(self._drain())

    def from_scratch(self, documents: Iterable[Document]) -> float:
        """The cost of these documents to a store that has seen none of them."""
        unseen = (replace(each, source_id=str(next(self._numbers))) for each in documents)
        return self.edit("from scratch", unseen)

    async def _drain(self) -> float:
        client = RecipeClient(self.store.database, self._setup, WorkOptions())
        await client.use(StandIn(), None)
        report = await Loop(client).run()
        if report.failed_tasks:
            raise RuntimeError(f"Tasks failed: {list(self.store.sql('SELECT error FROM tasks'))}")
        return report.output_tokens + PROMPT_WEIGHT * report.prompt_tokens


def _record(document: Document) -> Record:
    """With no revision, so that the store takes the documents in the order given."""
    return Record(
        source=document.source,
        source_id=document.source_id,
        fingerprint=digest(msgspec.msgpack.encode(document)),
        place=document.title,
        parse=partial(Parsed, replace(document, revision_id=None, revised_at=None)),
    )
