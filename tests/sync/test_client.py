"""Requests keep to what wikis ask of their clients."""

import re
from contextlib import closing

import pytest

from afcs_store import UsageError
from afcs_store.settings import Settings, load_settings
from afcs_store.sources.live import client
from afcs_store.sources.live.address import given_api, wikimedia_api, wikipedia_api
from afcs_store.sources.live.api import Wiki
from afcs_store.sources.live.client import Client, WikiError


@pytest.fixture
def connect(server):
    with closing(Client(load_settings())) as opened:
        yield lambda: Wiki(opened, server.url)


def test_requests_name_the_contact_and_keep_to_200_a_minute(server, connect, pauses):
    for _ in range(3):
        connect()
    assert pauses == pytest.approx([0, 0.3, 0.3])
    _, query, agent = server.requests[0]
    assert re.fullmatch(r"afcs/[\d.]+ \(operator@example.org\) httpx2/[\d.]+", agent)
    assert query["maxlag"] == "5"


def test_a_slow_reply_earns_a_pause(connect, pauses, monkeypatch):
    monkeypatch.setattr(client, "SLOW_REPLY", -1)
    connect(), connect()
    assert pauses == [0, 5]


@pytest.mark.parametrize(
    ("reply", "pause"),
    [
        ((429, "Too many requests", {"Retry-After": "60"}), 60),
        ((503, "", {"Retry-After": "Fri, 01 Jan 2100 00:00:00 GMT"}), 3600),
        ((503, "", {"Retry-After": "soon"}), 5),
        ((200, {"error": {"code": "maxlag"}}, {"Retry-After": "7"}), 7),
        ((200, {"error": {"code": "internal_api_error_DBQueryError"}}, {}), 5),
        ((200, "{", {"Content-Length": "100"}), 5),
    ],
)
def test_a_busy_wiki_is_asked_again_when_it_says(server, connect, pauses, reply, pause):
    server.tamper = lambda *_: len(server.requests) == 1 and reply
    assert connect().site.name == "enwiki"
    assert pauses == [0, pause]


def test_pauses_double_until_the_client_gives_up(server, connect, pauses):
    server.tamper = lambda *_: (502, "Bad gateway", {})
    with pytest.raises(WikiError, match=r"failed 5 times \(HTTP 502 Bad gateway\)"):
        connect()
    assert pauses == [0, 5, 10, 20, 40]


@pytest.mark.parametrize("contact", [None, "me", "me@example.org\r\nX: 1", "zoë@example.org"])
def test_a_usable_contact_is_required(contact):
    with pytest.raises(UsageError, match="AFCS_CONTACT"):
        Client(Settings(contact=contact))


def test_the_address_can_be_the_script_its_folder_or_the_host():
    forms = ("/w/api.php", "/w/", "/", "")
    assert {given_api(f"http://a.invalid:81{form}") for form in forms} == {
        "http://a.invalid:81/w/api.php"
    }
    assert given_api("https://a.invalid/api.php") == "https://a.invalid/api.php"


@pytest.mark.parametrize(
    "url", ["a.invalid", "http://[a.invalid", "http://a.invalid:70000", "http://me:key@a.invalid"]
)
def test_a_malformed_address_is_refused_and_not_repeated(url):
    with pytest.raises(UsageError, match="AFCS_WIKI_URL") as raised:
        given_api(url)
    assert "invalid" not in str(raised.value)


def test_only_a_wikimedia_page_gives_an_address_by_itself():
    page = "https://de.wikipedia.org/wiki/Orle"
    assert (
        wikimedia_api("dewiki", page) == wikipedia_api("de") == "https://de.wikipedia.org/w/api.php"
    )
    assert wikimedia_api("local", page) is None
    assert wikimedia_api("mywiki", "https://a.invalid/wiki/Orle") is None
    assert wikimedia_api("a.invalid", "https://a.invalid/wiki/Orle") is None
    with pytest.raises(UsageError, match="names no Wikipedia"):
        wikipedia_api("a.invalid/")
