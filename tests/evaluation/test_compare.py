"""`afcs compare`, and the benchmarks that are built on it."""

import json
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from click.testing import CliRunner

from afcs_store.workers.evaluation.compare import compare_recipes
from benchmarks import methods
from tests.stores import ARTICLE, biography, execute


@pytest.fixture
def compared(put):
    put(ARTICLE, recipes=["afcs", "raw"])


def scores(result):
    return {line["recipe"]: line for line in map(json.loads, result.stdout.splitlines())}


def test_a_copy_covers_everything_and_nothing_in_its_own_words(afcs, compared, model):
    model.requests.clear()
    found = scores(afcs("compare", "afcs", "raw", "--json", "--tokens", "1M"))
    raw, own = found["raw"], found["afcs"]

    assert raw["coverage"]["all"]["estimate"]["share"] == raw["copied"] == 1
    assert (raw["own_words"]["covered"], raw["output_tokens"]) == (0, 0)
    assert raw["lead"]["share"] == pytest.approx(own["coverage"]["all"]["estimate"]["share"] - 1)
    assert {"20-99 facts a document", "list or table", "exact date"} < own["coverage"].keys()
    assert model.requests == []


def test_every_recipe_is_cut_to_the_same_tokens(afcs, compared):
    least = scores(afcs("compare", "afcs", "raw", "--json")).values()
    assert {each["tokens"] for each in least} == {min(each["all_tokens"] for each in least)}
    for each in scores(afcs("compare", "afcs", "raw", "--json", "--tokens", 60)).values():
        assert each["tokens"] == 60
        assert 0 < each["coverage"]["all"]["covered"] < each["with_all_tokens"]["covered"]


def test_the_whole_of_a_recipe_bears_its_whole_cost(store, compared, select):
    [score] = compare_recipes(store, ["afcs"]).scores
    assert [score.output_tokens] == select("SELECT sum(output_tokens) FROM usage")


def test_coverage_comes_from_the_text(afcs, store, compared):
    def medals():
        lines = afcs("compare", "afcs", "raw", "--facts").stdout.splitlines()
        return next(fact for fact in map(json.loads, lines) if fact["value"] == "14")["found"]

    assert "14" in medals()["afcs"]["statement"]
    store.reject("samples", where="recipe = 'afcs' AND text LIKE '%14%'")
    execute(store, "DELETE FROM afcs.tasks")
    assert list(medals()) == ["raw"]


def test_unfinished_documents_are_left_out(afcs, put, compared):
    put(biography(1), id="2", recipes=["afcs", "raw"], drain=False)
    assert " in 1 document," in afcs("compare", "afcs", "raw").stdout


def test_a_chart_without_matplotlib_names_the_extra(afcs, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    assert "afcs-store[chart]" in afcs("compare", "raw", "--chart", "c.svg", status=2).stderr


def test_the_chart_names_every_recipe(afcs, compared):
    assert "Covered: list or table" in afcs("compare", "afcs", "raw", "--chart", "c.SVG").stdout
    texts = {node.text for node in ElementTree.parse("c.SVG").findall(".//{*}text")}
    assert {"afcs", "raw", "all, without copying"} < texts


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["wrap"], "The store has: afcs, raw."),
        (["raw", "--facts-of", "raw"], "raw has no fact"),
        (["raw", "--limit", 3], "--limit needs --gold"),
        (["raw", "--model", "other"], "--model needs --gold"),
        (["raw", "--gold", "x", "--facts-of", "raw"], "does not go with --gold"),
        (["raw", "--chart", "no/c.svg"], "a folder that exists"),
    ],
)
def test_a_wrong_call_says_what_to_do(afcs, compared, arguments, message):
    assert message in afcs("compare", *arguments, status=2).stderr


def test_a_recipe_stops_at_its_expansion_on_every_document(monkeypatch, afcs, select):
    monkeypatch.setenv("AFCS_RECIPES", '{"brief": {"like": "entigraph", "expansion": 2}}')
    for name in "ab":
        Path(f"{name}.md").write_text(f"# {name}\n\n{ARTICLE}")
    afcs("ingest", "a.md", "b.md", "--recipe", "entigraph", "--recipe", "brief")
    afcs("work", "--drain")
    sizes = "SELECT sum(length(text)) FROM samples WHERE recipe = :name GROUP BY document_id"
    capped, whole = select(sizes, name="brief"), select(sizes, name="entigraph")

    assert len(capped) == 2
    assert len(ARTICLE) < min(capped) <= max(capped) < min(whole) / 2


def test_gold_is_run_in_a_store_of_its_own_that_can_be_kept(afcs, model, select):
    gold = [{"question": "Where was Ada Brook born?", "answer": "Leeds"}]
    item = {"title": "Ada Brook", "text": biography(0), "gold": gold}
    Path("gold.jsonl").write_text(json.dumps(item))
    command = ("compare", "afcs", "--gold", "gold.jsonl", "--keep", "trial", "--json")
    first = afcs(*command)
    model.requests.clear()

    assert scores(first)["afcs"]["coverage"]["all"]["covered"] == 1
    assert (afcs(*command).stdout, model.requests) == (first.stdout, [])
    assert select("SELECT id FROM documents") == []


def test_the_methods_benchmark_resumes_without_a_call(model, shared):
    def run():
        sizes = ["--squad", "1", "--tables", "0", "--infoboxes", "1"]
        arguments = ["--home", "study", "--data", str(shared), "--tokenizer", "", *sizes]
        result = CliRunner().invoke(methods.main, arguments, catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.stdout

    printed, calls = run(), len(model.requests)
    assert "| afcs | afcs-paper | wrap | nemotron-cc | entigraph |" in printed
    assert (run(), len(model.requests)) == (printed, calls)
    assert Path("study/methods/squad.svg").exists()
