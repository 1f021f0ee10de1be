"""Compare the methods at equal tokens: `python -m benchmarks.methods`. See docs/comparing.md."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

import click
import msgspec

from afcs_store import Store
from afcs_store.evaluation.compare import chart, figures
from afcs_store.evaluation.compare.figures import Comparison
from afcs_store.workers.evaluation.compare import compare_on_gold, compare_recipes
from benchmarks.study import ARTICLES, BASE_MODEL, Study, print_markdown, study_options

RECIPES = ("afcs", "afcs-paper", "wrap", "nemotron-cc", "entigraph")
WITH_FACTS = ("afcs", "afcs-paper")
_MADE = """
    SELECT recipe, count(*), (SELECT count(*) FROM failures f WHERE f.recipe = s.recipe),
           (SELECT count(*) FROM tasks t WHERE t.recipe = s.recipe AND state = 'failed')
    FROM samples s GROUP BY recipe ORDER BY recipe
"""

Compare = Callable[..., Comparison]


def parts(
    store: Store, study: Study, recipes: Sequence[str], articles: list[str]
) -> Iterator[tuple[str, Compare]]:
    for name, passages in study.gold.items():
        yield name, partial(compare_on_gold, store, recipes, passages, name)
    # Articles have no gold, and each recipe's facts favour it, so they are read both ways.
    for name in (name for name in WITH_FACTS if articles and name in recipes):
        compare = partial(compare_recipes, store, recipes, facts_of=name, source_ids=articles)
        yield f"Articles, by the facts of {name}", compare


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


@click.command()
@study_options
@click.option("--articles", default=3, type=click.IntRange(0, len(ARTICLES)), show_default=True)
@click.option("--recipe", "recipes", multiple=True, default=RECIPES, show_default=True)
@click.option("--tokenizer", default=BASE_MODEL, show_default=True)
def main(articles: int, recipes: Sequence[str], tokenizer: str, **options: object) -> None:
    """Run the recipes on the engine that the environment names, and compare them with the first.

    Each part's chart, and its facts with the statements that cover them, go to HOME/methods.
    """
    study = Study(**options)
    dense = study.articles(articles)
    least, own = {}, {}
    with study.store([*study.records, *dense], recipes) as store:
        for name, compare in parts(store, study, recipes, [each.source_id for each in dense]):
            least[name] = compare(tokenizer=tokenizer)
            own[name] = compare(tokenizer=tokenizer, tokens=least[name].scores[0].all_tokens)
            print_markdown(f"### {name}\n\n{own[name].summary}", figures.table(own[name]))
            save(own[name], study.home / "methods" / name.lower().split()[-1])
        for heading, comparisons, measure in (
            ("Coverage at the smallest recipe's tokens", least, "overall"),
            (f"Coverage at the tokens of {recipes[0]} († has fewer)", own, "overall"),
            ("The same without copying", own, "own_words"),
        ):
            print_markdown(f"### {heading}", headline(comparisons, recipes, measure))
        made = ("Recipe", "Samples", "Without a usable reply", "Failed tasks")
        print_markdown("### All that the store holds", [made, *store.sql(_MADE)])
        usage = store.sql("SELECT * FROM usage ORDER BY recipe, stage, model")
        print_markdown("### Its cost", [usage.columns, *usage])


if __name__ == "__main__":
    main()
