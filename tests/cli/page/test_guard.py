import json
import signal
import socket
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import ProxyHandler, build_opener

import pytest

from tests.stores import biography

REJECTED = "SELECT id FROM facts WHERE status = 'rejected'"
FORM = {"view": "facts", "id": 1}


def test_only_a_local_host_name_is_answered(ask):
    for host in ("localhost", "LOCALHOST:9000", "127.0.0.1:1", "[::1]:8642"):
        assert ask("", Host=host).status == 200
    for host in ("site.test", "localhost.site.test", "127.0.0.1.site.test:80", "a@localhost", ""):
        assert ask("", Host=host).status == 403
        assert ask("static/page.js", Host=host).status == 403


def test_without_the_key_nothing_is_told_and_nothing_changes(ask, url, put, select):
    put(biography(1))
    for path in ("/", "/documents/1", "/the-ke/", "/the-keys/", "/%C3%A9/", "//the-key/"):
        reply = ask(path)
        assert reply.status == 403
        assert "the-key" not in f"{reply}"
    assert ask("/other/reject", FORM, Origin=url.removesuffix("/the-key/")).status == 403
    assert select(REJECTED) == []
    assert ask("/the-key").headers["Location"] == "/the-key/"


def test_only_the_page_itself_can_write(ask, url, put, select):
    put(biography(1))
    own = url.removesuffix("/the-key/")
    for origin in ("http://site.test", "null", "http://127.0.0.1:1", f"{own}0", None):
        assert ask("reject", FORM, **({"Origin": origin} if origin else {})).status == 403
    assert ask("reject?view=facts&id=1").status == 405
    assert select(REJECTED) == []
    for back in ("//site.test", "http://site.test", "x\r\nSet-Cookie: a=b"):
        reply = ask("reject", FORM | {"back": back}, Origin=own)
        assert reply.headers["Location"].startswith("/the-key/")
        assert "Set-Cookie" not in reply.headers
    assert select(REJECTED) == [1]


def test_every_reply_carries_the_policy(ask):
    for path in ("", "static/page.js", "documents/7", "nothing", "/"):
        headers = ask(path).headers
        assert headers["Content-Security-Policy"].startswith("default-src 'none'")
        assert "unsafe" not in headers["Content-Security-Policy"]
        assert headers["Referrer-Policy"] == "same-origin"


def test_only_static_files_are_served_as_files(ask):
    for path in ("static/", "static/../guard.py", "static/%2e%2e/guard.py", "static/..%2fguard.py"):
        assert ask(path).status in (403, 404)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_the_command_serves_on_loopback_until_it_is_stopped(spawn, stop):
    ui = spawn("ui", "--port", "0", "--json")
    url = json.loads(ui.stdout.readline())["url"]
    with build_opener(ProxyHandler({})).open(url) as page:
        assert "Overview" in page.read().decode()
    assert len(urlsplit(url).path) > 20
    if Path("/proc/net/tcp").exists():
        tables = (path.read_text() for path in Path("/proc/net").glob("tcp*"))
        rows = [line.split() for table in tables for line in table.splitlines()]
        port = f":{urlsplit(url).port:04X}"
        listening = [row[1] for row in rows if row[1].endswith(port) and row[3] == "0A"]
        assert listening == [f"0100007F{port}"]
    ui.send_signal(stop)
    assert ui.wait() == 0
    assert "Traceback" not in ui.stderr.read()


def test_a_port_in_use_is_explained(afcs):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = afcs("ui", "--port", taken.getsockname()[1], status=1)
    assert "already in use" in result.stderr
    assert "--port 0" in result.stderr
