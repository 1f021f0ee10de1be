"""No change is missed: not on the first sync, after a gap, after an error or after a kill."""

import os
import signal
import subprocess
import sys
from datetime import timedelta
from itertools import count

import pytest

from afcs_store import AfcsError
from afcs_store.sources.revisions import history
from afcs_store.sync import feed
from tests.standin_wiki import read_history

OLD, NEW = "The Orle is 48 km long.", "The Orle is 52 km long."


def batches(server):
    return [len(q["pageids"].split("|")) for _, q, _ in server.requests if "pageids" in q]


def test_the_first_sync_compares_revision_ids_in_batches(wiki, store, server, dump, texts):
    titles = [f"River {number}" for number in range(60)]
    for title in titles:
        wiki.edit(title, OLD)
    dump(*titles[:40]), dump(*titles[40:])
    wiki.edit("River 7", NEW), wiki.delete("River 55")
    wiki.wait(days=400)
    report = store.sync()
    assert (report.pages_checked, report.changed, report.removed) == (60, 1, 1)
    assert (texts()["River 7"], batches(server)) == (NEW, [50, 10])
    wiki.wait(minutes=5)
    assert store.sync().pages_checked == 0


@pytest.mark.parametrize(("kept", "away"), [(30, 45), (2, 5)])
def test_a_gap_longer_than_the_feed_is_closed_by_comparing(wiki, orle, settled, kept, away):
    wiki.kept = timedelta(days=kept)
    wiki.edit("Orle", NEW)
    wiki.wait(days=away)
    wiki.edit("Brenn", OLD)
    assert settled() == {"Orle": NEW}


def test_a_pause_that_the_feed_covers_compares_nothing(wiki, store, orle, monkeypatch):
    monkeypatch.setattr(feed, "RECHECK", timedelta(days=10**5))
    wiki.wait(days=20)
    assert store.sync().pages_checked == 0


def test_a_page_from_an_old_dump_is_compared_when_it_arrives(wiki, store, orle, dump, settled):
    wiki.edit("Brenn", OLD)
    stale = wiki.pages["Brenn"].revisions[:]
    wiki.edit("Brenn", NEW)
    settled()
    current, wiki.pages["Brenn"].revisions = wiki.pages["Brenn"].revisions, stale
    dump("Brenn")
    wiki.pages["Brenn"].revisions = current
    assert settled()["Brenn"] == NEW


def test_comparing_finds_a_page_that_went_with_no_word_in_the_feed(wiki, orle, settled):
    del wiki.pages["Orle"]
    wiki.feed.append({"type": "log", "actionhidden": True, "timestamp": "2027-01-01T00:35:00Z"})
    assert settled() == {"Orle": OLD}
    assert settled(compare=True) == {}


def test_a_row_that_arrives_late_is_still_read(wiki, store, orle, settled):
    store.sync()
    wiki.wait(seconds=-40)
    wiki.edit("Orle", NEW)
    assert settled() == {"Orle": NEW}


def test_other_articles_are_added_only_on_request(wiki, server, orle, settled):
    server.api.rows_per_reply = 2
    since = wiki.now
    for title in ("Talk:Orle", "Draft:Lisk", "Draft:Tave", "Brenn"):
        wiki.edit(title, NEW)
    wiki.edit("Orl", "#REDIRECT [[Orle]]")
    wiki.move("Draft:Tave", "Tave")
    assert settled() == {"Orle": OLD}
    assert settled(all_pages=True, since=since) == {"Orle": OLD, "Brenn": NEW, "Tave": NEW}


def test_the_first_sync_of_all_pages_finds_those_made_since_the_dump(wiki, dump, settled):
    wiki.edit("Orle", OLD)
    dump("Orle")
    wiki.wait(days=3)
    wiki.edit("Brenn", NEW)
    wiki.wait(days=3)
    assert settled(all_pages=True) == {"Orle": OLD, "Brenn": NEW}


@pytest.mark.parametrize(
    "reply",
    [
        {"error": {"code": "maxlag", "info": "Waiting for a replica."}},
        {"error": {"code": "readapidenied", "info": "You need read permission."}},
        {"batchcomplete": True},
        {"query": {}},
        "<html>Down for maintenance</html>",
    ],
)
def test_an_error_is_never_read_as_no_change_or_as_a_deletion(
    wiki, store, server, orle, texts, settled, reply
):
    wiki.edit("Orle", NEW)
    for parameter in ("list", "pageids"):
        wiki.wait(minutes=11)
        server.tamper = lambda _, query, name=parameter: name in query and (200, reply, {})
        with pytest.raises(AfcsError, match=server.url):
            store.sync()
        assert texts() == {"Orle": OLD}
    server.tamper = None
    assert settled() == {"Orle": NEW}


def test_a_sync_that_is_cut_off_at_any_request_loses_nothing(wiki, store, server, orle, settled):
    server.api.rows_per_reply = 1
    for cut in count():
        wiki.edit(f"River {cut}", NEW), wiki.edit("Orle", f"The Orle has {cut} dams.")
        wiki.wait(minutes=11)
        server.requests.clear()
        server.tamper = lambda *_, cut=cut: len(server.requests) > cut and (400, "Cut", {})
        try:
            store.sync(all_pages=True)
            break
        except AfcsError:
            server.tamper = None
        texts = settled(all_pages=True)
        assert (texts["Orle"], texts[f"River {cut}"]) == (f"The Orle has {cut} dams.", NEW)
    assert cut == 6


def test_a_process_that_is_killed_after_moving_the_cursor_loses_nothing(
    wiki, server, orle, settled
):
    wiki.edit("Orle", NEW)
    wiki.wait(minutes=11)
    command = [sys.executable, "-c", "from afcs_store import Store; Store().sync()"]
    with subprocess.Popen(command, env=os.environ | {"AFCS_WIKI_RATE": "60000"}) as process:
        server.tamper = lambda _, query: process.kill() if "revids" in query else None
        assert process.wait() == -signal.SIGKILL
    server.tamper = None
    assert settled() == {"Orle": NEW}


def test_a_change_that_another_sync_notes_meanwhile_is_not_cleared(
    wiki, store, server, orle, settled
):
    def edit_during_the_fetch(_, query):
        if "revids" in query:
            server.tamper = None
            wiki.edit("Orle", "The Orle is dry.")
            wiki.wait(minutes=5)
            store.sync(settle=3600)

    wiki.edit("Orle", NEW)
    wiki.wait(minutes=11)
    server.tamper = edit_during_the_fetch
    store.sync()
    assert settled() == {"Orle": "The Orle is dry."}


@pytest.mark.parametrize(
    ("name", "step", "last"),
    [
        ("A_Story_of_Water.xml", 4, None),
        ("2008_Kosovo_declaration_of_independence.xml.bz2", 9, 120),
    ],
)
def test_a_real_history_is_followed_to_its_end(
    wiki, store, dump, settled, select, shared, name, step, last
):
    path = shared / "wikipedia" / "mediawiki_history" / name
    page, records = read_history(path), list(history(str(path)))[:last]
    by_revision = {record.revision_id: record for record in records}
    for number, revision in enumerate(page.revisions[:last]):
        wiki.replay(page, revision)
        if not number:
            dump(page.title)
        elif number % step == 0:
            assert store.sync().faults == []
    settled()
    [(revision_id, text)] = select("SELECT revision_id, text FROM documents")
    assert revision_id == records[-1].revision_id
    assert text == by_revision[revision_id].parse().document.text
