"""`afcs audit` and `afcs coverage --judge`, on a recipe whose stand-in replies are simple."""

import asyncio
import json
import random
import re
from pathlib import Path

import pytest
from aiohttp import web

from afcs_store.evaluation.audit import source
from afcs_store.evaluation.audit.coverage import CALL_BYTES
from afcs_store.settings import Settings
from afcs_store.workers import audit, judge_coverage
from afcs_store.workers.evaluation.models import judge_settings
from tests.fixtures import Model
from tests.standin import audit as judge
from tests.standin import paper
from tests.standin.replies import rule_for

PAPER = ["afcs-paper"]
TEXT = "Ada Brook was born in Leeds.\n\nAda Brook died in 1950."
MILLS = "\n\n".join(f"Ada Brook built {n} mills." for n in range(30, 50))


def tamper(model, rule, change):
    """Change one rule's replies, except on the cases that the judge is checked with."""

    def changed(body, reply):
        is_check = re.search("Ambry Tunnel", body["messages"][-1]["content"])
        return change(reply) if rule_for(body["messages"]) is rule and not is_check else reply

    model.tamper = changed


def counts(figures, recipe="afcs-paper", group="all"):
    own = (f for f in figures if (f.recipe, f.group) == (recipe, group))
    return {figure.measure: (figure.count, figure.total) for figure in own}


@pytest.fixture
def gappy(put, model):
    """`afcs-paper` finds no fact in the second sentence, and `raw` has both."""
    tamper(model, paper.prose, lambda reply: "[]" if "1950" in reply else reply)
    put(TEXT, recipes=[*PAPER, "raw"])
    model.tamper = None
    model.requests.clear()


def test_a_fact_that_was_never_extracted_is_a_miss(gappy, afcs, select):
    printed = afcs("audit").stdout

    assert re.search(r"covered +all +50.0% \(.*?\), 1 of 2 +100.0% \(.*?\), 2 of 2", printed)
    assert re.search(r"afcs-paper +source_fact +missed +Ada Brook +Ada Brook died in 1950", printed)
    assert select(
        "SELECT a.text, s.recipe FROM audits a LEFT JOIN samples s ON s.id = sample_id "
        "WHERE kind = 'source_fact' AND a.recipe = 'afcs-paper' ORDER BY 1"
    ) == [("Ada Brook died in 1950.", None), ("Ada Brook was born in Leeds.", "afcs-paper")]


def test_the_judge_is_blind_to_recipes_and_lists_from_the_source_alone(gappy, store, model):
    audit(store)

    assert not any("afcs-paper" in prompt or "raw" in prompt for prompt in model.prompts())
    assert sorted(model.prompts(judge.source_facts)) == [
        "> # Ada Brook\n> \n> * Ada Brook was born in Leeds.\n> \n> Ada Brook died in 1950.",
        "> # Ada Brook\n> \n> Ada Brook was born in Leeds.\n> \n> * Ada Brook died in 1950.",
    ]


def test_untrue_samples_can_be_rejected_by_their_verdicts(put, model, store, select):
    tamper(model, paper.passages, lambda reply: reply.replace("1950", "1905"))
    put(TEXT, recipes=PAPER)
    [total] = select("SELECT count(*) FROM samples")
    found = counts(audit(store).figures)
    untrue = "id IN (SELECT sample_id FROM audits WHERE verdict = 'untrue')"

    assert (found["samples untrue"], found["facts untrue"]) == ((1, total), (0, 2))
    assert store.reject("samples", where=untrue) == 1
    assert "1905" in select("SELECT text FROM rejected_samples")[0]


def test_true_facts_that_the_verifier_refused_are_counted_apart(put, model, store):
    tamper(model, paper.verify, lambda reply: reply.replace('"SUPPORTED"', '"UNSUPPORTED"'))
    put(TEXT, recipes=PAPER)

    found = counts(audit(store).figures)
    assert found == {"source facts covered": (0, 2), "refused facts true": (2, 2)}


