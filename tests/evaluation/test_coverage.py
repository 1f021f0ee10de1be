"""`afcs coverage`: the breakdown, the uncovered facts, repair and the judge."""

import json

from afcs_store.evaluation.judge import MAX_TEXT, excerpt
from afcs_store.evaluation.judge_pairs import PAIRS
from afcs_store.workers import judge_coverage, work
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
    assert "95.5%" in afcs("coverage").stdout
    assert lines(afcs("coverage", "--json", "--recipe", "afcs")) == []


def test_uncovered_facts_are_listed_and_repair_tries_them_again(put, afcs, model, store):
    writing = ("You split", "For each", "Does the source")
    model.tamper = lambda body, reply: (
        reply if body["messages"][0]["content"].startswith(writing) else "Cats purr."
    )
    put("Ada Brook died in 1950.")
    assert [fact["value"] for fact in lines(afcs("coverage", "--uncovered", "--json"))] == ["1950"]

    model.tamper = None
    assert lines(afcs("coverage", "--repair", "--json")) == [{"facts": 1}]
    work(store)
    assert lines(afcs("coverage", "--uncovered", "--json")) == []


def test_the_judge_looks_for_one_recipes_facts_in_each_recipes_text(put, afcs, model):
    def knowing_the_labels(body, reply):
        asked = body["messages"][-1]["content"]
        labels = (label for case, label in PAIRS if f"{case.text}\nFact: {case.statement}" in asked)
        return next((json.dumps({"covered": label}) for label in labels), reply)

    # Only `afcs-paper` loses the year, as it finds no fact in that sentence.
    model.tamper = lambda body, reply: (
        "[]" if rule_for(body["messages"]) is paper.prose and "1950" in reply else reply
    )
    put("Ada Brook was born in Leeds.\n\nAda Brook died in 1950.", recipes=["afcs", *PAPER])
    model.tamper = knowing_the_labels
    result = afcs("coverage", "--judge", "--json")

    ours, theirs = lines(result)
    assert (ours["model"], ours["facts"], ours["covered"]) == ("standin", 2, 2)
    assert (theirs["recipe"], theirs["facts"], theirs["covered"]) == ("afcs-paper", 2, 1)
    assert (round(ours["low"], 2), ours["trusted"]) == (0.34, True)
    assert "Balanced accuracy: 100.0%" in result.stderr


def test_a_judge_that_fails_the_labelled_pairs_is_not_trusted(put, afcs, model):
    put(TEXT)
    model.tamper = lambda body, reply: '{"covered": true}'
    result = afcs("coverage", "--judge", status=1)

    assert "Balanced accuracy: 50.0%" in result.stdout
    assert "standin failed the labelled pairs" in result.stderr


def test_the_judge_knows_a_declared_recipe(put, store):
    store.settings.recipes["mine"] = {"like": "wrap"}
    put(TEXT, recipes=["afcs", "mine"])
    assert list(judge_coverage(store, ["mine"], sample=1).covered) == ["mine"]


def test_the_seed_draws_the_facts(put, store, model):
    put("\n\n".join(f"Ada Brook built {n} mills." for n in range(30, 50)))

    def drawn(seed):
        model.requests.clear()
        judge_coverage(store, sample=4, seed=seed)
        return sorted(p for p in model.prompts(paper.judge) if "Ada Brook" in p)

    assert len(first := drawn(1)) == 4
    assert first == drawn(1) != drawn(2)


def test_the_judge_reads_the_closest_samples_of_a_long_document():
    samples = [f"The mill ground {n} sacks." for n in range(500)] + ["Ada Brook died in 1950."]
    text = excerpt(samples, "Ada Brook died in 1950.")

    assert text.startswith("Ada Brook died in 1950.\n\n")
    assert text.endswith(" sacks.")
    assert len(text) <= MAX_TEXT


def test_options_that_need_the_judge_are_refused_without_it(afcs):
    assert "need --judge" in afcs("coverage", "--sample", 5, status=2).stderr
