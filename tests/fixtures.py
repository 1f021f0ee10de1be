"""The fixtures that run the product: a stand-in model, a store, and the command."""

import asyncio
import json
import threading
from itertools import count

import pytest
from aiohttp import web
from click.testing import CliRunner

from afcs_store import Store
from afcs_store.cli import main
from afcs_store.workers import work
from tests import standin
from tests.standin_replies import reply_to, rule_for


class Model:
    """The stand-in, served from a thread. A test can see its requests and change its replies."""

    def __init__(self):
        self.requests = []
        self.tamper = None
        """Given a request's body and the usual reply, returns (or awaits) the one to send."""
        self._loop = asyncio.new_event_loop()
        self._runner = web.AppRunner(standin.application(self._answer), shutdown_timeout=0.1)
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        self._call(self._runner.setup())
        self._call(web.TCPSite(self._runner, "127.0.0.1", 0).start())
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}/v1"

    def prompts(self, rule=None):
        """The last message of each request, or of those that one rule of the stand-in answered."""
        asked = (body["messages"] for body in self.requests)
        return [turns[-1]["content"] for turns in asked if rule in (None, rule_for(turns))]

    def close(self):
        self._call(self._runner.cleanup())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()

    def _call(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop).result()

    async def _answer(self, body):
        self.requests.append(body)
        reply = reply_to(body["messages"])
        reply = self.tamper(body, reply) if self.tamper else reply
        return await reply if asyncio.iscoroutine(reply) else reply


@pytest.fixture
def model(monkeypatch):
    served = Model()
    monkeypatch.setenv("AFCS_SERVER_URL", served.url)
    monkeypatch.setenv("AFCS_MODEL", standin.MODEL)
    yield served
    served.close()


@pytest.fixture
def store(database_url, model, monkeypatch):
    """The environment names it too, so that commands and processes use the same one."""
    monkeypatch.setenv("AFCS_DATABASE_URL", database_url)
    with Store() as opened:
        yield opened


@pytest.fixture
def put(store, tmp_path):
    """Ingest Markdown as a document, and drain the queue unless told not to."""
    numbers = count()

    def put(text, title="Ada Brook", id="1", drain=True, **options):
        path = tmp_path / f"put-{next(numbers)}.jsonl"
        path.write_text(json.dumps({"id": id, "title": title, "text": text}) + "\n")
        report = store.ingest(path, **options)
        if drain:
            work(store)
        return report

    return put


@pytest.fixture
def select(store):
    """A query's rows, or its values if it has one column."""
    return lambda sql, **values: [r[0] if len(r) == 1 else r for r in store.sql(sql, **values)]


@pytest.fixture
def afcs(store):
    """Run the command in this process, and check its exit status."""

    def afcs(*arguments, status=0, input=None):
        words = list(map(str, arguments))
        result = CliRunner().invoke(main, words, input=input, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return afcs
