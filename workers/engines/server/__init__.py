"""The `server` engine: spreads calls over OpenAI-compatible servers, and retries them."""

import asyncio
import os
import re
import resource
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from typing import Annotated, Any

import aiohttp
from msgspec import Meta, Struct

from afcs_store.errors import UsageError
from afcs_store.settings import Settings
from afcs_store.synthesis.model import EngineError, Reply, Request
from afcs_store.web import Address, parse_address
from afcs_store.workers.engines.contract import read_options
from afcs_store.workers.engines.server.client import Client, NoAnswerError
from afcs_store.workers.engines.server.endpoint import Endpoint, names_of
from afcs_store.workers.engines.server.retries import History, Retries
from afcs_store.workers.engines.server.wire import Listed

SPARE_FILES = 128
"""Open files that are left for other things than calls."""
LOOK_AGAIN = 0.05
KEEPALIVE_SECONDS = 4.0
"""Under the five after which uvicorn, and so vLLM, closes an idle connection."""
_BETWEEN_URLS = re.compile(r"\s*,\s*(?=https?://)")  # a comma can also be part of a password
_OPENAI = re.compile(r"https://([a-z]+\.)?api\.openai\.com(:443)?(/|$)", re.IGNORECASE)


class ServerOptions(Struct, frozen=True, forbid_unknown_fields=True):
    timeout: Annotated[float, Meta(gt=0)] = 600.0
    body: dict[str, Any] = {}


class ServerEngine:
    def __init__(self, name: str, endpoints: list[Endpoint]) -> None:
        self.name = name
        self.concurrency = _room_for(sum(endpoint.concurrency for endpoint in endpoints))
        self._endpoints = endpoints
        self._line = asyncio.Lock()
        self._call_ended = asyncio.Event()
        self._retries = Retries()

    async def complete(self, request: Request) -> Reply:
        """Try until the call is answered, or is found to be itself the cause of its failures."""
        history = History()
        while True:
            async with self._retries.turn(history):
                endpoint = await self._least_busy()
                try:
                    reply = await endpoint.complete(request)
                except NoAnswerError as failure:
                    cause = await endpoint.cause_of(failure, is_first=not history.failures)
                    seconds = self._retries.failed(history, endpoint.url, failure, cause)
                else:
                    self._retries.answered(history)
                    return reply
                finally:
                    self._call_ended.set()
            await asyncio.sleep(seconds)

    async def _least_busy(self) -> Endpoint:
        """Calls wait in line, so that only the first of them looks for room."""
        async with self._line:
            while not (free := [e for e in self._endpoints if e.is_up() and e.window.has_room]):
                self._call_ended.clear()
                with suppress(TimeoutError):
                    async with asyncio.timeout(LOOK_AGAIN):
                        await self._call_ended.wait()
        return min(free, key=lambda endpoint: endpoint.window.in_flight)


@asynccontextmanager
async def open_engine(model: str, settings: Settings) -> AsyncIterator[ServerEngine]:
    async with _clients(settings) as clients, AsyncExitStack() as stack:
        endpoints = [Endpoint(client, model) for client in clients]
        for endpoint, listing in zip(endpoints, await _listings(clients), strict=True):
            stack.push_async_callback(endpoint.close)
            endpoint.start(listing)
        yield ServerEngine(model, endpoints)


async def default_model(settings: Settings) -> str:
    """The server's only model."""
    async with _clients(settings) as clients:
        listed = zip(clients, await _listings(clients), strict=True)
    url, models = next((client.url, each) for client, each in listed if isinstance(each, list))
    if len(models) != 1:
        raise EngineError(
            f"{url} serves {len(models)} models: {names_of(models)}. "
            "Set AFCS_MODEL to the one to use."
        )
    return models[0].id


def read_addresses(server_url: str | None, variable: str = "AFCS_API_KEY") -> list[Address]:
    if not server_url:
        raise UsageError(
            "The server engine needs a URL. Set AFCS_SERVER_URL, as in http://localhost:8000/v1."
        )
    urls = _BETWEEN_URLS.split(server_url.strip(", \n"))
    return [parse_address(url, "server_url", key=_key_for(url, variable)) for url in urls]


def _key_for(url: str, variable: str) -> str:
    """Many shells have OpenAI's key set for other programs, so no other host gets it."""
    fallback = os.environ.get("OPENAI_API_KEY", "") if _OPENAI.match(url) else ""
    return (os.environ.get(variable) or fallback).strip()


def _room_for(calls: int) -> int:
    """Raise the limit on open files, as each call takes one. Returns how many calls then fit."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if soft == resource.RLIM_INFINITY:
        return calls
    wanted = max(soft, 2 * calls + SPARE_FILES)  # a closed connection takes a moment to go
    allowed = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (allowed, hard))
        soft = allowed
    return max(min(calls, soft - SPARE_FILES), 1)


async def _listings(clients: list[Client]) -> list[list[Listed] | NoAnswerError]:
    """Each server's models. One that answers is enough to begin, as in a fleet some are away."""

    async def ask(client: Client) -> list[Listed] | NoAnswerError:
        try:
            return await client.models()
        except NoAnswerError as failure:
            return failure

    listings = await asyncio.gather(*map(ask, clients))
    if all(isinstance(listing, NoAnswerError) for listing in listings):
        tried = (f"{client.url} ({why})" for client, why in zip(clients, listings, strict=True))
        raise EngineError(
            f"No model server answers at {' or '.join(tried)}. "
            "Start it, or check AFCS_SERVER_URL, which ends in /v1, and AFCS_API_KEY."
        )
    return listings


@asynccontextmanager
async def _clients(settings: Settings) -> AsyncIterator[list[Client]]:
    options = read_options(settings, "server", ServerOptions)
    addresses = read_addresses(settings.server_url, settings.api_key_variable)
    # The caller limits the calls in flight, so the pool need not.
    connector = aiohttp.TCPConnector(limit=0, keepalive_timeout=KEEPALIVE_SECONDS)
    async with aiohttp.ClientSession(
        connector=connector, cookie_jar=aiohttp.DummyCookieJar()
    ) as session:
        yield [Client(session, address, options.timeout, options.body) for address in addresses]
