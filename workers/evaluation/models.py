"""Opens the models that a measurement asks, and keeps them busy."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager
from typing import TypeVar

from msgspec.structs import replace

from afcs_store.settings import Settings
from afcs_store.synthesis.session import ModelSession
from afcs_store.synthesis.templates import load_prompts
from afcs_store.workers.engines import choose_engine, open_model

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


def judge_settings(settings: Settings, model: str | None, url: str | None) -> Settings:
    """The settings of a judge. A server of its own has its own key, and only the same timeout."""
    if url is None:
        return replace(settings, model=model or settings.model)
    return replace(
        settings,
        engine="server",
        model=model,
        server_url=url,
        api_key_variable="AFCS_JUDGE_API_KEY",
        engine_options={k: v for k, v in settings.engine_options.items() if k == "timeout"},
    )


@asynccontextmanager
async def open_session(settings: Settings) -> AsyncIterator[tuple[ModelSession, int]]:
    """Open the generating model, with the number of calls that keep it busy."""
    prompts = load_prompts(settings.prompts)
    async with open_model(await choose_engine(settings), settings) as engine:
        yield ModelSession(engine, prompts), engine.concurrency


async def map_concurrently(
    run: Callable[[Item], Awaitable[Outcome]], items: Sequence[Item], concurrency: int
) -> list[Outcome]:
    """Run on each item, `concurrency` at a time. A task an item could take gigabytes."""
    waiting = enumerate(items)
    outcomes: dict[int, Outcome] = {}

    async def take_turns() -> None:
        for position, item in waiting:
            outcomes[position] = await run(item)

    await asyncio.gather(*(take_turns() for _ in range(concurrency)))
    return [outcomes[position] for position in range(len(items))]
