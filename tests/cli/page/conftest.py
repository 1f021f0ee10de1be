"""The page on a store of the test's own, a browser, and a client that is no browser."""

import asyncio
import http.client
import os
import threading
from typing import NamedTuple
from urllib.parse import urlencode, urlsplit

import pytest
from aiohttp import web
from selectolax.lexbor import LexborHTMLParser

from afcs_store.cli.page import application
from tests.browser import CHROMIUM, chromium

PATIENCE_MS = 120_000
"""Only keeps a broken test from hanging."""


class Reply(NamedTuple):
    status: int
    headers: dict[str, str]
    text: str

    def texts(self, selector):
        return [" ".join(node.text().split()) for node in LexborHTMLParser(self.text).css(selector)]

    def links(self, selector):
        return [node.attributes["href"] for node in LexborHTMLParser(self.text).css(selector)]


@pytest.fixture
def url(store):
    loop = asyncio.new_event_loop()
    thread = threading.Thread(target=loop.run_forever, daemon=True)
    thread.start()

    def call(coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, loop).result()

    runner = web.AppRunner(application(store, "the-key"), shutdown_timeout=0.1)
    call(runner.setup())
    call(web.TCPSite(runner, "127.0.0.1", 0).start())
    yield f"http://127.0.0.1:{runner.addresses[0][1]}/the-key/"
    call(runner.cleanup())
    call(loop.shutdown_default_executor())
    loop.call_soon_threadsafe(loop.stop)
    thread.join()
    loop.close()


@pytest.fixture
def ask(url):
    """Send the page a request, with any headers. A path without a slash is from its root."""
    page = urlsplit(url)

    def ask(path, form=None, **headers):
        connection = http.client.HTTPConnection(page.hostname, page.port)
        target = path.partition("#")[0] if path.startswith("/") else page.path + path
        kind = {"Content-Type": "application/x-www-form-urlencoded"} if form else {}
        connection.request(
            "POST" if form else "GET", target, form and urlencode(form), kind | headers
        )
        with connection.getresponse() as response:
            reply = Reply(response.status, dict(response.headers), response.read().decode())
        connection.close()
        return reply

    return ask


@pytest.fixture(scope="module")
def browser():
    """Not for the whole run, since Playwright keeps an event loop in this thread."""
    if not CHROMIUM:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not on PATH.")
    with chromium() as launched:
        yield launched


@pytest.fixture
def tab(browser, url):
    """A test fails if the page logs an error, opens a dialog or asks any other address."""
    from playwright.sync_api import expect

    expect.set_options(timeout=PATIENCE_MS)
    faults = []
    with browser.new_context(base_url=url, viewport={"width": 1400, "height": 900}) as context:
        context.set_default_timeout(PATIENCE_MS)
        page = context.new_page()
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(error.message))
        page.on("dialog", lambda dialog: faults.append(dialog.message) or dialog.dismiss())
        page.on("request", lambda asked: asked.url.startswith(url) or faults.append(asked.url))
        page.faults = faults
        yield page
    assert faults == []
