import random

import pytest

from afcs_store import Store
from afcs_store.db.core import ledgers
from afcs_store.synthesis.afcs.source import Source
from afcs_store.workers import work
from tests.db.core.test_reconcile import random_edit
from tests.standin.afcs import extract, plan, verify
from tests.stores import ARTICLE, assert_settled, contents, execute

STATUSES = "SELECT statement, status FROM facts ORDER BY id"


@pytest.mark.parametrize(
    ("source", "line"),
    [
        ("Italy defeated Brazil in 1982.", "In 1982, [Brazil] defeated {Italy}."),
        ("Italy won the final in 1982.", "[Italy] lost the final in {1982}."),
        ("The dam cost $5 million.", "[The dam] cost {€5 billion}."),
        ("Italy won in 1982.", "[Italy] won in {1982}."),
    ],
)
def test_only_the_verifier_accepts_a_fact(put, script, select, source, line):
    script({extract: f"1 {line}", verify: "no"})
    put(source)
    assert select("SELECT status FROM facts") == ["unsupported"]
    assert select("SELECT text FROM samples") == []


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("[Italy] won in {1928}.", "number not in source"),
        ("[Italy] won {a golden cup}.", "value not in source"),
    ],
)
def test_code_refuses_what_the_source_lacks_without_a_call(
    put, script, model, select, line, reason
):
    script({extract: [f"1 {line}"]})
    put("Italy won in 1982.")
    assert select("SELECT reason FROM facts") == [reason]
    assert model.prompts(verify) == []


def test_each_word_of_the_verifier_is_a_status_and_a_missing_one_is_asked_for(put, script, select):
    script({verify: ["1 yes\n2. No\n4 vague", "unknown"]})
    put("Ada met Bo. Ada met Cy. Ada met Di. Ada met Ed.")
    assert select("SELECT status, reason FROM facts ORDER BY id") == [
        ("supported", None),
        ("unsupported", None),
        ("not_found", None),
        ("not_found", "makes no sense alone"),
    ]


@pytest.mark.parametrize(
    ("before", "after", "reply"),
    [
        ("These people signed it:", "These people never signed it:", "[@A] signed {it}."),
        ("## Members", "## Former members", "[@A] is a {member}."),
    ],
)
def test_the_items_of_a_list_are_verified_again_under_a_new_heading(
    put, script, verdicts, select, before, after, reply
):
    items = "".join(f"- Person {letter}\n" for letter in "ABCDEFGHIJKLMN")
    script({plan: f"A: {reply}", verify: verdicts()})
    put(f"{before}\n\n{items}")
    stated = "SELECT count(*) FROM samples WHERE text ~ 'Person . (signed|is a member)'"
    assert select(stated) != [0]
    script({verify: verdicts({" signed it": "no", "is a member": "no"})})
    put(f"{after}\n\n{items}")
    assert select(stated) == [0]
    assert select("SELECT count(*) FROM facts WHERE status = 'supported' AND value ~ 'Person'") == [
        14
    ]


@pytest.mark.parametrize(
    ("text", "line"),
    [
        (
            "| Infobox | Ada |\n| --- | --- |\n| Office | Mayor of Ormby |\n| Elected | 1921 |",
            "2 [Ada] was elected Mayor of Ormby in {1921}.",
        ),
        (
            "Ormby is a town. It is old. It is small. It is wet. It flooded in 1921.",
            "5 [Ormby] flooded in {1921}.",
        ),
    ],
    ids=["field", "sentence"],
)
def test_a_verdict_lapses_with_text_outside_its_context_and_returns_with_it(
    put, script, verdicts, model, select, store, text, line
):
    stated = "SELECT count(*) > 0 FROM samples WHERE text ~ 'Ormby' AND text ~ '1921'"
    script({extract: [line], verify: verdicts()})
    put(text)
    assert select(stated) == [True]
    script({verify: verdicts({"Ormby": "unknown"})})
    put(text.replace("Ormby", "Calder"), drain=False)
    assert select(stated) == [False]
    work(store)
    assert select(stated) == [False]
    assert select("SELECT count(*) FROM facts WHERE status = 'supported' AND value = '1921'") == [1]
    put(text)
    assert select(stated) == [True]
    assert_settled(store)


@pytest.mark.parametrize("seed", range(3))
def test_after_any_edits_nothing_is_supported_that_a_fresh_verifier_would_refuse(store, put, seed):
    lots, versions = random.Random(seed), [ARTICLE]
    for _ in range(12):
        versions.append(random_edit(lots, versions))
        put(versions[-1], title=lots.choice(["Ada Brook"] * 4 + ["Ada Quill"]))
        with store.database.begin() as connection:
            [ledger] = ledgers.load(connection, [1]).values()
        for fact in ledger.supported:
            source = ledger.kept(Source).show([ledger.place(fact)])
            assert verify(f"{source}\n\nClaim: {fact.statement}") == "yes", fact.statement


def test_a_worker_of_this_release_goes_on_under_a_new_pin(put, store, select):
    put("Ada met Bo.")
    before = contents(store)
    execute(
        store, """UPDATE afcs.pins SET prompts = '{"summary": "1"}', options = '{"tries": 4}'"""
    )
    put("Cy met Di.", id="2", title="Cy", drain=False)
    with Store(model="other") as other, pytest.raises(Exception, match="model is other"):
        work(other)
    work(store)
    assert select("SELECT options ->> 'version' FROM pins") == ["2"]
    assert set(before[1]) < set(contents(store)[1])


def test_a_new_sentence_just_before_has_a_fact_verified_again(put, script, select):
    put("Ada Brook robbed Varn Bank in 1950.")
    script({verify: "no"})
    put("A hoax spread the following false claim. Ada Brook robbed Varn Bank in 1950.")
    assert select("SELECT text FROM samples") == []
