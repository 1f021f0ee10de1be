"""Coverage is 100% only when nothing is known to be missing."""

import json

from afcs_store import Store
from afcs_store.db.read.coverage import Completeness, percent
from afcs_store.workers import work
from tests.cli.look.changing import change
from tests.stores import ARTICLE, biographies, biography, write_records

REFUSE = """
    UPDATE afcs.verdicts SET status = '{}'
    WHERE fact_id IN (SELECT id FROM afcs.facts WHERE statement LIKE '%%{}%%')
"""


def test_a_share_is_rounded_down():
    assert [percent(9999, 10_000), percent(7, 7), percent(0, 0)] == ["99.9%", "100.0%", "–"]


def test_the_sentence_names_each_gap():
    assert str(Completeness(5, 6, {"unsupported": 3, "no_fact": 1})) == (
        "50.0% (facts stated: 5; supported but in no sample: 1; refused by the verifier: 3; "
        "segments that gave no fact: 1)"
    )


def test_refused_facts_and_segments_without_facts_count_as_missed(put, store, afcs, select):
    put(ARTICLE)
    assert "Covered    100.0%" in afcs("status").stdout
    change(store, REFUSE.format("unsupported", "310"))
    change(store, REFUSE.format("not_found", "Edith"))
    change(store, "DELETE FROM afcs.facts WHERE statement LIKE '%%900%%'")
    work(store)
    facts = dict(select("SELECT status, count(*) FROM facts GROUP BY 1"))
    supported = facts.pop("supported")
    assert store.status().coverage == {
        "afcs": Completeness(supported, supported, facts | {"no_fact": 1})
    }
    share = percent(supported, supported + sum(facts.values()) + 1)
    assert f"Covered    {share}" in afcs("status").stdout
    assert share in afcs("coverage").stdout
    rows = map(json.loads, afcs("coverage", "--json").stdout.splitlines())
    missed = {row["group"]: row["missed"] for row in rows if row["by"] == "section_type"}
    assert (missed["table"], missed["list"]) == (facts["not_found"], 0)


def test_text_that_was_not_read_is_missed_and_a_rejected_fact_is_not(put, store):
    put(biography(1))
    store.reject("facts", [1])
    work(store)
    assert store.status().coverage["afcs"].share == 1
    put(biography(2), id="2", drain=False, recipes=["afcs", "raw"])
    assert {name: each.missed for name, each in store.status().coverage.items()} == {
        "afcs": {"unread": 4}
    }


def test_a_recipe_that_borrows_facts_does_not_double_the_counts(store, tmp_path):
    with Store(recipes={"mine": {"facts_from": "afcs"}}) as declaring:
        declaring.ingest(write_records(tmp_path / "one.jsonl", biographies(1)), recipes=["mine"])
    work(store)
    found = store.status()
    assert found.covered == found.facts["supported"] == found.coverage["mine"].covered
