"""What a user removed or rolled back stays out until that is undone."""

import pytest

from afcs_store import AfcsError, UsageError
from afcs_store.db.write import versions
from afcs_store.workers import work
from tests.ingest.pages import redirect, revision
from tests.stores import ARTICLE, assert_settled, contents, dump

VANDALISED = ARTICLE.replace("310 people", "666 goats")
PAGE = "SELECT revision_id, text LIKE '%goats%' FROM documents"


@pytest.fixture
def sound(store):
    store.ingest_records([revision(1, 1, ARTICLE)])
    work(store)
    return contents(store)


def test_a_removal_outlasts_any_later_dump_until_it_is_undone(store, sound, afcs, select):
    [document] = select("TABLE documents")
    afcs("remove", "Page 1")
    for later in (revision(1, 1, ARTICLE), redirect(1, 2), revision(1, 3, VANDALISED)):
        assert store.ingest_records([later], mirror=True).kept_out == 1
        assert contents(store) == ([], [])
    assert select("SELECT title, removed_by FROM removed_documents") == [("Page 1", "user")]
    assert "Restored 1" in afcs("remove", "--undo", "--where", "language = 'en'").stdout
    assert (contents(store), select("TABLE documents")) == (sound, [document])
    assert work(store).calls == 0
    assert store.ingest_records([revision(1, 3, VANDALISED)]).changed == 1
    with pytest.raises(UsageError, match="No removed documents"):
        store.remove("Page 1", undo=True)


def test_a_removal_outlasts_pruning_and_the_text_then_returns_by_ingest(store, sound, select):
    store.remove("Page 1")
    assert store.prune().versions == 1
    assert store.ingest_records([revision(1, 1, ARTICLE)]).kept_out == 1
    store.remove("Page 1", undo=True)
    assert store.ingest_records([revision(1, 1, ARTICLE)]).new == 1


@pytest.mark.parametrize(
    "harm",
    [revision(1, 2, VANDALISED), revision(1, 2, ARTICLE, title="Goat"), redirect(1, 2)],
    ids=["edit", "move", "redirect"],
)
def test_a_rollback_costs_nothing_and_holds_against_the_same_revision(
    store, sound, afcs, select, harm
):
    store.ingest_records([harm])
    assert "Rolled back 1" in afcs("rollback", "1").stdout
    assert (contents(store), select(PAGE)) == (sound, [(1, False)])
    assert store.ingest_records([harm]).kept_out == 1
    assert (work(store).calls, contents(store)) == (0, sound)
    assert_settled(store)
    assert store.ingest_records([revision(1, 3, ARTICLE + "\nIt is new.")]).changed == 1


def test_a_rollback_holds_against_the_same_text_until_it_is_undone(store, sound, select):
    store.ingest_records([revision(1, 2, VANDALISED)])
    work(store)
    store.rollback("Page 1")
    assert (work(store).calls, contents(store)) == (0, sound)
    assert store.ingest_records([revision(1, 3, VANDALISED + "<!-- -->")]).kept_out == 1
    assert store.rollback("Page 1", undo=True) == 1
    store.ingest_records([revision(1, 3, VANDALISED)])
    assert select(PAGE) == [(3, True)]


def test_rollbacks_go_further_back_as_far_as_texts_are_kept(store, put, select):
    for number in range(versions.KEPT + 2):
        put(f"It has {number} legs.", drain=False)
    for number in range(versions.KEPT, 0, -1):
        store.rollback(where="true")
        assert select("SELECT text FROM units") == [f"It has {number} legs."]
    before = dump(store)
    with pytest.raises(AfcsError, match="no earlier text"):
        store.rollback("Ada Brook")
    assert dump(store) == before
