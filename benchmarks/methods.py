"""Compare the methods at equal tokens: `python -m benchmarks.methods`. See docs/comparing.md."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain
from pathlib import Path

import click
import msgspec

from afcs_store.evaluation.compare import chart, figures
from afcs_store.evaluation.compare.figures import Comparison
from afcs_store.evaluation.gold import Passage, read_gold
from afcs_store.settings import load_settings
from afcs_store.workers import compare_on_gold, run_on_gold
from afcs_store.workers.evaluation.scratch import scratch_store
from benchmarks.study import BASE_MODEL, DATA, print_markdown, progress_log

RECIPES = ("afcs", "afcs-paper", "wrap", "nemotron-cc", "entigraph")
CAPS = {"entigraph": {"expansion": 4}}
LARGEST_TABLE = 700
"""In characters, so that no one table takes the run's time."""


def gold(data: Path, squad: int, tables: int, infoboxes: int) -> dict[str, list[Passage]]:
    """From the test split. A smaller size takes the first of a larger size's items."""

    def read(name: str) -> list[Passage]:
        return read_gold(data / "gold" / f"{name}.jsonl", Passage, "test")

    parts = {
        "SQuAD": _in_turns(read("recall_squad"))[:squad],
        "WikiTableQuestions": list(filter(_is_small_with_header, read("tables_wtq")))[:tables],
        "InfoTabS": read("tables_infotabs")[:infoboxes],
    }
    return {name: passages for name, passages in parts.items() if passages}


def _in_turns(passages: Iterable[Passage]) -> list[Passage]:
    """One from each article, then a second from each, and so on."""
    seen: Counter[str | None] = Counter()

    def turn(passage: Passage) -> int:
        seen[passage.title] += 1
        return seen[passage.title]

    return sorted(passages, key=turn)


def _is_small_with_header(table: Passage) -> bool:
    """Some grids have data where the header should be, and nothing can be asked of those."""
    header = table.grid[0]
    is_named = len(set(header)) == len(header) and not any(name[:1].isdigit() for name in header)
    return is_named and sum(len(cell) for row in table.grid for cell in row) <= LARGEST_TABLE


def headline(
    comparisons: dict[str, Comparison], recipes: Sequence[str], measure: str
) -> Iterator[list[object]]:
    """A recipe that has fewer tokens than the budget is marked."""
    yield ["", "Facts", "Tokens", *recipes, "Misses for each of the best other's"]
    for name, comparison in comparisons.items():
        first, *others = found = [getattr(score, measure) for score in comparison.scores]
        marks = ("†" * (score.all_tokens < comparison.budget) for score in comparison.scores)
        cells = (each.estimate.brief + mark for each, mark in zip(found, marks, strict=True))
        best = max(others, key=lambda each: each.covered, default=first)
        yield [name, first.facts, f"{comparison.budget:,}", *cells, figures.misses(first, best)]


def save(comparison: Comparison, stem: Path) -> None:
    stem.parent.mkdir(exist_ok=True)
    chart.draw(comparison, stem.with_suffix(".svg"))
    stem.with_suffix(".jsonl").write_bytes(msgspec.json.Encoder().encode_lines(comparison.findings))


@click.command(context_settings={"show_default": True})
@click.option("--home", required=True, type=Path, help="Keeps the store, to resume from.")
@click.option("--data", default=DATA, type=click.Path(exists=True, path_type=Path))
@click.option("--squad", default=22, type=click.IntRange(0), help="Paragraphs.")
@click.option("--tables", default=4, type=click.IntRange(0), help="From WikiTableQuestions.")
@click.option("--infoboxes", default=3, type=click.IntRange(0), help="From InfoTabS.")
@click.option("--recipe", "recipes", multiple=True, default=RECIPES)
@click.option("--tokenizer", default=BASE_MODEL)
def main(home: Path, data: Path, recipes: Sequence[str], tokenizer: str, **sizes: int) -> None:
    """Run the recipes with the configured model, and compare them with the first.

    Each part's chart, and its facts with the statements that cover them, go to HOME/methods.
    """
    parts, least, own = gold(data, **sizes), {}, {}
    with scratch_store(load_settings(recipes=CAPS), home) as store:
        worked = run_on_gold(store, recipes, [*chain(*parts.values())], progress_log())
        click.echo(f"Failures: {worked.failures + worked.failed_tasks}")
        for name, passages in parts.items():
            compare = partial(compare_on_gold, store, recipes, passages, name, tokenizer=tokenizer)
            least[name] = compare()
            own[name] = compare(tokens=least[name].scores[0].all_tokens)
            print_markdown(f"### {name}\n\n{own[name].summary}", figures.table(own[name]))
            save(own[name], home / "methods" / name.lower())
    for heading, comparisons, measure in (
        ("Coverage at the smallest recipe's tokens", least, "overall"),
        (f"Coverage at the tokens of {recipes[0]} († has fewer)", own, "overall"),
        ("The same without copying", own, "own_words"),
    ):
        print_markdown(f"### {heading}", headline(comparisons, recipes, measure))


if __name__ == "__main__":
    main()
