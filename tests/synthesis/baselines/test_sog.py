"""Paths across documents: where they lead, and what an edit to any of their documents does."""

import pytest

from afcs_store import Store
from afcs_store.db.core import reconcile
from afcs_store.db.write import removals
from afcs_store.workers import work
from tests.stores import execute, wait_until, write_records

TEXTS = {
    "survey": "The Varn Institute mapped 45 cold lakes in the hills.",
    "lakes": "Boats from the Varn Institute crossed 12 cold lakes in the hills.",
    "money": "Donors gave money to the Varn Institute for 77 years.",
    "alone": "Ships call at Skelby Island on 30 days.",
}
SOURCES = """
    SELECT d.source_id, s.style, array_agg(o.source_id) FILTER (WHERE o.id <> d.id)
    FROM samples s JOIN documents d ON d.id = s.document_id
    JOIN sample_documents sd ON sd.sample_id = s.id JOIN documents o ON o.id = sd.document_id
    GROUP BY s.id, 1, 2
"""
SAMPLES = "SELECT id, text FROM samples ORDER BY id"


@pytest.fixture(autouse=True)
def embedder(model, monkeypatch):
    monkeypatch.setenv("AFCS_EMBED_URL", model.url)


@pytest.fixture
def corpus(store, tmp_path):
    store.ingest(write_records(tmp_path / "all.jsonl", TEXTS), recipes=["sog"])


@pytest.fixture
def edit(put):
    return lambda id, text: put(text, title=f"Page {id}", id=id, drain=False)


def test_a_path_leads_to_the_nearest_paragraph_that_shares_an_entity(corpus, store, select):
    work(store)
    paths = {id: (style, others) for id, style, others in select(SOURCES)}
    assert paths["survey"] == ("sog_chain", ["lakes"])
    assert paths["lakes"] == ("sog_chain", ["survey"])
    assert paths["money"][0] == "sog_chain"
    assert paths["alone"][0] == "sog_contrast"
    assert len(paths["alone"][1]) == 1


def test_paths_wait_for_the_entities_of_every_document(corpus, store, model, background, select):
    model.hold = lambda prompt: "Boats" in prompt
    first = background(work, store, concurrency=1)
    wait_until(lambda: model.held)
    second = background(work, store)
    wait_until(lambda: len(select("SELECT id FROM workers")) == 2)
    wait_until(lambda: execute(store, "SELECT 1 FROM afcs.listings"))
    assert execute(store, "SELECT id FROM afcs.paths") == []
    model.hold = None
    first.result(), second.result()
    assert ("survey", "sog_chain", ["lakes"]) in select(SOURCES)


def test_more_paths_go_other_ways_and_more_hops_go_further(corpus, select):
    with Store(recipes={"sog": {"paths": 2, "hops": 2}}) as store:
        work(store)
    walked = [others for id, _, others in select(SOURCES) if id == "survey"]
    assert sorted(map(sorted, walked)) == [["lakes", "money"], ["money"]]


def test_an_edit_to_any_document_of_a_path_retires_its_sample_at_once(
    corpus, store, edit, model, select
):
    work(store)
    first = select(SAMPLES)
    untouched = [sample for sample in first if "12 cold" not in sample[1]]
    assert 0 < len(untouched) <= len(first) - 2
    edit("lakes", TEXTS["lakes"] + "\n\nIt rained.")
    assert select(SAMPLES) == untouched
    edit("lakes", TEXTS["lakes"].replace("12", "13"))
    work(store)
    assert len(select("SELECT id FROM samples WHERE text ~ '13 cold'")) >= 2
    assert select("SELECT id FROM samples WHERE text ~ '12 cold'") == []

    model.requests.clear()
    edit("lakes", TEXTS["lakes"])
    assert select(SAMPLES) == first
    work(store)
    assert model.requests == []

    store.remove("lakes")
    assert set(select(SAMPLES)) >= set(untouched)
    assert select("SELECT id FROM samples WHERE text ~ 'Boats'") == []
    work(store)
    assert ("survey", "sog_chain", ["money"]) in select(SOURCES)
    store.prune()
    assert execute(store, "SELECT id FROM afcs.paths WHERE texts::text ~ 'Boats'") == []


def test_a_reply_about_text_that_has_since_changed_is_never_current(
    corpus, store, edit, model, background, select
):
    model.hold = lambda prompt: "Fragment" in prompt
    worker = background(work, store)
    wait_until(lambda: len(model.held) == len(TEXTS))
    edit("lakes", TEXTS["lakes"].replace("12", "13"))
    model.hold = None
    worker.result()
    assert select("SELECT id FROM samples WHERE text ~ '12 cold'") == []
    assert len(select(SAMPLES)) == len(TEXTS)


def test_writers_of_documents_on_each_others_paths_take_turns(
    corpus, store, put, background, select
):
    work(store)
    [lakes] = select("SELECT id FROM documents WHERE source_id = 'lakes'")
    waiting = "SELECT 1 FROM pg_locks WHERE NOT granted"
    with store.database.begin() as connection:
        reconcile.lock(connection, [lakes])
        other = background(store.remove, "survey")  # it would raise a deadlock, not retry
        wait_until(lambda: other.done() or execute(store, waiting))
        assert not other.done()
        assert put("It is on no path.", id="apart", recipes=["raw"], drain=False).new == 1
        removals.remove(connection, [lakes])
    assert other.result() == 1
    assert select("SELECT id FROM samples WHERE text ~ 'cold lakes'") == []
