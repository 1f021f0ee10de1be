import pytest

from afcs_store.db.read import problems
from afcs_store.workers import work
from tests.stores import biographies, write_records


@pytest.mark.parametrize("stage", ["extract", "verify", "generate"])
def test_each_failure_that_status_counts_has_its_examples(store, model, select, tmp_path, stage):
    store.ingest(write_records(tmp_path / "pages.jsonl", biographies(3)))
    for earlier in ("extract", "verify")[: ("extract", "verify", "generate").index(stage)]:
        work(store, stages=[earlier])
    model.tamper = lambda body, reply: ""
    work(store, stages=[stage])
    store.remove("0")
    [counted] = store.status().failures
    found = problems.failed(store.database, stage, counted.reason, 1000)
    assert sorted(each.text for each in found) == sorted(select("SELECT text FROM failures"))
    assert len(found) == counted.count
    assert len(problems.failed(store.database, stage, counted.reason, 2)) == 2
    assert problems.failed(store.database, stage, "another reason", 2) == []
