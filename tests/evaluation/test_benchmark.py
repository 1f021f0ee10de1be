"""`benchmarks.recipes`, on the stand-in. This checks its counting and measures nothing."""

import re
from contextlib import nullcontext

from click.testing import CliRunner

from benchmarks import recipes
from benchmarks.recipe_figures import Cost


def test_articles_are_held_out_and_cut(shared):
    selection = recipes.Selection(shared, sentences=2, rows=1, seed=0)
    records, _ = recipes.articles_of("articles", 100, selection)
    documents = [record.parse().document for record in records]

    assert len(documents) == 32 - len(recipes.TUNED_ON)
    assert not recipes.TUNED_ON & {document.title for document in documents}
    prose = ([u for u in d.units if u.section_type == "prose"] for d in documents)
    assert {sum(len(unit.segments) for unit in units) for units in prose} == {2}


def test_costs_are_compared_for_each_fact():
    assert recipes.ratio([Cost(10, 20), Cost(30, 10)]) == "0.167"
    assert recipes.ratio([Cost(10, 20), Cost(30, 0)]) == ""


def test_a_run_prints_the_stores_counts_and_lists(shared, store, select, monkeypatch, tmp_path):
    monkeypatch.setattr(recipes, "scratch_store", lambda: nullcontext(store))
    arguments = [
        "--part",
        "squad=1",
        "--recipe",
        "afcs-paper",
        "--dump",
        "lists",
        "--dump-size",
        "2",
    ]
    printed = CliRunner().invoke(recipes.main, arguments, catch_exceptions=False).stdout

    [(facts, covered)] = select("SELECT sum(facts), sum(covered) FROM coverage")
    assert re.search(rf"by a passage: all +[\d.]+% \({covered} of {facts}\)", printed)
    [listed] = (tmp_path / "lists" / "afcs-paper").glob("facts-*.txt")
    assert listed.read_text().count("\nFACT: ") == 2
