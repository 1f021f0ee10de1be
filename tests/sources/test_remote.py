"""Sources on a web server that the test starts."""

import io
import random
import re
import threading
from collections.abc import Iterator
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import urlencode

import pyarrow
import pytest
from pyarrow import parquet

from afcs_store.settings import Settings
from afcs_store.sources import read
from afcs_store.sources.live.api import Wiki
from afcs_store.sources.record import Record


@pytest.fixture
def server() -> Iterator[SimpleNamespace]:
    state = SimpleNamespace(content=b"", agents=set(), ranged=0)

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self) -> bytes:
            state.agents.add(self.headers["User-Agent"])
            span = re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers.get("Range", ""))
            body = state.content[int(span[1]) : int(span[2]) + 1] if span else state.content
            state.ranged += len(body) if span else 0
            self.send_response(206 if span else 200)
            self.send_header("Content-Length", str(len(body)))
            self.send_header("Content-Type", "application/octet-stream")
            self.end_headers()
            return body

        def do_GET(self) -> None:
            with suppress(ConnectionError):  # A client that asks whether it exists hangs up.
                self.wfile.write(self.do_HEAD())

        def log_message(self, *_: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as running:
        threading.Thread(target=running.serve_forever, args=(0.01,), daemon=True).start()
        state.url = f"http://127.0.0.1:{running.server_port}"
        yield state
        running.shutdown()


@pytest.mark.parametrize(
    ("contact", "signed"), [("me@example.org", " (me@example.org)"), (None, "")]
)
def test_a_dump_is_fetched_under_afcs_own_name(server, contact, signed) -> None:
    server.content = b'{"text": "It is slow."}\n'
    (found,) = read([f"{server.url}/a.jsonl"], settings=Settings(contact=contact))
    (agent,) = server.agents
    assert isinstance(found, Record)
    assert re.fullmatch(rf"afcs/\S+{re.escape(signed)} fsspec/\S+", agent)


def test_remote_parquet_is_read_once_and_only_in_the_columns_used(server) -> None:
    lots = random.Random(0)
    columns = {
        name: [lots.randbytes(5000).hex() for _ in range(300)] for name in ("text", "wikitext")
    }
    columns |= {"wikiname": ["enwiki"] * 300, "page_id": range(300), "title": ["Orle"] * 300}
    file = io.BytesIO()
    parquet.write_table(pyarrow.table(columns), file, row_group_size=100, compression="none")
    server.content = file.getvalue()
    found = list(read([f"{server.url}/a.parquet"], settings=Settings()))
    assert [type(each) for each in found] == [Record] * 300
    assert 0.45 < server.ranged / len(server.content) < 0.55


def test_long_titles_are_asked_for_in_several_requests() -> None:
    asked = []

    def get(url: str, parameters: dict[str, str]) -> bytes:
        asked.append(parameters)
        site = '"wikiid":"w","lang":"ru","server":"","articlepath":"","time":"2020-01-01T00:00:00Z"'
        return f'{{"query": {{"general": {{{site}}}}}}}'.encode()

    titles = [f"{'Река ' * 25}{number}" for number in range(50)]
    Wiki(SimpleNamespace(get=get), "api.php").pages_titled(titles)
    assert max(len(urlencode(parameters)) for parameters in asked) < 7000
    assert "".join(each.get("titles", "") for each in asked).split("\x1f")[1:] == titles
