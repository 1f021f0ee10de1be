"""The fixtures that run the product: a stand-in model, a store, and the command."""

import asyncio
import logging
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pytest
from aiohttp import web
from click.testing import CliRunner

from afcs_store import Store
from afcs_store.cli import main
from afcs_store.cli.logs import JsonFormatter
from afcs_store.cli.output import PrintableFormatter
from afcs_store.workers import work
from tests import standin
from tests.standin.replies import reply_to, rule_for
from tests.stores import write_records


class Model:
    """The stand-in, served from a thread. A test can see its requests and change its replies."""

    def __init__(self):
        self.requests = []
        self.tamper = None
        """Given a request's body and the usual reply, returns (or awaits) the one to send."""
        self.hold = None
        """Given a request's last message, says whether its reply must wait. Unset it to go on."""
        self.held = set()
        self._port = 0
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        self.come_up()
        self.url = f"http://127.0.0.1:{self._port}/v1"

    def come_up(self):
        self._runner = web.AppRunner(standin.application(self._answer), shutdown_timeout=0.1)
        self._call(self._runner.setup())
        self._call(web.TCPSite(self._runner, "127.0.0.1", self._port).start())
        self._port = self._runner.addresses[0][1]

    def go_down(self):
        self._call(self._runner.cleanup())

    def prompts(self, rule=None):
        """The last message of each request, or of those that one rule of the stand-in answered."""
        asked = (body["messages"] for body in self.requests)
        return [turns[-1]["content"] for turns in asked if rule in (None, rule_for(turns))]

    def close(self):
        self.go_down()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()

    def _call(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop).result()

    async def _answer(self, body):
        self.requests.append(body)
        await self._wait(body["messages"][-1]["content"])
        reply = reply_to(body["messages"])
        reply = self.tamper(body, reply) if self.tamper else reply
        return await reply if asyncio.iscoroutine(reply) else reply

    async def _wait(self, prompt):
        while (hold := self.hold) and hold(prompt):
            self.held.add(prompt)
            await asyncio.sleep(0.02)


@pytest.fixture
def model(monkeypatch):
    served = Model()
    monkeypatch.setenv("AFCS_SERVER_URL", served.url)
    monkeypatch.setenv("AFCS_MODEL", standin.MODEL)
    monkeypatch.setenv("AFCS_CHECK_MODEL", "false")  # its calls would mix with the test's own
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
        path = write_records(tmp_path / f"put-{next(numbers)}.jsonl", {id: text}, title)
        report = store.ingest(path, **options)
        if drain:
            work(store)
        return report

    return put


@pytest.fixture
def select(store):
    """A query's rows, or its values if it has one column."""
    return lambda sql, **values: [r[0] if len(r) == 1 else r for r in store.sql(sql, **values)]


@pytest.fixture(autouse=True)
def _own_logging():
    """A command that runs in this process sets logging up as if the process were its own."""
    yield
    ours = (JsonFormatter, PrintableFormatter)
    logging.root.handlers = [h for h in logging.root.handlers if not isinstance(h.formatter, ours)]
    logging.getLogger("afcs_store").setLevel(logging.NOTSET)
    logging.captureWarnings(False)


@pytest.fixture
def afcs(store):
    """Run the command in this process, and check its exit status."""

    def afcs(*arguments, status=0, input=None):
        words = list(map(str, arguments))
        result = CliRunner().invoke(main, words, input=input, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return afcs


@pytest.fixture
def spawn(store):
    """Start the command as a process, which is killed if it outlives the test."""
    processes = []

    def spawn(*arguments):
        command = [sys.executable, "-c", "from afcs_store.cli import main; main()"]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        processes.append(subprocess.Popen([*command, *map(str, arguments)], **pipes))
        return processes[-1]

    yield spawn
    for process in processes:
        with process:
            process.kill()


@pytest.fixture
def background(store, model):
    """Call a function in a thread, and return its future."""
    with ThreadPoolExecutor(8) as threads:
        yield threads.submit
        model.hold = None
