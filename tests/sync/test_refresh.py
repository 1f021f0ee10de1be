"""Whatever happens to a page on the wiki, the store ends with what the wiki has."""

import pytest

from afcs_store import AfcsError
from afcs_store.workers import work

OLD, NEW = "The Orle is 48 km long.", "The Orle is 52 km long."
VANDALISM = "The Orle is 9000 km long."


def fetches(server):
    """The markup of each request for text."""
    asked = [(path, query) for path, query, _ in server.requests]
    return ["wikitext" if q else "html" for path, q in asked if "revids" in q or "rest" in path]


def test_an_edit_replaces_the_samples_that_held_the_old_value(wiki, store, orle, settled, select):
    work(store)
    assert any("48" in text for text in select("SELECT text FROM samples"))
    revision = wiki.edit("Orle", NEW)
    assert settled() == {"Orle": NEW}
    work(store)
    samples = " ".join(select("SELECT text FROM samples"))
    assert "52" in samples and "48" not in samples
    assert select("SELECT revision_id, revised_at, url FROM documents") == [
        (revision.id, revision.time, "http://wiki.invalid/wiki/Orle")
    ]


def test_a_burst_of_edits_is_one_fetch(wiki, server, orle, settled, select):
    for length in range(49, 53):
        wiki.edit("Orle", f"The Orle is {length} km long.")
        wiki.wait(seconds=20)
    assert settled() == {"Orle": NEW}
    assert fetches(server) == ["wikitext"]


def test_vandalism_that_is_reverted_in_time_costs_nothing(wiki, store, model, orle, settled, texts):
    work(store)
    calls = len(model.requests)
    wiki.edit("Orle", VANDALISM)
    wiki.wait(minutes=9)
    assert (store.sync().waiting, texts()) == (1, {"Orle": OLD})
    wiki.edit("Orle", OLD)
    wiki.wait(minutes=2)
    assert (store.sync().waiting, texts()) == (1, {"Orle": OLD})
    assert settled() == {"Orle": OLD}
    work(store)
    assert len(model.requests) == calls


def test_with_no_settling_time_an_edit_is_taken_at_once(wiki, store, orle, texts):
    wiki.edit("Orle", NEW)
    assert store.sync().changed == 0
    assert (store.sync(settle=0).changed, texts()) == (1, {"Orle": NEW})


def test_a_page_that_is_never_quiet_is_taken_at_its_last_settled_revision(wiki, store, orle, texts):
    wiki.edit("Orle", NEW)
    wiki.wait(minutes=15)
    wiki.edit("Orle", VANDALISM)
    assert (store.sync().waiting, texts()) == (1, {"Orle": NEW})


def test_a_revision_that_stood_but_is_already_reverted_is_not_taken(wiki, store, orle, texts):
    wiki.edit("Orle", VANDALISM)
    wiki.wait(minutes=15)
    wiki.edit("Orle", OLD)
    assert (store.sync().waiting, texts()) == (1, {"Orle": OLD})


def test_a_moved_page_keeps_its_document(wiki, orle, settled, select):
    [id] = select("SELECT id FROM documents")
    wiki.move("Orle", "River Orle")
    assert settled(all_pages=True) == {"River Orle": OLD}
    assert select("SELECT id FROM documents") == [id]


def test_a_move_waits_to_settle_too(wiki, store, orle, texts):
    wiki.edit("Orle", NEW)
    wiki.wait(minutes=15)
    wiki.move("Orle", "Orle on wheels")
    assert (store.sync().waiting, texts()) == (1, {"Orle": OLD})


def test_a_page_leaves_with_a_move_out_of_article_space_and_returns_with_one_in(
    wiki, orle, settled
):
    wiki.move("Orle", "Draft:Orle", leave_redirect=False)
    assert settled() == {}
    wiki.edit("Draft:Orle", NEW)
    assert settled() == {}
    wiki.move("Draft:Orle", "The Orle")
    assert settled() == {"The Orle": NEW}


def test_a_page_that_is_moved_over_a_redirect_takes_its_place(wiki, orle, settled):
    wiki.edit("River Orle", NEW)
    wiki.edit("Orle", "#REDIRECT [[River Orle]]")
    assert settled() == {}
    wiki.move("River Orle", "Orle")
    assert settled() == {"Orle": NEW}


def test_a_redirect_can_become_an_article_again(wiki, server, orle, settled):
    wiki.edit("Orle", "#REDIRECT [[Brenn]]")
    assert (settled(), fetches(server)) == ({}, [])
    wiki.edit("Orle", NEW)
    assert (settled(), fetches(server)) == ({"Orle": NEW}, ["wikitext"])


