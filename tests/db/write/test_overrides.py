import pytest

from afcs_store import UsageError
from afcs_store.workers import work
from tests.stores import ARTICLE, assert_settled, biography, contents, wait_until

STATING = "SELECT id FROM samples WHERE text LIKE '%310%'"
STATUS = "SELECT DISTINCT status FROM facts WHERE statement LIKE '%310%'"


@pytest.fixture(autouse=True)
def article(put):
    put(ARTICLE)


@pytest.mark.parametrize(
    ("stage", "stages_run", "keeps_facts", "keeps_samples"),
    [
        ("extract", {"extract", "verify", "generate"}, False, False),
        ("verify", {"verify"}, True, True),
        ("generate", {"generate"}, True, False),
    ],
)
def test_redo_runs_a_stage_and_what_rests_on_it_again(
    store, put, select, stage, stages_run, keeps_facts, keeps_samples
):
    put(biography(1), title="Other", id="2")
    before, spent = contents(store), set(select("SELECT stage, calls FROM usage"))
    ids = {view: select(f"SELECT id FROM {view} ORDER BY id") for view in ("facts", "samples")}
    others = select("SELECT id FROM samples WHERE title = 'Other' ORDER BY id")
    assert store.redo(stage, "title = 'Ada Brook'") == 1
    assert select("SELECT id FROM samples ORDER BY id") == others
    work(store)
    assert {name for name, _ in set(select("SELECT stage, calls FROM usage")) - spent} == stages_run
    assert (select("SELECT id FROM facts ORDER BY id") == ids["facts"]) == keeps_facts
    assert (select("SELECT id FROM samples ORDER BY id") == ids["samples"]) == keeps_samples
    assert contents(store) == before
    assert_settled(store)


def test_redo_takes_a_task_from_its_worker(store, put, model, background, select):
    put(ARTICLE.replace("310", "475"), drain=False)
    work(store, stages=["extract", "verify"])
    model.hold = lambda prompt: "475" in prompt
    worker = background(work, store)
    wait_until(lambda: model.held)
    store.redo("extract")
    model.hold = None
    assert worker.result().failed_tasks == 0
    assert select("SELECT id FROM samples WHERE text LIKE '%475%'")
    assert_settled(store)


def test_a_removed_document_does_not_bring_back_what_redo_superseded(store, put, select):
    old = set(select("SELECT id FROM samples"))
    store.remove("Ada Brook")
    assert store.redo("generate") == 0
    put(ARTICLE)
    assert old.isdisjoint(select("SELECT id FROM samples"))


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
        lambda: store.remove("1") and put(ARTICLE),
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


def test_an_unknown_id_or_title_changes_nothing(store):
    before = contents(store)
    with pytest.raises(UsageError, match="id 99999"):
        store.reject("facts", [1, 99999])
    with pytest.raises(UsageError, match="'Ada Brok'"):
        store.remove("Ada Brook", "Ada Brok")
    assert contents(store) == before
