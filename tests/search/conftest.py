"""An embedding server that a test can watch and break, and short ways to search."""

import asyncio
import threading

import pytest
from aiohttp import web

from afcs_store import Store
from afcs_store.workers import loop, work
from afcs_store.workers.engines import embedding
from tests.standin.embeddings import WIDTH
from tests.standin.embeddings import reply as usual_reply


class EmbeddingServer:
    def __init__(self):
        self.texts, self.logins = [], []
        self.width = WIDTH
        self.tamper = None
        """Given the texts of a call and the usual reply, returns the reply or a response."""
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        app = web.Application()
        app.add_routes([web.post("/v1/embeddings", self._answer)])
        self._runner = web.AppRunner(app, shutdown_timeout=0.1)
        self._call(self._runner.setup())
        self._call(web.TCPSite(self._runner, "127.0.0.1", 0).start())
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}/v1"

    @property
    def facts(self):
        """The texts that it was sent, without those that only tried it out."""
        return [text for text in self.texts if ": " in text]

    def close(self):
        self._call(self._runner.cleanup())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()

    def _call(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop).result()

    async def _answer(self, request):
        body = await request.json()
        self.texts += body["input"]
        self.logins.append(request.headers.get("Authorization"))
        reply = usual_reply(body, self.width)
        reply = self.tamper(body["input"], reply) if self.tamper else reply
        return web.json_response(reply) if isinstance(reply, dict) else reply


@pytest.fixture
def server(monkeypatch):
    served = EmbeddingServer()
    monkeypatch.setenv("AFCS_EMBED_URL", served.url)
    monkeypatch.setattr(loop, "POLL", 0.05)
    monkeypatch.setattr(embedding, "PAUSE", 0.05)
    yield served
    served.close()


@pytest.fixture
def store(server, store):
    """Opened once the environment names the embedding server."""
    with Store() as opened:
        yield opened


@pytest.fixture
def embed(store):
    def embed(repin=False, **settings):
        with Store(**settings) as other:
            return work(other, stages=["embed"], repin=repin)

    return embed


@pytest.fixture
def find(store):
    """One column of what a search finds, in order."""

    def find(text, column="statement", **options):
        return store.search(text, **options).arrow()[column].to_pylist()

    return find
