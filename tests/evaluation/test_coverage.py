"""`afcs coverage`: the breakdown, the uncovered facts and repair."""

import json

from afcs_store.workers import work
from tests.standin import paper
from tests.standin.replies import rule_for

PAPER = ["afcs-paper"]
TEXT = "Ada Brook was born in Leeds.\n\nAda Brook died in her sleep at home in 1950."


def lines(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def spoil(model, *rules):
    """The writers get the year wrong."""
    model.tamper = lambda body, reply: (
        reply.replace("1950", "1905") if rule_for(body["messages"]) in rules else reply
    )


def test_coverage_is_broken_down_with_passages_apart(put, afcs, model):
    spoil(model, paper.passages)
    put(TEXT, recipes=PAPER)
    put("\n".join(f"- Mill number {n}" for n in range(20)), "Mills", "2", recipes=PAPER)

    rows = {
        (row["by"], row["group"]): (row["facts"], row["covered"], row["in_passages"])
        for row in lines(afcs("coverage", "--json"))
    }
    assert rows["all", "all"] == (22, 22, 21)
    assert rows["section_type", "list"] == rows["density", "20-99"] == (20, 20, 20)
    assert rows["density", "1-19"] == (2, 2, 1)
    assert rows["value_type", "date"] == (1, 1, 0)
    assert "95.4%" in afcs("coverage").stdout  # a share is never rounded up
    assert lines(afcs("coverage", "--json", "--recipe", "afcs")) == []


def test_uncovered_facts_are_listed_and_repair_tries_them_again(put, afcs, model, store):
    spoilt = {paper.passages: '{"fact_id": 1, "summary": "Cats purr."}'}
    spoilt[paper.questions] = '{"fact_id": 1, "question": "?"}'
    model.tamper = lambda body, reply: spoilt.get(rule_for(body["messages"]), reply)
    put("Ada Brook died in 1950.", recipes=PAPER)
    assert [fact["value"] for fact in lines(afcs("coverage", "--uncovered", "--json"))] == ["1950"]

    model.tamper = None
    assert lines(afcs("coverage", "--repair", "--json")) == [{"facts": 1}]
    work(store)
    assert lines(afcs("coverage", "--uncovered", "--json")) == []


def test_options_that_need_the_judge_are_refused_without_it(afcs):
    assert "need --judge" in afcs("coverage", "--sample", 5, status=2).stderr
