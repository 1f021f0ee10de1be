import json

from tests.standin.afcs import extract
from tests.standin.replies import rule_for
from tests.stores import ARTICLE, biography, execute


def test_every_fact_stands_under_its_segment_as_the_view_has_it(put, afcs, select):
    put(ARTICLE)
    put(ARTICLE.replace("310", "475").replace("## Career", "## Work"), drain=False)
    [text] = select("SELECT text FROM documents")
    lines = list(map(json.loads, afcs("show", "Ada Brook", "--json").stdout.splitlines()))
    for line in lines:
        assert text[line["char_start"] : line["char_end"]] == line["text"]
        assert all(fact["evidence"] in line["text"] for fact in line["facts"])
    names = ("id", "status", "statement", "evidence", "char_start", "char_end", "section_path")
    shown = sorted(tuple(fact[name] for name in names) for each in lines for fact in each["facts"])
    assert shown == select(f"SELECT {', '.join(names)} FROM facts ORDER BY id")
    assert {status for _, status, *_ in shown} == {"supported", "pending"}
    assert ["475" in each["text"] for each in lines if each["outcome"] == "unread"] == [True]


def test_text_without_a_fact_says_so(put, afcs, model):
    model.tamper = lambda body, reply: (
        "none" if rule_for(body["messages"]) is extract and "900" in reply else reply
    )
    put(ARTICLE)
    lines = afcs("show", "1").stdout.splitlines()
    assert lines[lines.index("The Museum holds 900 maps.") + 1] == "    no fact"
    assert "Edith" in "".join(lines[lines.index("| 2004 | Grey Hill | Edith |") + 1 :][:3])
    assert {"## Films", "| Year | Film | Role |", "- Under Ice"} <= set(lines)


def test_escape_codes_from_a_model_are_spelled_out(put, afcs, store):
    put(biography(1))
    execute(store, r"UPDATE afcs.facts SET statement = E'\x1b]0;x\x07\nFact 9: [red]'")
    for command in (("show", "Ada Brook"), ("trace", "--fact", 1)):
        printed = afcs(*command).stdout
        assert r"\x1b]0;x\x07" in printed
        assert "\nFact 9" not in printed


def test_a_name_must_fit_one_document(put, afcs):
    put(biography(1), id="a", drain=False)
    put(biography(2), id="b", drain=False)
    assert "--id: 1, 2" in afcs("show", "Ada", "Brook", status=2).stderr
    assert "1502" in afcs("show", "--id", 2).stdout
    assert "'Nobody'" in afcs("show", "Nobody", status=2).stderr
    assert "Its recipes are: afcs" in afcs("show", "a", "--recipe", "raw", status=2).stderr
    afcs("remove", "b")
    for wrong in (("--id", 2), (), ("a", "--id", 1), ("--id", 2**63)):
        afcs("show", *wrong, status=2)


def test_a_title_may_be_in_any_case_and_a_part_of_one_is_completed(put, afcs):
    put(biography(1), drain=False)
    assert "1501" in afcs("show", "ada brook").stdout
    assert "'Ada Brook'" in afcs("show", "brook", status=2).stderr