def test_a_second_audit_replaces_the_verdicts_of_the_first(gappy, store, model, select):
    audit(store, PAPER)
    [rows] = select("SELECT count(*) FROM audits")
    tamper(model, judge.grades, lambda reply: reply.replace("good", "senseless"))
    audit(store, PAPER)

    assert select("SELECT count(*) FROM audits") == [rows]
    assert set(select("SELECT verdict FROM audits")) == {"covered", "missed", "senseless"}


@pytest.mark.parametrize("rule", [judge.source_facts, judge.coverage, judge.grades])
@pytest.mark.parametrize(
    "reply", [lambda: "I would rather not.", lambda: web.json_response({}, status=400)]
)
def test_a_failed_call_is_never_a_miss_or_a_fault(put, afcs, model, select, rule, reply):
    put(TEXT, recipes=PAPER)
    tamper(model, rule, lambda _: reply())

    assert "The judge gave no answer for" in afcs("audit", status=1).stderr
    assert set(select("SELECT verdict FROM audits")) <= {"covered", "good"}


def test_a_list_that_was_cut_off_is_not_used(gappy, store, model):
    tamper(model, judge.source_facts, lambda reply: f"{reply}\n" * 2000)
    report = audit(store, PAPER)

    assert (report.unjudged, report.faults) == (2, {"cut off": 2})
    assert "source facts covered" not in counts(report.figures)


def test_a_judge_that_passes_everything_is_not_trusted(gappy, afcs, model):
    model.tamper = lambda body, reply: reply.replace("untrue", "good")
    result = afcs("audit", "--json", status=1)

    assert "100% at coverage and 50% at grading" in result.stderr
    assert "failed the known cases" in result.stderr
    assert json.loads(result.stdout.splitlines()[0])["measure"] == "source facts covered"


def test_a_saved_reference_gives_the_same_audit_without_listing(put, store, model):
    put(MILLS, recipes=PAPER)
    put(TEXT, id="2", recipes=PAPER)  # the same title
    first = audit(store, sample=5, seed=1, save_reference="facts.jsonl")
    model.requests.clear()
    again = audit(store, sample=5, seed=1, reference="facts.jsonl")

    assert counts(first.figures)["source facts covered"][1] == 5
    assert (again.figures, model.prompts(judge.source_facts)) == (first.figures, [])
    assert audit(store, sample=5, seed=2).verdicts != first.verdicts


def test_reference_facts_of_absent_documents_are_not_misses(gappy, afcs):
    facts = [("Ada\xa0Brook ", "Ada Brook was born in Leeds."), ("Tom Hale", "Tom Hale sang.")]
    lines = (json.dumps({"title": t, "statement": s, "kind": "prose"}) for t, s in facts)
    Path("facts.jsonl").write_text("\n".join(lines))
    result = afcs("audit", "--reference", "facts.jsonl", "--grade", 0, "--json", status=1)

    figures = map(json.loads, result.stdout.splitlines())
    assert {(figure["count"], figure["total"]) for figure in figures} == {(1, 1)}
    assert "leave out 1 reference fact of" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--reference", "taken"], "taken, line 1"),
        (["--reference", "other"], "No document has a title"),
        (["--save-reference", "taken"], "exists already"),
        (["--sample", 10**6], "from 1 to 10,000"),
        (["--recipe", "wrap"], "The store has: afcs-paper, raw."),
    ],
)
def test_a_wrong_call_is_refused_before_any_is_made(gappy, afcs, model, arguments, message):
    Path("taken").write_text('{"title": "Ada Brook", "statement": " "}')
    Path("other").write_text('{"title": "Tom\\u0000", "statement": "Tom sang."}')

    assert message in afcs("audit", *arguments, status=2).stderr
    assert not model.requests


def test_a_judge_can_have_its_own_server(gappy, store, model):
    other = Model()
    try:
        assert audit(store, judge_url=other.url).is_trusted
    finally:
        other.close()
    assert other.requests
    assert not model.requests


