"""`benchmarks.recipes`, on the stand-in. This checks its counting and measures nothing."""

from contextlib import nullcontext
from pathlib import Path

import pytest
from click.testing import CliRunner

from benchmarks import recipes


def test_a_shared_beginning_is_read_once():
    assert recipes.uncached_share(["abcX", "Z", "abcY", "abd"]) == pytest.approx(7 / 12)
    assert recipes.uncached_share([]) == 1


def test_recipes_are_priced_by_the_source_facts_that_they_cover(store, select, monkeypatch):
    monkeypatch.setattr(recipes, "scratch_store", lambda keep: nullcontext(store))
    Path("ada.md").write_text("# Ada Brook\n\nAda Brook was born in Leeds. Ada Brook died in 1950.")
    result = CliRunner().invoke(recipes.main, ["ada.md", "--recipe", "afcs-paper"])
    row = result.stdout.splitlines()[-1].split(" | ")

    spent = "SELECT sum(calls), sum(output_tokens), sum(prompt_tokens) FROM usage"
    [(calls, written, read)] = select(f"{spent} WHERE stage <> 'generate'")
    assert (row[1], float(row[3])) == ("2", calls / 2)
    assert written < 2 * float(row[2]) < written + read / 10
