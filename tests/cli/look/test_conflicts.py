"""`afcs conflicts`, with a model that reads each sentence as it is marked here."""

import gzip
import json
import re
import time

import pytest

from afcs_store.conflicts import candidates
from afcs_store.db.conflicts import TypedFact
from afcs_store.values.agreement import Extent
from afcs_store.workers import find_conflicts, work
from tests.standin import afcs as standin
from tests.standin.replies import rule_for
from tests.stores import execute

WITHOUT_CONFLICTS = """id NOT IN (
    SELECT sample_id FROM conflicts c
    JOIN sample_facts s ON s.fact_id IN (c.fact_id, c.other_fact_id)
)"""
NONE = frozenset()
FOUNDED = "[Ormby] was founded in {1815}."


@pytest.fixture(autouse=True)
def embedder(model, monkeypatch):
    monkeypatch.setenv("AFCS_EMBED_URL", model.url)


@pytest.fixture
def write(put, model):
    """Ingest marked sentences, each in a section of its own."""
    marked = {}

    def read(body, reply):
        if rule_for(body["messages"]) is not standin.extract:
            return reply
        lines = standin.LINE.findall(body["messages"][-1]["content"])
        return "\n".join(f"{n} {marked[text]}" for n, text in lines if text in marked) or reply

    def write(*sentences, title="Ormby", **options):
        plain = [re.sub(r"[\[\]{}]", "", each) for each in sentences]
        marked.update(zip(plain, sentences, strict=True))
        text = "\n\n".join(f"## Part {'I' * n}\n\n{each}" for n, each in enumerate(plain, 1))
        put(text, title=title, id=title, **options)

    model.tamper = read
    return write


def values(select):
    return sorted(map(sorted, select("SELECT value, other_value FROM conflicts")))


def test_only_values_of_one_thing_and_time_that_cannot_both_hold_conflict(write, store, select):
    write(
        FOUNDED,
        "[Ormby] was first founded in {1851}.",
        "[Ormby] burned down during {1902}.",
        "[Ormby] has a population of {12,400}.",
        "[The population of Ormby] is {12,000}.",
        "[The population of Ormby] is {30,100}.",
        "[Ormby] had {40} shops in 1901.",
        "[Ormby] had {55} shops in 1951.",
        "[Tarn Mill] was founded in {1700}.",
        *(f"[Ormby] won the cup in {{{year}}}." for year in (1960, 1970, 1980, 1990)),
    )
    assert select("SELECT count(*) FROM facts WHERE status = 'supported'") == [13]
    report = find_conflicts(store)
    assert values(select) == [["12,000", "30,100"], ["12,400", "30,100"], ["1815", "1851"]]
    assert (report.candidates, report.confirmed) == (3, 3)
    assert select("SELECT calls FROM usage WHERE recipe = 'conflicts'") == [6]
    assert (find_conflicts(store).documents, len(values(select))) == (0, 3)


def test_like_predicates_are_found_by_meaning_and_across_articles(write, store, select, model):
    write("[Ormby Works] has staff of {310}.", title="Ormby Works")
    write("[Ormby Works] has employs of {520}.", title="Ormby")
    execute(store, "UPDATE afcs.facts SET subject_entity = 'Ormby Works'")
    find_conflicts(store)
    assert select("SELECT entity, title, other_title FROM conflicts") == [
        ("Ormby Works", "Ormby Works", "Ormby")
    ]


def test_an_edit_updates_them_and_a_revert_costs_no_call(write, store, select, model):
    write(FOUNDED, "[Ormby] was first founded in {1851}.")
    assert values(select) == []
    find_conflicts(store)
    write(FOUNDED, "[Ormby] was first founded in {1815}.", drain=False)
    assert values(select) == []
    write(FOUNDED, "[Ormby] was first founded in {1861}.")
    assert values(select) == [["1815", "1861"]]
    model.requests.clear()
    write(FOUNDED, "[Ormby] was first founded in {1851}.")
    assert (values(select), model.requests) == ([["1815", "1851"]], [])


def test_the_verifier_decides_and_a_failed_call_is_asked_again(write, afcs, model, select):
    write(FOUNDED, "[Ormby] was first founded in {1851}.")
    model.tamper = lambda body, reply: "banana"
    assert "No verdict on 1 candidate" in afcs("conflicts", status=1).stderr
    model.tamper = lambda body, reply: "unknown"
    assert "confirmed 0 of 1 new candidate" in afcs("conflicts").stderr
    assert values(select) == []


def test_they_are_listed_and_can_be_left_out_of_a_release(write, afcs, store, select, tmp_path):
    write(FOUNDED, "[Ormby] was first founded in {1851}.", "[Ormby] lies on the {Osk}.")
    [row] = map(json.loads, afcs("conflicts", "--json").stdout.splitlines())
    assert {row["value"], row["other_value"]} == {"1815", "1851"}
    assert afcs("conflicts", "--stored", "--title", "Nobody").stdout == ""
    assert select("SELECT DISTINCT status FROM facts") == ["supported"]
    store.export(tmp_path / "out", where=WITHOUT_CONFLICTS)
    text = "".join(gzip.decompress(p.read_bytes()).decode() for p in tmp_path.rglob("train/*.gz"))
    assert "Osk" in text
    assert "founded" not in text
    store.reject("facts", [row["fact_id"]])
    work(store)
    assert values(select) == []


def test_long_tables_take_no_long_time():
    def cell(id):
        words = frozenset([f"town{id % 10_000}", "popul"])
        subject, value = words - {"popul"}, Extent("", id, id)
        place = "unit", id // 10_000
        return TypedFact(id, 1, "", "", None, place, True, "", words, subject, words, NONE, value)

    facts = [cell(id) for id in range(20_000)]
    start = time.process_time()
    assert len(candidates(facts, {1}, None)) == 10_000
    assert time.process_time() - start < 5