def test_a_deletion_does_not_wait_and_a_restore_costs_nothing(wiki, store, orle, settled, select):
    work(store)
    samples = select("SELECT id FROM samples ORDER BY id")
    wiki.delete("Orle")
    assert store.sync().removed == 1
    assert select("SELECT id FROM samples") == []
    wiki.restore("Orle")
    assert settled() == {"Orle": OLD}
    assert select("SELECT id FROM samples ORDER BY id") == samples != []
    assert select("SELECT id FROM tasks") == []


def test_an_old_dump_does_not_bring_a_deleted_page_back(wiki, store, orle, settled, texts):
    wiki.delete("Orle")
    settled()
    assert (store.ingest_records(orle).older, texts()) == (1, {})


def test_a_page_that_is_restored_under_a_new_id_is_followed(wiki, orle, settled, select):
    wiki.delete("Orle")
    assert settled() == {}
    wiki.restore("Orle", new_id=True)
    assert settled() == {"Orle": OLD}
    assert select("SELECT source_id FROM documents") == ["2"]


def test_restoring_only_older_revisions_takes_the_page_back(wiki, orle, settled):
    wiki.edit("Orle", VANDALISM)
    assert settled() == {"Orle": VANDALISM}
    wiki.delete("Orle")
    wiki.restore("Orle", revisions=1)
    assert settled() == {"Orle": OLD}


def test_a_stored_revision_that_is_hidden_goes_at_once(wiki, store, orle, settled, texts):
    libel = wiki.edit("Orle", VANDALISM)
    settled()
    wiki.edit("Orle", NEW)
    wiki.hide("Orle", libel)
    assert (store.sync().skipped, texts()) == ({"hidden text": 1}, {})
    assert settled() == {"Orle": NEW}
    with pytest.raises(AfcsError, match="no earlier text"):
        store.rollback("Orle")


def test_a_page_that_vanishes_with_no_row_in_the_feed_is_gone_within_a_week(
    wiki, store, orle, texts
):
    wiki.edit("Tave", "The Tave is short.")  # so that the feed reaches back
    rows = list(wiki.feed)
    wiki.delete("Orle")
    wiki.feed[:] = rows
    checked = 0
    for _ in range(7):
        wiki.wait(days=1)
        checked += store.sync().pages_checked
    assert (texts(), checked) == ({}, 1)


def test_a_page_that_a_user_removed_stays_out(wiki, store, orle, settled):
    store.remove("Orle")
    wiki.edit("Orle", NEW)
    assert settled(all_pages=True, compare=True) == {}
    assert store.ingest("wiki:en:Orle").kept_out == 1
    store.remove("Orle", undo=True)
    assert settled() == {"Orle": NEW}


def test_an_edit_that_a_user_rolled_back_stays_out(wiki, store, orle, settled):
    wiki.edit("Orle", NEW)
    settled()
    store.rollback("Orle")
    assert settled(compare=True) == {"Orle": OLD}
    store.rollback("Orle", undo=True)
    assert settled() == {"Orle": NEW}


def test_each_page_is_fetched_in_the_markup_that_it_came_in(wiki, store, server, dump, settled):
    titles = ("Orle", "Brenn", "Tave", "Lisk")
    for title in titles:
        wiki.edit(title, OLD)
    dump(*titles[:3])
    store.ingest("wiki:en:Lisk")
    server.requests.clear()
    for title in titles:
        wiki.edit(title, NEW)
    assert settled() == dict.fromkeys(titles, NEW)
    assert fetches(server) == ["wikitext", "html"]


def test_texts_that_do_not_fit_one_reply_are_continued(wiki, server, dump, settled):
    server.api.texts_per_reply = 1
    wiki.edit("Orle", OLD), wiki.edit("Brenn", OLD)
    dump("Orle", "Brenn")
    wiki.edit("Orle", NEW), wiki.edit("Brenn", NEW)
    assert settled() == {"Orle": NEW, "Brenn": NEW}


def test_a_page_that_fails_holds_up_no_other_and_is_tried_again(
    wiki, store, server, texts, settled
):
    wiki.edit("Orle", OLD), wiki.edit("Brenn", OLD)
    store.ingest("wiki:en:Orle", "wiki:en:Brenn")
    broken, _ = wiki.edit("Orle", NEW), wiki.edit("Brenn", NEW)
    server.tamper = lambda path, _: str(broken.id) in path and (500, "No rendering", {})
    wiki.wait(minutes=11)
    report = store.sync()
    assert (report.failed, report.waiting, texts()) == (1, 1, {"Orle": OLD, "Brenn": NEW})
    assert "page 'Orle'" in str(report.faults[0]) and "HTTP 500" in str(report.faults[0])
    wiki.wait(minutes=30)
    assert store.sync().failed == 1
    server.tamper = None
    assert settled() == {"Orle": NEW, "Brenn": NEW}
