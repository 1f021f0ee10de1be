import pytest

from afcs_store.workers import work
from tests.stores import ARTICLE, assert_settled, biography, dump

SAMPLES = "SELECT id FROM samples WHERE title = :title"


@pytest.fixture(autouse=True)
def articles(put):
    put(ARTICLE)
    put(biography(1), title="Other", id="2")


def test_it_adds_samples_to_the_chosen_documents_and_keeps_all_that_exist(store, select, put):
    before = {title: set(select(SAMPLES, title=title)) for title in ("Ada Brook", "Other")}
    cost = store.topup_cost(3, "title = 'Ada Brook'")
    assert store.topup(3, "title = 'Ada Brook'") == cost.documents == 1
    worked = work(store)
    assert worked.facts == 0
    assert cost.calls == pytest.approx(worked.calls, rel=0.5)
    assert set(select(SAMPLES, title="Ada Brook")) > before["Ada Brook"]
    assert set(select(SAMPLES, title="Other")) == before["Other"]
    assert_settled(store)
    assert store.topup(2, "title = 'Ada Brook'") == store.topup(1) == work(store).calls == 0


def test_it_holds_for_the_facts_of_a_later_edit(store, select, put):
    stating = "SELECT count(*) FROM samples WHERE text LIKE :text"
    [once] = select(stating, text="%310%")
    store.topup(3)
    put(ARTICLE.replace("310", "475"))
    assert select(stating, text="%475%")[0] > once


def test_the_command_shows_the_cost_and_asks(store, afcs):
    before = dump(store)
    assert "Would cost about" in afcs("topup", "--realizations", 2, "--dry-run").stdout
    assert "Would cost about" in afcs("topup", "--realizations", 2, input="n\n", status=1).stderr
    assert "from 1 to 20" in afcs("topup", "--realizations", 0, "--yes", status=2).stderr
    assert dump(store) == before
    assert "Queued 2 documents" in afcs("topup", "--realizations", 2, "--yes").stdout
    assert "No document" in afcs("topup", "--realizations", 2).stdout
