import pytest

from afcs_store.db.write.prune import Pruned
from afcs_store.workers import work
from tests.stores import ARTICLE, assert_settled, biography, contents, dump

EDITED = ARTICLE.replace("310", "475").replace("Nora", "Vera")
OLD_ROWS = """
    SELECT 'sample' FROM afcs.samples WHERE text LIKE '%310%'
    UNION SELECT 'fact' FROM afcs.facts WHERE statement LIKE '%310%'
    UNION SELECT 'segment' FROM afcs.segments WHERE text LIKE '%310%'
    ORDER BY 1
"""


def test_it_deletes_what_has_retired_and_nothing_that_is_current(store, put, select):
    put(ARTICLE)
    put(EDITED)
    before, rows = contents(store), dump(store)
    announced = store.prune(dry_run=True)
    assert dump(store) == rows
    assert store.prune() == announced
    assert announced.segments == 2
    assert select(OLD_ROWS) == []
    assert contents(store) == before
    assert_settled(store)
    assert store.prune() == Pruned()


def test_it_leaves_no_edit_half_told(store, put, select):
    put(ARTICLE)
    put(EDITED)
    store.prune()
    assert select("SELECT change FROM changes") == []


@pytest.mark.parametrize("is_released", [False, True])
def test_a_revert_still_ends_right(store, put, select, tmp_path, is_released):
    put(ARTICLE)
    facts, _ = contents(store)
    if is_released:
        store.export(tmp_path / "release", where="format = 'qa'")
    put("Rome lies in Italy.")
    store.prune()
    put(ARTICLE)
    assert contents(store)[0] == facts
    assert select("SELECT sum(facts - covered) FROM coverage") == [0]
    assert_settled(store)


def test_it_spares_what_a_release_holds(store, put, select, tmp_path):
    put(ARTICLE)
    store.export(tmp_path / "release")
    store.remove("1")
    store.prune()
    assert select(OLD_ROWS) == ["fact", "sample", "segment"]
    lost = "SELECT sample_id FROM release_samples EXCEPT SELECT id FROM afcs.samples"
    assert select(lost) == []


def test_it_keeps_the_samples_that_count_as_tries(store, put):
    put(ARTICLE)
    store.reject("samples", where="true")
    work(store)
    store.prune()
    assert_settled(store)


def test_status_counts_no_failure_that_was_pruned(store, put, model, select):
    model.tamper = lambda body, reply: ""
    put(biography(1), recipes=["chunk"])
    assert store.status().failures
    model.tamper = None
    put(biography(1), title="Ada Quill")
    store.prune()
    assert store.status().failures == select("TABLE failures") == []


def test_it_leaves_a_document_with_queued_work_for_later(store, put, select):
    put(ARTICLE)
    samples = select("SELECT id FROM samples ORDER BY id")
    store.redo("verify")
    assert store.prune() == Pruned()
    work(store)
    assert select("SELECT id FROM samples ORDER BY id") == samples


def test_the_command_says_how_many_and_asks(afcs, put, select):
    put(ARTICLE)
    assert "nothing to prune" in afcs("db", "prune").stdout
    put(EDITED)
    assert "Retired: 2 segments" in afcs("db", "prune", input="n\n", status=1).stderr
    assert select(OLD_ROWS)
    assert "Deleted 2 segments" in afcs("db", "prune", input="y\n").stdout
