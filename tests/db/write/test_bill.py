import pytest

from afcs_store import Store
from afcs_store.workers import work
from tests.stores import ARTICLE, biographies, biography, dump, write_records

WORDS = ("Leeds", "Durham", "medals", "Varn")
"""One of each sentence of a biography, since the bill is for an average sentence."""


def test_the_cost_is_unknown_until_the_store_has_worked(afcs, tmp_path, store):
    path = write_records(tmp_path / "pages.jsonl", biographies(2))
    output = afcs("ingest", "--dry-run", path).stdout
    assert "2 new" in output
    assert "extract 8 segments" in output
    assert "cost is unknown" in output
    assert dump(store) == []


def test_a_dry_run_changes_nothing_and_counts_what_the_real_one_does(store, select, tmp_path):
    store.ingest(write_records(tmp_path / "old.jsonl", biographies(4)))
    work(store)
    texts = {"0": biography(0), "1": biography(1).replace("301", "777"), "new": biography(9)}
    path = write_records(tmp_path / "new.jsonl", texts)
    before = dump(store)
    facts, samples = set(select("SELECT id FROM facts")), set(select("SELECT id FROM samples"))
    bill = store.ingest(path, mirror=True, dry_run=True)
    assert dump(store) == before
    assert (bill.new, bill.changed, bill.unchanged, bill.removed) == (1, 1, 1, 2)
    assert bill.segments_to_extract == 5
    store.ingest(path, mirror=True)
    assert bill.facts_retired == len(facts - set(select("SELECT id FROM facts")))
    assert bill.samples_retired == len(samples - set(select("SELECT id FROM samples")))


@pytest.mark.parametrize(
    ("texts", "tolerance"),
    [
        ({f"new {n}": biography(n + 50) for n in range(5)} | {"more": ARTICLE}, 0.2),
        ({str(n): biography(n).replace(word, "Oslo") for n, word in enumerate(WORDS)}, 0.5),
        ({"long": ARTICLE.replace("310", "475").replace("Nora", "Vera")}, 0.5),
    ],
    ids=["new documents", "a sentence in each", "a sentence and a row"],
)
def test_the_bill_is_near_what_the_work_then_costs(store, tmp_path, texts, tolerance):
    store.ingest(write_records(tmp_path / "old.jsonl", biographies(5) | {"long": ARTICLE}))
    work(store)
    path = write_records(tmp_path / "new.jsonl", texts)
    bill = store.ingest(path, dry_run=True)
    store.ingest(path)
    spent = work(store)
    for name in ("calls", "prompt_tokens", "output_tokens"):
        assert getattr(bill, name) == pytest.approx(getattr(spent, name), rel=tolerance)


def test_a_revert_is_billed_as_free(put):
    put(ARTICLE)
    put(ARTICLE.replace("310", "475"))
    bill = put(ARTICLE, dry_run=True)
    assert (bill.changed, bill.segments_to_extract, bill.calls) == (1, 0, 0)


@pytest.mark.parametrize(("like", "calls"), [("wrap", None), ("raw", 0)])
def test_a_dry_run_stores_no_declaration_and_borrows_no_averages(put, store, tmp_path, like, calls):
    put(biography(1))
    before = dump(store)
    path = write_records(tmp_path / "new.jsonl", {"2": biography(2)})
    with Store(recipes={"mine": {"like": like}}) as declaring:
        bill = declaring.ingest(path, recipes=["mine"], dry_run=True)
    assert (bill.new, bill.segments_to_extract, bill.calls) == (1, 0, calls)
    assert dump(store) == before


@pytest.mark.parametrize("recipe", ["wrap", "entigraph", "sog", "afcs-paper", "borrower"])
def test_each_recipe_is_billed_by_its_own_work(store, model, select, tmp_path, recipe):
    def current(view):
        return set(select(f"SELECT id FROM {view}"))

    texts = {"0": biography(0).replace("medals", "prizes"), "new": biography(9)}
    path = write_records(tmp_path / "new.jsonl", texts)
    with Store(recipes={"borrower": {"facts_from": "afcs"}}, embed_url=model.url) as own:
        own.ingest(write_records(tmp_path / "other.jsonl", {"other": biography(7)}))
        own.ingest(write_records(tmp_path / "old.jsonl", biographies(3)), recipes=[recipe])
        work(own)
        facts, samples = current("facts"), current("samples")
        bill = own.ingest(path, recipes=[recipe], dry_run=True)
        own.ingest(path, recipes=[recipe])
        spent = work(own)
    assert bill.facts_retired == len(facts - current("facts"))
    assert bill.samples_retired == len(samples - current("samples")) > 0
    assert bill.calls == pytest.approx(spent.calls, rel=0.25)
