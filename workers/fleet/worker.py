"""One worker of a fleet, in a process or a Ray actor, and the config that it is sent."""

import asyncio
import atexit
import gc
import logging
import os
import socket
from collections.abc import AsyncIterator
from dataclasses import dataclass, replace
from logging.handlers import QueueHandler
from pathlib import Path
from queue import SimpleQueue
from typing import Any, Self

from msgspec import structs

from afcs_store.db.connection import shared_url
from afcs_store.errors import AfcsError
from afcs_store.settings import Settings
from afcs_store.store import Store
from afcs_store.synthesis.recipes.registry import recipe_named
from afcs_store.workers.options import WorkOptions, WorkReport
from afcs_store.workers.start import work_async

PASSED_ON = ("AFCS_", "PGPASSWORD", "HF_TOKEN", "HF_HUB_OFFLINE")
"""How the names of these variables begin. Every other is the node's own."""
GC_THRESHOLD = 1_000_000
"""Most of a task's objects are gone before so many have been made."""

News = WorkReport | logging.LogRecord | None
"""`None` says only that the worker has started."""


@dataclass(frozen=True, repr=False)
class WorkerConfig:
    """These hold secrets, so they go as a call's argument: Ray keeps and logs a `runtime_env`."""

    settings: Settings
    options: WorkOptions
    variables: dict[str, str]
    log_level: int
    only_host: str | None
    """Set where the store is an embedded one that does not listen for other hosts."""

    @classmethod
    def of(cls, settings: Settings, options: WorkOptions) -> Self:
        """A worker can have another working folder, and may be on another host."""
        prompts = settings.prompts and str(Path(settings.prompts).expanduser().absolute())
        recipes = {name: _with_whole_paths(name, table) for name, table in settings.recipes.items()}
        url = shared_url(settings)
        is_private = not settings.database_url and "@/" in url  # a socket, not a host
        uses_openai = "api.openai.com" in (settings.server_url or "")
        passed_on = (*PASSED_ON, "OPENAI_API_KEY") if uses_openai else PASSED_ON
        return cls(
            structs.replace(settings, database_url=url, prompts=prompts, recipes=recipes),
            options,
            {name: value for name, value in os.environ.items() if name.startswith(passed_on)},
            logging.getLogger("afcs_store").getEffectiveLevel(),
            socket.gethostname() if is_private else None,
        )

    def with_options(self, **options: object) -> Self:
        return replace(self, options=structs.replace(self.options, **options))


def _with_whole_paths(name: str, table: dict[str, Any]) -> dict[str, Any]:
    files = recipe_named(name, table).options.prompts
    return table | {"prompts": {each: str(Path(file).absolute()) for each, file in files.items()}}


def spare_the_collector() -> None:
    """For a process that is only a worker, where collecting took a quarter of the CPU time."""
    gc.set_threshold(GC_THRESHOLD)
    atexit.register(gc.freeze)  # or the last collections walk every cache


class Worker:
    def __init__(self) -> None:
        self._stop = asyncio.Event()

    async def stop(self) -> None:
        self._stop.set()

    async def run(self, config: WorkerConfig) -> AsyncIterator[News]:
        """Yield log records and reports as they come. The last is the final report."""
        yield None
        if config.only_host not in (None, socket.gethostname()):
            raise AfcsError(
                f"The embedded store serves only {config.only_host}. "
                "Run `afcs db start --listen` there, and start this again."
            )
        spare_the_collector()
        news: SimpleQueue[News] = SimpleQueue()
        logger = logging.getLogger("afcs_store")
        logger.addHandler(QueueHandler(news))
        logger.setLevel(config.log_level)
        logger.propagate = False
        os.environ.update(config.variables, HF_HUB_DISABLE_TELEMETRY="1")
        with Store(**structs.asdict(config.settings)) as store:
            options = structs.asdict(config.options)
            working = asyncio.create_task(work_async(store, news.put, self._stop, **options))
            while not working.done() or not news.empty():
                await asyncio.wait([working], timeout=0.25)
                while not news.empty():
                    yield news.get()
            yield working.result()
