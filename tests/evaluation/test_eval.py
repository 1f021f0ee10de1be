"""`afcs eval verify` and `afcs eval extract`."""

import json
from contextlib import asynccontextmanager

import pytest

from afcs_store.evaluation import recall
from afcs_store.evaluation.gold import Passage
from afcs_store.evaluation.rates import Rate
from afcs_store.synthesis.model import Entailment
from afcs_store.workers import evaluate_verify
from afcs_store.workers.evaluation import evaluate
from afcs_store.workers.evaluation.scratch import run_recipe
from tests.standin import paper, replies
from tests.standin.afcs import verify

BRIDGE = {"title": "Varn Bridge", "evidence": "It is old. The Varn Bridge opened in 1911."}
CLAIMS = [
    BRIDGE | {"id": "a", "claim": "The Varn Bridge opened in 1911.", "label": "supported"},
    BRIDGE | {"id": "b", "claim": "The Varn Bridge opened in 1850.", "label": "refuted"},
    BRIDGE | {"id": "c", "claim": "The Varn Bridge began in 1911.", "label": "supported"},
    BRIDGE | {"id": "d", "claim": "The Varn Bridge is red.", "label": "not_enough_info"},
]


@pytest.fixture
def gold(tmp_path):
    def gold(*items):
        path = tmp_path / "gold.jsonl"
        path.write_text("".join(json.dumps(item) + "\n" for item in items))
        return path

    return gold


@pytest.mark.parametrize("recipe", ["afcs", "afcs-paper"])
def test_verify_compares_a_recipes_verdicts_with_the_labels(afcs, gold, recipe):
    printed = afcs("eval", "verify", gold(*CLAIMS), "--recipe", recipe).stdout

    assert "standin supports 1 of 4 claims." in printed
    assert "Keeps true: 50.0% (1 of 2)\nRejects false: 100.0% (2 of 2)" in printed
    assert "Balanced accuracy: 75.0% (95% interval " in printed


def test_verify_prints_a_decision_for_each_item_without_labels(afcs, gold):
    file = gold(*({**claim, "label": None} for claim in CLAIMS))
    result = afcs("eval", "verify", file, "--json", "--limit", 2)

    assert [json.loads(line) for line in result.stdout.splitlines()] == [
        {"id": "a", "supported": True, "score": 1.0},
        {"id": "b", "supported": False, "score": 0.0},
    ]
    assert "accuracy" not in result.stderr


@pytest.mark.parametrize(
    ("kind", "evidence"),
    [
        ("infobox", "Designer: Ilse Corran\nSpan: 240"),
        ("table", "Part | Span\nPier | 9\nArch | 240"),
    ],
)
def test_a_claim_about_rows_is_shown_each_cell_with_its_header(model, gold, kind, evidence):
    file = gold({"title": "Varn", "kind": kind, "evidence": evidence, "claim": "The span is 240."})

    assert evaluate_verify(file).decisions[0].supported
    [prompt] = model.prompts(verify)
    assert "Span: 240" in prompt


def test_an_nli_verifier_obeys_the_threshold_and_needs_no_generating_model(gold, monkeypatch):
    class Nli:
        name = "nli"

        async def entail(self, premise, claim):
            return Entailment(entails=0.7, contradicts=0.1, tokens=9)

    @asynccontextmanager
    async def open_nli(settings):
        yield Nli()

    monkeypatch.setattr(evaluate, "open_nli", open_nli)
    absent = {"engine": "vllm", "model": "./no-such-model", "verifier": "nli"}
    lenient, strict = (evaluate_verify(gold(CLAIMS[0]), threshold=t, **absent) for t in (0.6, 0.8))

    assert [r.decisions[0].supported for r in (lenient, strict)] == [True, False]
    assert lenient.verifier == "nli"


def test_without_free_checks_the_verifier_alone_decides(afcs, gold, model):
    model.tamper = lambda body, reply: "yes"

    assert "supports 3 of 4" in afcs("eval", "verify", gold(*CLAIMS)).stdout
    assert "supports 4 of 4" in afcs("eval", "verify", gold(*CLAIMS), "--no-free-checks").stdout


def test_a_verifier_that_does_not_answer_is_a_failure(afcs, gold, model):
    model.tamper = lambda body, reply: "Perhaps."

    assert (
        "no usable reply for 1 claims" in afcs("eval", "verify", gold(CLAIMS[0]), status=1).stderr
    )


def test_a_recipe_without_the_stage_is_refused(afcs, gold, monkeypatch):
    own = {"lent": {"facts_from": "afcs"}, "trusting": {"like": "afcs", "verify": False}}
    monkeypatch.setenv("AFCS_RECIPES", json.dumps(own))
    for recipe in ("wrap", *own):
        refused = afcs("eval", "verify", gold(*CLAIMS), "--recipe", recipe, status=2)
        assert "verifies nothing" in refused.stderr
    file = gold({"text": "It opened in 1911.", "gold": [{"answer": 1911}]})
    assert "Add --samples" in afcs("eval", "extract", file, "--recipe", "wrap", status=2).stderr


def test_extract_finds_gold_in_facts_and_samples_and_leaves_the_store_alone(afcs, gold, select):
    text = "Ada Brook was born in Leeds. Ada Brook died in 1950."
    wanted = [{"answer": "Leeds"}, {"answer": "1950"}, {"answer": "195"}]
    file = gold({"title": "Ada Brook", "text": text, "gold": wanted})
    report = json.loads(afcs("eval", "extract", file, "--samples", "--json").stdout)

    assert report["in_facts"] == report["in_samples"] == {"hits": 2, "total": 3}
    assert (report["facts_per_sentence"], report["median_fact_words"]) == (1, 5.5)
    assert {used["stage"] for used in report["usage"]} == {"extract", "verify", "generate"}
    assert select("SELECT count(*) FROM documents") == [0]


def test_a_cell_counts_only_in_the_facts_of_its_own_row(store, model):
    grid = [["Season", "Goals"], ["1971", "14"], ["1972", "14"], ["1973", "–"]]
    rows = "".join(f"<tr><td>{season}</td><td>{goals}</td></tr>" for season, goals in grid[1:])
    table = Passage(html=f"<table><tr><th>Season</th><th>Goals</th></tr>{rows}</table>", grid=grid)

    def first_row_only(body, reply):
        is_table = replies.rule_for(body["messages"]) is paper.table
        return json.dumps(json.loads(reply)[1:2]) if is_table else reply

    model.tamper = first_row_only
    run = run_recipe(store, [recall.record_of(table, 0)], "afcs-paper", ["extract", "verify"])

    assert recall.report([table], run, samples=False).in_facts == Rate(2, 5)


def test_an_infotabs_item_is_read_as_an_infobox_without_its_hidden_date(store):
    html = "<table><tr><th>Born</th><td>May 3, 1921</td></tr></table>"
    grid = [["Born", "( 1921-05-03 ) May 3, 1921"]]
    box = Passage(source="infotabs", title="Ada Brook", html=html, grid=grid)
    run = run_recipe(store, [recall.record_of(box, 0)], "afcs")

    assert [p.unit.section_type for p in run.ledgers[0].places.values()] == ["infobox"]
    assert recall.report([box], run, samples=False).in_facts == Rate(1, 1)
