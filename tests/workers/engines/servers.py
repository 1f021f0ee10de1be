"""A model server that a test can break, and short ways to call it."""

import asyncio
from contextlib import asynccontextmanager

from aiohttp import web

from afcs_store.settings import Settings
from afcs_store.synthesis.model import Message, Request
from afcs_store.workers.engines import choose_engine, open_model


class Server:
    """Echoes the last message, unless `fault` has another answer to the body."""

    def __init__(self, models=("tiny",)):
        self.models = models
        self.listing = self.fault = None
        self.bodies = []
        self.logins = set()
        self.port = 0

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}/v1"

    async def __aenter__(self):
        app = web.Application()
        app.router.add_get("/v1/models", self._models)
        app.router.add_post("/v1/chat/completions", self._chat)
        self._runner = web.AppRunner(app, handler_cancellation=True, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", self.port).start()
        self.port = self._runner.addresses[0][1]
        return self

    async def __aexit__(self, *_):
        await self._runner.cleanup()

    async def _models(self, request):
        return web.json_response(self.listing or {"data": [{"id": name} for name in self.models]})

    async def _chat(self, request):
        body = await request.json()
        self.bodies.append(body)
        self.logins.add(request.headers.get("Authorization"))
        if body["model"] not in self.models:
            return web.Response(status=404)
        if self.fault and (response := await self.fault(request, body)) is not None:
            return response
        choice = {"message": body["messages"][-1], "finish_reason": "stop"}
        usage = {"prompt_tokens": 7, "completion_tokens": 3}
        return web.json_response({"choices": [choice], "usage": usage})


def respond(status, text="", when=lambda body: True, **headers):
    async def fault(request, body):
        return web.Response(status=status, text=text, headers=headers) if when(body) else None

    return fault


async def hang(request, body):
    await asyncio.Event().wait()


async def reset(request, body):
    request.transport.abort()


def ask(text, **options):
    return Request(messages=(Message("user", text),), max_tokens=9, **options)


@asynccontextmanager
async def connect(url, model=None, **options):
    settings = Settings(server_url=url, model=model, engine_options=options)
    async with open_model(await choose_engine(settings), settings) as engine:
        yield engine


async def until(condition):
    while not condition():  # noqa: ASYNC110
        await asyncio.sleep(0.005)


def run(test):
    """Run an async test with a fresh server."""

    async def main():
        async with asyncio.timeout(30), Server() as server:
            await test(server)

    asyncio.run(main())
