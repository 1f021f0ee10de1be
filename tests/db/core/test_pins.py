from importlib.resources import files

import pytest

from afcs_store import AfcsError, Store
from afcs_store.workers import work
from tests.stores import biography, execute, wait_until


@pytest.fixture
def queued(put, model):
    """One document is done, which has set the pin, and another waits."""
    put(biography(1))
    put(biography(2), id="2", drain=False)
    model.requests.clear()


def own_prompts(tmp_path, name, addition):
    text = (files("afcs_store.prompts") / f"afcs/{name}.jinja").read_text()
    (tmp_path / f"{name}.jinja").write_text(text + addition)
    return tmp_path


@pytest.mark.parametrize(
    ("settings", "difference"),
    [
        ({"model": "small"}, "model is small, not standin"),
        ({"verifier": "nli"}, "verifier is \\S+/\\S+, not standin"),
        ({"recipes": {"afcs": {"threshold": 0.9}}}, "threshold is 0.9, not 0.7"),
    ],
)
def test_a_worker_that_differs_from_the_pin_does_nothing(
    queued, model, select, settings, difference
):
    with Store(**settings) as other, pytest.raises(AfcsError, match=f"{difference}.*--repin"):
        work(other)
    assert model.requests == []
    assert select("SELECT state, attempts FROM tasks") == [("pending", 0)]


def test_repin_takes_new_prompts_for_new_work_only(queued, afcs, select, tmp_path):
    prompts = own_prompts(tmp_path, "wordings", "\n")
    before = select("SELECT id FROM samples")
    assert "prompt wordings is" in afcs("work", "--drain", "--prompts", prompts, status=1).stderr
    afcs("work", "--drain", "--prompts", prompts, "--repin")
    assert select("SELECT id FROM samples WHERE document_id = 1") == before
    pins = select("SELECT DISTINCT document_id, pin_id FROM afcs.samples ORDER BY 1")
    assert pins == [(1, 1), (2, 2)]


def test_a_running_worker_stops_when_the_pin_is_changed(store, put, model, background, select):
    model.hold = lambda prompt: True
    put(biography(1), drain=False)
    worker = background(work, store)
    wait_until(lambda: model.held)
    execute(store, "UPDATE afcs.pins SET model = 'larger'")
    model.hold = None
    with pytest.raises(AfcsError, match="model is standin, not larger"):
        worker.result()
    assert select("SELECT state, attempts FROM tasks") == [("pending", 0)]


def test_a_wrong_model_name_leaves_no_pin_and_costs_no_attempt(put, afcs, select):
    put(biography(1), drain=False)
    assert "standin" in afcs("work", "--drain", "--model", "standn", status=1).stderr
    assert select("SELECT attempts FROM tasks") == [0]
    assert select("SELECT model FROM pins") == []
    afcs("work", "--drain")
    assert select("SELECT recipe, model FROM pins") == [("afcs", "standin")]


def test_a_prompt_that_cannot_be_filled_in_leaves_no_pin(put, afcs, select, tmp_path):
    put(biography(1), drain=False)
    prompts = own_prompts(tmp_path, "extract", "{{ nonsense }}")
    assert "nonsense" in afcs("work", "--drain", "--prompts", prompts, status=2).stderr
    assert select("SELECT attempts FROM tasks") == [0]
    afcs("work", "--drain")


def test_a_pin_holds_only_its_own_recipes_settings(put, select):
    put(biography(1), recipes=["afcs", "entigraph"])
    pinned = dict(select("SELECT recipe, options FROM pins"))
    assert "pairs" in pinned["entigraph"].keys() - pinned["afcs"].keys()
    assert "threshold" in pinned["afcs"].keys() - pinned["entigraph"].keys()


def test_a_setting_that_a_release_adds_or_removes_stops_nothing(queued, store, put, select):
    execute(store, """UPDATE afcs.pins SET options = options - 'tries' || '{"gone": 1}'""")
    put(biography(3), id="3")
    assert select("SELECT count(DISTINCT document_id) FROM samples") == [3]
