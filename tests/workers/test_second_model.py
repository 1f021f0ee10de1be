"""A recipe that writes from another's facts can have a model of its own."""

from pathlib import Path

import pytest

from afcs_store import Store
from afcs_store.errors import AfcsError
from afcs_store.workers import work
from tests import standin
from tests.stores import biography, wait_until, write_records


@pytest.fixture
def second(store, model, tmp_path, monkeypatch):
    """The store as a worker with another model sees it. Both recipes have work queued."""
    Path("afcs.toml").write_text('[recipes.second]\nfacts_from = "afcs"\n')
    with Store() as declared:
        declared.ingest(
            write_records(tmp_path / "a.jsonl", {"1": biography(1)}), recipes=["second"]
        )
    monkeypatch.setattr(standin.application, "__defaults__", ("other",))
    other = type(model)()
    with Store(server_url=other.url, model="other") as opened:
        yield opened
    other.close()


MODELS = "SELECT DISTINCT recipe, model FROM usage ORDER BY 1"


@pytest.mark.parametrize("repin", [False, True])
def test_it_writes_while_the_first_recipe_has_work_left(store, second, select, repin):
    work(store, recipes=["afcs"], stages=["extract", "verify"])
    assert work(second, recipes=["second"], repin=repin).samples > 0
    work(store, recipes=["afcs"])
    assert select(MODELS) == [("afcs", "standin"), ("second", "other")]


def test_it_says_when_nobody_is_making_its_facts(store, second):
    work(store, recipes=["afcs"], stages=["extract"])
    with pytest.raises(AfcsError, match="afcs work --drain --recipe afcs"):
        work(second, recipes=["second"])


def test_it_waits_for_a_worker_that_is_making_them(store, second, model, background, select):
    model.hold = lambda prompt: True
    first = background(work, store, recipes=["afcs"])
    wait_until(lambda: model.held)
    writing = background(work, second, recipes=["second"])
    wait_until(lambda: "other" in select("SELECT model FROM workers") or writing.done())
    model.hold = None
    assert first.result().facts > 0 and writing.result().samples > 0
    assert select(MODELS) == [("afcs", "standin"), ("second", "other")]
