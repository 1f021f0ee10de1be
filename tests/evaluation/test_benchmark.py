"""The benchmarks of recipes, on the stand-in. This checks their counting and measures nothing."""

from contextlib import nullcontext
from pathlib import Path

import pytest
from click.testing import CliRunner

from benchmarks import methods, recipes


@pytest.fixture
def printed(store, monkeypatch):
    def printed(benchmark, *arguments):
        monkeypatch.setattr(benchmark, "scratch_store", lambda *_, **__: nullcontext(store))
        result = CliRunner().invoke(benchmark.main, map(str, arguments), catch_exceptions=False)
        return result.stdout

    return printed


def test_a_shared_beginning_is_read_once():
    assert recipes.uncached_share(["abcX", "Z", "abcY", "abd"]) == pytest.approx(7 / 12)
    assert recipes.uncached_share([]) == 1


def test_recipes_are_priced_by_the_source_facts_that_they_cover(printed, select):
    Path("ada.md").write_text("# Ada Brook\n\nAda Brook was born in Leeds. Ada Brook died in 1950.")
    row = printed(recipes, "ada.md", "--recipe", "afcs-paper").splitlines()[-1].split(" | ")

    spent = "SELECT sum(calls), sum(output_tokens), sum(prompt_tokens) FROM usage"
    [(calls, written, read)] = select(f"{spent} WHERE stage <> 'generate'")
    assert (row[1], float(row[3])) == ("2", calls / 2)
    assert written < 2 * float(row[2]) < written + read / 10


def test_methods_are_compared_on_gold(printed, shared, tmp_path):
    sizes = ("--squad", 1, "--tables", 0, "--infoboxes", 0, "--tokenizer", "")
    text = printed(methods, "--home", tmp_path, "--data", shared, "--recipe", "raw", *sizes)

    assert "| Covered with all its tokens | 100.0% " in text
    assert (tmp_path / "methods" / "squad.svg").exists()
