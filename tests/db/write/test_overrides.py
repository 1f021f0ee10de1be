import pytest

from afcs_store import UsageError
from afcs_store.workers import work
from tests.stores import ARTICLE, assert_settled, biography, contents, dump, wait_until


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
    store.remove("Ada Brook", undo=True)
    work(store)
    assert old.isdisjoint(select("SELECT id FROM samples"))


@pytest.mark.parametrize("stage", ["extract", "verify", "generate"])
def test_the_cost_of_a_redo_is_told_beforehand(store, put, stage):
    put(biography(1), title="Other", id="2")
    before = dump(store)
    whole, part = store.redo_cost(stage), store.redo_cost(stage, "title = 'Other'")
    assert dump(store) == before
    assert (whole.documents, whole.samples) == (2, len(contents(store)[1]))
    assert (part.documents, 0 < part.prompt_tokens < whole.prompt_tokens) == (1, True)
    store.redo(stage)
    assert whole.calls == pytest.approx(work(store).calls, rel=0.1)


def test_redo_of_the_whole_store_asks_first(store, afcs):
    before = dump(store)
    assert "Would cost about" in afcs("redo", "--stage", "extract", "--dry-run").stdout
    for answer in ("n\n", ""):
        assert "Would discard" in afcs("redo", "--stage", "extract", input=answer, status=1).stderr
    assert dump(store) == before
    assert "Queued 1 document" in afcs("redo", "--stage", "extract", input="y\n").stdout


def test_an_unknown_id_or_title_changes_nothing(store):
    before = contents(store)
    with pytest.raises(UsageError, match="id 99999"):
        store.reject("facts", [1, 99999])
    with pytest.raises(UsageError, match="'Ada Brok'"):
        store.remove("Ada Brook", "Ada Brok")
    assert contents(store) == before
