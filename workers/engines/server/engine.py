"""Spread calls over one or more servers, and try them again until they are answered."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from typing import Annotated, Any

import aiohttp
from msgspec import Meta, Struct

from afcs_store.settings import Settings
from afcs_store.synthesis.model import CallError, EngineError, Reply, Request
from afcs_store.workers.engines.contract import read_options
from afcs_store.workers.engines.server.address import read_addresses
from afcs_store.workers.engines.server.client import Client, NoAnswerError, RefusedError
from afcs_store.workers.engines.server.endpoint import Endpoint, models_at_start, pause

CALLS_PER_SERVER = 384
"""Half as many again as vLLM runs at once by default, so that a freed slot never waits."""
TRIES = 5
KEEPALIVE_SECONDS = 4.0
"""Under the five after which uvicorn, and so vLLM, closes an idle connection."""


class ServerOptions(Struct, frozen=True, forbid_unknown_fields=True):
    timeout: Annotated[float, Meta(gt=0)] = 600.0
    body: dict[str, Any] = {}


class ServerEngine:
    def __init__(self, name: str, endpoints: list[Endpoint]) -> None:
        self.name = name
        self.concurrency = CALLS_PER_SERVER * len(endpoints)
        self._endpoints = endpoints

    async def complete(self, request: Request) -> Reply:
        failures = 0
        while True:
            endpoint = await self._least_busy()
            try:
                return await endpoint.complete(request)
            except NoAnswerError as failure:
                if await endpoint.is_to_blame(failure):
                    continue
                failures += 1
                if failures == TRIES or isinstance(failure, RefusedError):
                    raise CallError(
                        f"{endpoint.url} answers other calls but not this one ({failure}). "
                        "See the server's log."
                    ) from None
            await asyncio.sleep(pause(failures - 1))

    async def _least_busy(self) -> Endpoint:
        while not (up := [endpoint for endpoint in self._endpoints if endpoint.is_up()]):
            recoveries = [endpoint.recovery for endpoint in self._endpoints if endpoint.recovery]
            await asyncio.wait(recoveries, return_when=asyncio.FIRST_COMPLETED)
        return min(up, key=lambda endpoint: endpoint.in_flight)


@asynccontextmanager
async def open_engine(model: str, settings: Settings) -> AsyncIterator[ServerEngine]:
    async with _clients(settings) as clients, AsyncExitStack() as stack:
        endpoints = [Endpoint(client, model) for client in clients]
        for endpoint in endpoints:
            stack.push_async_callback(endpoint.close)
            await endpoint.start()
        yield ServerEngine(model, endpoints)


async def only_model(settings: Settings) -> str:
    """The model to use when none is named."""
    async with _clients(settings) as (first, *_):
        models = await models_at_start(first)
    if len(models) != 1:
        raise EngineError(
            f"{first.url} serves {len(models)} models: {', '.join(models) or 'none'}. "
            "Set AFCS_MODEL to the one to use."
        )
    return models[0]


@asynccontextmanager
async def _clients(settings: Settings) -> AsyncIterator[list[Client]]:
    options = read_options(settings, "server", ServerOptions)
    addresses = read_addresses(settings.server_url)
    # The caller limits the calls in flight, so the pool need not.
    connector = aiohttp.TCPConnector(limit=0, keepalive_timeout=KEEPALIVE_SECONDS)
    async with aiohttp.ClientSession(
        connector=connector, cookie_jar=aiohttp.DummyCookieJar()
    ) as session:
        yield [Client(session, address, options.timeout, options.body) for address in addresses]