def test_a_judges_own_server_is_not_sent_the_writers_key():
    writer = Settings(server_url="http://writer/v1", engine_options={"timeout": 9, "body": {}})
    judging = judge_settings(writer, None, "http://judge/v1")

    assert judging.api_key_variable == "AFCS_JUDGE_API_KEY" != writer.api_key_variable
    assert judging.engine_options == {"timeout": 9}


def test_a_long_table_is_read_in_parts_under_its_header_and_found_in_a_long_sample(
    put, store, model
):
    rows = "\n".join(f"| Mill{n} | {1000 + n} | {'stone ' * 8}|" for n in range(600))
    put(f"| Name | Year | Walls |\n| --- | --- | --- |\n{rows}", recipes=["raw"])
    report = audit(store, sample=3)

    assert counts(report.figures, "raw", "table") == {"source facts covered": (48, 48)}
    assert all("| Name | Year | Walls |" in each for each in model.prompts(judge.source_facts))
    assert max(map(len, model.prompts())) < 1.5 * CALL_BYTES


def test_a_fact_is_looked_for_again_among_less_likely_samples(put, store, model):
    put(MILLS, recipes=PAPER)
    Path("facts").write_text('{"title": "Ada Brook", "statement": "Ada Brook built 30 mills."}')
    replies = iter(["1 none", "1 S1"])
    tamper(model, judge.coverage, lambda _: next(replies))

    assert counts(audit(store, reference="facts").figures)["source facts covered"] == (1, 1)
    first, second = (p for p in model.prompts(judge.coverage) if "Ada Brook" in p)
    assert set(judge.numbered(first, r"S\d+:")).isdisjoint(judge.numbered(second, r"S\d+:"))


@pytest.mark.parametrize("seed", range(20))
def test_packing_keeps_every_item_in_order_and_each_run_within_the_limit(seed):
    chance = random.Random(seed)
    items = [chance.randint(1, 12) for _ in range(chance.randint(0, 30))]
    runs = list(source.packed(items, lambda run: sum(run) <= 10))

    assert [item for run in runs for item in run] == items
    assert all(sum(run) <= 10 or len(run) == 1 for run in runs)


def test_coverage_judge_looks_for_one_recipes_facts_in_each_recipes_text(put, afcs, model):
    def without_year(body, reply):
        is_writing = rule_for(body["messages"]) in (paper.passages, paper.questions)
        return "[]" if is_writing and "1950" in body["messages"][-1]["content"] else reply

    model.tamper = without_year
    put(TEXT, recipes=[*PAPER, "raw"])
    result = afcs("coverage", "--judge", "--facts-of", "afcs-paper", "--json")

    ours, raw = map(json.loads, result.stdout.splitlines())
    assert (raw["model"], raw["facts"], raw["covered"], raw["trusted"]) == ("standin", 2, 2, True)
    assert ours["covered"] < 2
    assert "Balanced accuracy: 100.0%" in result.stderr


def test_coverage_judge_is_checked_on_the_users_pairs(gappy, afcs):
    claims = [("It rained.", "supported"), ("It snowed.", "supported"), ("It hailed.", "refuted")]
    lines = (json.dumps({"evidence": "It rained.", "claim": c, "label": v}) for c, v in claims)
    Path("pairs").write_text("\n".join(lines))
    result = afcs("coverage", "--judge", "--facts-of", "afcs-paper", "--pairs", "pairs", status=1)

    assert "Balanced accuracy: 75.0%" in result.stdout


def test_both_judges_work_where_an_event_loop_is_running(put, store):
    store.settings.recipes["mine"] = {"like": "wrap"}
    put(MILLS, recipes=[*PAPER, "mine"])

    async def notebook():
        return judge_coverage(store, ["mine"], facts_of="afcs-paper", sample=4), audit(store)

    judged, audited = asyncio.run(notebook())
    assert judged.covered["mine"].total == 4
    assert counts(audited.figures, "mine")["source facts covered"][1] == 20
