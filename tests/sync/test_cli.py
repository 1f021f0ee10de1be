"""`afcs sync`, and `wiki:` sources under the commands that read."""

import json
from importlib import import_module

import pytest

from tests.export.releases import texts as exported

OLD, NEW = "The Orle is 48 km long.", "The Orle is 52 km long."


def test_sync_says_what_it_did_and_what_waits(wiki, afcs, orle):
    wiki.edit("Orle", NEW)
    assert "1 left for the next sync" in afcs("sync").stdout
    report = json.loads(afcs("sync", "--settle", 0, "--json").stdout)
    assert (report["changed"], report["waiting"]) == (1, 0)


def test_sync_fails_when_a_page_did(wiki, server, afcs, orle):
    wiki.edit("Orle", NEW)
    server.tamper = lambda _, query: "revids" in query and (200, {"query": {"badrevids": {}}}, {})
    assert "withheld revision" in afcs("sync", "--settle", 0, status=1).stderr


def test_follow_outlasts_an_outage(wiki, server, afcs, orle, texts, monkeypatch):
    def rounds():
        wiki.edit("Orle", NEW)
        server.tamper = lambda *_: (503, "Down", {})
        yield
        server.tamper = None
        yield
        raise KeyboardInterrupt

    def sleep(seconds):
        wiki.wait(seconds=seconds)
        next(script)

    script = rounds()
    monkeypatch.setattr(import_module("afcs_store.sync"), "sleep", sleep)
    result = afcs("sync", "--follow", "--interval", 700, status=1)
    assert (result.stdout.count("Documents: 1 changed"), texts()) == (1, {"Orle": NEW})


def test_sync_names_the_sources_when_none_is_the_wikis(wiki, afcs, texts):
    wiki.edit("Orle", OLD)
    afcs("ingest", "wiki:en:Orle", "--source", "rivers")
    assert "Its sources are: rivers." in afcs("sync", status=2).stderr
    wiki.edit("Orle", NEW)
    afcs("sync", "--source", "rivers", "--settle", 0)
    assert texts() == {"Orle": NEW}


def test_ingest_fetches_a_page_through_a_redirect(wiki, afcs, select):
    revision = wiki.edit("AC/DC: Live?", OLD)
    wiki.edit("The band", "#REDIRECT [[AC/DC: Live?]]")
    assert "1 new" in afcs("ingest", "wiki:en:the_band").stdout
    assert "1 unchanged" in afcs("ingest", "wiki:en:AC/DC: Live?").stdout
    assert select("SELECT source, source_id, title, revision_id FROM documents") == [
        ("enwiki", "1", "AC/DC: Live?", revision.id)
    ]


def test_ingest_keeps_a_page_from_a_dump_in_wikitext(wiki, server, afcs, orle, texts):
    wiki.edit("Orle", NEW)
    afcs("ingest", "wiki:en:Orle")
    assert texts() == {"Orle": NEW}
    assert {path for path, *_ in server.requests} == {"/w/api.php"}


@pytest.mark.parametrize(
    ("source", "message"),
    [("wiki:en:Nowhere", "has no such page"), ("wiki:de:Orle", "is the wiki for 'en'")],
)
def test_a_page_that_cannot_be_had_fails_after_the_rest(wiki, afcs, texts, source, message):
    wiki.edit("Orle", OLD)
    assert message in afcs("ingest", source, "wiki:en:Orle", status=1).stderr
    assert texts() == {"Orle": OLD}


@pytest.mark.parametrize("words", [("wiki:Orle",), ("wiki:en:",), ("wiki:en:Orle", "--mirror")])
def test_a_wrong_call_sends_no_request(server, afcs, words):
    afcs("ingest", *words, status=2)
    assert server.requests == []


def test_parse_and_run_take_a_page_too(wiki, afcs, tmp_path):
    wiki.edit("Orle", "The '''Orle''' is 48 [[Kilometre|km]] long.")
    assert OLD in json.loads(afcs("parse", "wiki:en:Orle").stdout)["text"]
    afcs("run", "wiki:en:Orle", "--out", tmp_path / "release")
    assert any("48" in text for text in exported(tmp_path / "release"))
