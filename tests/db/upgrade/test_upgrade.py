"""A store that release 0.1.0 made opens whole: the same rows, the same export, and no new work."""

import gzip
import json
from datetime import date

import pytest

from afcs_store import AfcsError, Store
from afcs_store.db.connection import upgrade
from afcs_store.db.core.reconcile import changing
from afcs_store.db.derived import backfill
from afcs_store.settings import Settings
from afcs_store.synthesis.recipes.registry import known_settings
from tests.stores import execute

TASKS = "SELECT document_id, recipe, stage, state FROM tasks ORDER BY 1, 2"
MISSED = "SELECT * FROM totals WHERE measure = 'missed' ORDER BY 1, 3, 4"
DERIVED = """
    SELECT value, value_number, value_date, subject_entity, row_index, column_index
    FROM facts WHERE recipe = 'afcs'
"""


def as_in(old, new):
    """`new` without the keys that `old` lacks, so that later releases may add some."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {key: as_in(old[key], new[key]) for key in old if key in new}
    return new


def assert_same_rows(old, new):
    def in_order(rows):
        return sorted(rows, key=lambda row: json.dumps(row, sort_keys=True))

    columns = list(old[0])
    assert in_order({name: row[name] for name in columns} for row in new) == in_order(old)


def assert_views_as_released(store, released):
    views = json.loads((released / "views.json").read_text())
    assert len(views) == 23
    for name, old in views.items():
        new = [row for (row,) in store.sql(f"SELECT to_jsonb(v) FROM {name} v")]
        if name == "pins":  # each has lost the settings of other recipes
            old = [row | {"options": known_settings(row["recipe"], row["options"])} for row in old]
        if name == "totals":
            new = [row for row in new if row["measure"] != "missed"]
        assert_same_rows(old, new)


def exported(folder):
    shards = sorted(folder.glob("documents/train/*.jsonl.gz"))
    lines = (line for shard in shards for line in gzip.decompress(shard.read_bytes()).splitlines())
    return list(map(json.loads, lines))


def test_every_view_has_its_rows_and_reconciling_queues_no_new_work(store, released, select):
    assert_views_as_released(store, released)
    tasks, missed = select(TASKS), select(MISSED)
    ids = [id for (id,) in execute(store, "SELECT id FROM afcs.documents")]
    with store.database.begin() as connection, changing(connection, ids):
        pass
    assert select(TASKS) == tasks
    assert select(MISSED) == missed != []
    assert_views_as_released(store, released)


def test_it_exports_the_same_samples_in_the_same_order(store, released, tmp_path):
    store.export(tmp_path / "again", recipe=("afcs",))
    old, new = exported(released / "after"), exported(tmp_path / "again")
    assert old
    assert [as_in(*pair) for pair in zip(old, new, strict=True)] == old


def test_a_delta_follows_a_release_from_before_the_upgrade(store, released, tmp_path):
    store.export(tmp_path / "delta", since=str(released / "before"))
    before, after, delta = (
        {sample["id"] for sample in exported(folder)}
        for folder in (released / "before", released / "after", tmp_path / "delta")
    )
    assert delta == after - before != set()
    assert set((tmp_path / "delta/stale.txt").read_text().split()) == before - after != set()


def test_an_upgrade_that_was_cut_short_goes_on_and_types_the_values(old_database_url, monkeypatch):
    def interrupt(done, total):
        raise KeyboardInterrupt

    monkeypatch.setattr(backfill, "DOCUMENTS_PER_TRANSACTION", 2)
    settings = Settings(database_url=old_database_url)
    with pytest.raises(KeyboardInterrupt):
        upgrade(settings, interrupt)
    with pytest.raises(AfcsError, match="not finished"):
        Store(old_database_url)
    steps = []
    upgrade(settings, lambda done, total: steps.append(done))
    assert len(steps) == 4  # of five
    with Store(old_database_url) as store:
        facts = {value: rest for value, *rest in store.sql(DERIVED)}
    assert facts["412 metres"] == [412, None, "Lanterne Bridge", 2, 1]
    assert facts["3 May 1921"] == [None, date(1921, 5, 3), "Ada Brook", 0, 1]
    assert facts["Edith"][3:] == [1, 2]
    assert facts["1884"] == [None, date(1884, 1, 1), None, None, None]


def test_the_same_input_again_changes_no_document_and_costs_nothing(store, released, select):
    tasks = select(TASKS)
    bill = store.ingest(released / "articles.jsonl", dry_run=True)
    assert (bill.unchanged, bill.segments_to_extract, bill.samples_retired) == (8, 0, 0)
    assert store.ingest(released / "articles.jsonl").unchanged == 8
    assert select(TASKS) == tasks


def test_what_was_removed_or_rejected_before_the_upgrade_can_be_restored(store, select):
    gone = [{"id": "gone", "title": "Gone", "text": "The Dun Ferry sank in 1908."}]
    assert store.ingest_records(gone).kept_out == 1
    assert store.remove("Gone", undo=True) == store.ingest_records(gone).changed == 1
    assert select("SELECT id FROM samples WHERE title = 'Gone'")
    assert store.reject("facts", where="status = 'rejected'", undo=True) == 2
