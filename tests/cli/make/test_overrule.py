"""What a rejection does to exports. tests/db/write has what it does to the store."""

import gzip
import json
from pathlib import Path

import pytest

from afcs_store.workers import work
from tests.stores import ARTICLE, dump

WITH_310 = {"facts": "statement LIKE '%310%'", "samples": "text LIKE '%310%'"}


def exported(store, **options):
    store.export("out", **options)
    shards = Path("out").glob("documents/*/*.gz")
    lines = (line for shard in shards for line in gzip.decompress(shard.read_bytes()).splitlines())
    return {int(each["id"]): each["text"] for each in map(json.loads, lines)}


@pytest.mark.parametrize("view", ["facts", "samples"])
def test_what_is_rejected_leaves_every_later_export_until_that_is_undone(store, put, afcs, view):
    put(ARTICLE)
    bad = {id: text for id, text in exported(store).items() if "310" in text}
    first = store.export("first")
    afcs("reject", view, "--where", WITH_310[view])
    store.export("delta", since=first.id)
    assert set(map(int, Path("delta/stale.txt").read_text().split())) >= set(bad) != set()
    steps = (
        lambda: None,
        lambda: put(ARTICLE.replace("Tarn", "Lorn")) and put(ARTICLE),
        lambda: put(ARTICLE.replace("310", "475")) and store.prune() and put(ARTICLE),
        lambda: store.remove("1") and store.remove("1", undo=True),
        lambda: store.redo("verify") and work(store),
        lambda: store.redo("generate") and work(store),
        lambda: store.redo("extract") and work(store),
    )
    for step in steps:
        step()
        texts = exported(store).values()
        assert set(bad.values()).isdisjoint(texts)
        assert view == "samples" or not any("310" in text for text in texts)
    afcs("reject", view, "--undo", "--where", WITH_310[view])
    work(store)
    texts = exported(store).values()
    assert any("310" in text for text in texts)
    assert view == "facts" or set(bad.values()) <= set(texts)


def test_ids_and_a_condition_add_up_and_only_changes_are_counted(put, afcs):
    put(ARTICLE)
    assert afcs("reject", "samples", 1, 2, "--where", "id IN (2, 3)").stdout.split()[1] == "3"
    assert afcs("reject", "samples", 3, 4, "--json").stdout == '{"samples":1}\n'
    assert afcs("reject", "samples", 1, 5, "--undo").stdout.startswith("Restored 1 ")
    assert afcs("reject", "facts", "--where", "false").stdout.startswith("Rejected 0 ")


def test_a_fact_that_was_rejected_while_retired_comes_back_rejected(put, afcs, select):
    put(ARTICLE)
    ids = select(f"SELECT id FROM facts WHERE {WITH_310['facts']}")
    put(ARTICLE.replace("310", "475"))
    afcs("reject", "facts", *ids)
    put(ARTICLE)
    assert select(f"SELECT id FROM samples WHERE {WITH_310['samples']}") == []


def test_a_condition_cannot_write_and_a_wrong_one_changes_nothing(store, put, afcs):
    put(ARTICLE)
    before = dump(store)
    for where in (
        "true); DELETE FROM afcs.samples; --",
        "id IN (WITH gone AS (DELETE FROM afcs.samples RETURNING id) SELECT id FROM gone)",
        "nextval('afcs.facts_id_seq') > 0",
        "nonsense",
        " ",
    ):
        afcs("reject", "facts", 1, "--where", where, status=2)
    afcs("reject", "facts", status=2)
    assert dump(store) == before
