"""A rejection holds while the document gives that value for that claim, however it is worded."""

import pytest

from afcs_store.workers import work
from tests.stores import ARTICLE, assert_settled, contents, execute

STATING = "SELECT id FROM samples WHERE text LIKE '%310%'"
STATUS = "SELECT DISTINCT status FROM facts WHERE statement LIKE '%310%'"
STAFF = "The Varn Institute employs 310 people."


@pytest.fixture(autouse=True)
def article(put):
    put(ARTICLE)


def test_a_rejected_fact_leaves_the_samples_and_its_neighbours_stay_covered(store, select):
    assert store.reject("facts", where="statement LIKE '%310%'") > 0
    assert (select(STATUS), select(STATING)) == (["rejected"], [])
    work(store)
    assert select(STATING) == []
    assert select("SELECT sum(facts - covered) FROM coverage") == [0]


def test_a_rejection_survives_edits_reverts_redo_and_prune(store, put, select):
    store.reject("facts", where="statement LIKE '%310%'")
    steps = (
        lambda: put(ARTICLE.replace("## Career", "## Work")),
        lambda: put(ARTICLE.replace("310", "475")) and store.prune() and put(ARTICLE),
        lambda: store.remove("1") and store.remove("1", undo=True),
        lambda: store.redo("extract"),
        lambda: store.redo("verify"),
    )
    for step in steps:
        step()
        work(store)
        assert (select(STATUS), select(STATING)) == (["rejected"], [])
    assert store.reject("facts", where="status = 'rejected'", undo=True) > 0
    work(store)
    assert select(STATUS) == ["supported"]
    assert select(STATING)
    assert_settled(store)


@pytest.mark.parametrize("stage", ["extract", "generate"])
def test_the_text_of_a_rejected_sample_never_returns(store, select, stage):
    [(id, text), *_] = select("SELECT id, text FROM samples WHERE format <> 'qa'")
    assert store.reject("samples", [id]) == 1
    work(store)
    store.redo(stage)
    work(store)
    assert text not in select("SELECT text FROM samples")
    assert select("SELECT text FROM rejected_samples") == [text]


def test_undoing_a_rejection_brings_the_samples_back(store, select):
    before = contents(store)
    count = store.reject("samples", where="text LIKE '%310%'")
    assert store.reject("samples", where="text LIKE '%310%'", undo=True) == count > 0
    assert work(store).calls == 0
    assert contents(store) == before


@pytest.mark.parametrize(
    "edited",
    [
        "The Varn Institute employs 310 people today.",
        "The old Varn Institute now has 310 people.",
        "The Varn Institute is large. The Varn Institute employs 310 people in Oslo.",
    ],
)
def test_a_rejection_follows_its_sentence_through_an_edit(store, put, select, edited):
    store.reject("facts", where="statement LIKE '%310%'")
    of_value = "SELECT DISTINCT status FROM facts WHERE value = '310'"
    for text in (edited, STAFF, edited):
        put(ARTICLE.replace(STAFF, text))
        assert select(of_value) == ["rejected"]
    store.reject("facts", where="status = 'rejected'", undo=True)
    for text in (edited, STAFF):
        put(ARTICLE.replace(STAFF, text))
        assert select(of_value) == ["supported"]


def test_a_rejection_reaches_a_wording_that_returns_by_a_revert(store, put, select):
    put(ARTICLE.replace("310 people", "310 people today"))
    store.reject("facts", where="value = '310'")
    put(ARTICLE, drain=False)
    assert select("SELECT status FROM facts WHERE value = '310'") == ["rejected"]


def test_a_corrected_value_and_the_same_value_elsewhere_are_not_held(store, put, select):
    store.reject("facts", where="statement LIKE '%310%'")
    put(ARTICLE.replace("310 people", "475 people").replace("45 lakes", "310 lakes"))
    assert select("SELECT statement FROM facts WHERE status = 'rejected'") == []


def test_a_rejected_cell_stays_rejected_when_its_row_or_header_changes(store, put, select):
    article = ARTICLE.replace("Edith", "Nora")
    put(article)
    store.reject("facts", where="id = (SELECT min(id) FROM facts WHERE value = 'Nora')")
    of_rows = "SELECT status FROM facts WHERE value = 'Nora' ORDER BY char_start"
    for old, new in (("2001", "2002"), ("| Film |", "| Title |"), ("Red Shore", "Red Shores")):
        article = article.replace(old, new)
        put(article)
        assert select(of_rows) == ["rejected", "supported"]


def test_a_rejection_holds_when_a_redo_words_the_fact_otherwise(store, select):
    store.reject("facts", where="value = '310'")
    reworded = "subject = 'It', predicate = 'has staff', statement = 'It has 310 staff.', gist = 1"
    execute(store, f"UPDATE afcs.facts SET {reworded} WHERE rejected")
    store.redo("extract")
    work(store)
    assert select("SELECT subject, status FROM facts WHERE value = '310'") == [("It", "rejected")]
    assert_settled(store)


def test_a_redo_does_not_take_a_neighbour_with_the_same_value_for_the_rejected_cell(
    store, put, select
):
    put("| Club | Won | Lost |\n| --- | --- | --- |\n| Ormby | 3 | 3 |")
    store.redo("extract")
    work(store)
    store.reject("facts", where="column_index = 1")
    for _ in range(2):
        store.redo("extract")
        work(store)
        cells = select("SELECT column_index, status FROM facts WHERE value = '3' ORDER BY 1")
        assert cells == [(1, "rejected"), (2, "supported")]


def test_a_rejected_text_leaves_every_document_and_returns_to_each(store, put, select):
    put(ARTICLE, id="2")
    [(id, text), *_] = select("SELECT id, text FROM samples ORDER BY id")
    holders = "SELECT count(DISTINCT document_id) FROM samples WHERE text = :text"
    assert select(holders, text=text) == [2]
    assert store.reject("samples", [id]) == 1
    assert select(holders, text=text) == [0]
    put(ARTICLE, id="3")
    assert select(holders, text=text) == [0]
    assert_settled(store)
    store.reject("samples", [id], undo=True)
    assert select(holders, text=text) == [3]
