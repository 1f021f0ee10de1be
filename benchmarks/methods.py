"""Compare the methods at equal tokens: `python -m benchmarks.methods`. See docs/comparing.md."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

import click
import msgspec

from afcs_store import Store
from afcs_store.evaluation.compare import chart, figures
from afcs_store.evaluation.compare.figures import Comparison
from afcs_store.workers.compare import compare_on_gold, compare_recipes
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


def headline(name: str, comparison: Comparison) -> list[object]:
    """A recipe that has fewer tokens than the budget is marked."""
    first, *others = scores = comparison.scores
    found = [score.coverage[figures.ALL] for score in scores]
    cells = [
        each.estimate.brief + ("†" if score.all_tokens < comparison.budget else "")
        for score, each in zip(scores, found, strict=True)
    ]
    best = max(others, key=lambda score: score.coverage[figures.ALL].covered, default=first)
    against = figures.misses(first, best), best.lead.brief
    return [name, f"{found[0].facts:,}", f"{comparison.budget:,}", *cells, *against]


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
    header = ["", "Facts", "Tokens", *recipes, "Misses for each of the best other's", "Lead"]
    at_least, at_first = [header], [header]
    with study.store([*study.records, *dense], recipes) as store:
        for name, compare in parts(store, study, recipes, [each.source_id for each in dense]):
            least = compare(tokenizer=tokenizer)
            first = compare(tokenizer=tokenizer, tokens=least.scores[0].all_tokens)
            at_least.append(headline(name, least))
            at_first.append(headline(name, first))
            print_markdown(f"### {name}\n\n{first.summary}", figures.table(first))
            save(first, study.home / "methods" / name.lower().split()[-1])
        print_markdown("### Coverage at the smallest recipe's tokens", at_least)
        print_markdown(f"### Coverage at the tokens of {recipes[0]} († has fewer)", at_first)
        made = ("Recipe", "Samples", "Without a usable reply", "Failed tasks")
        print_markdown("### All that the store holds", [made, *store.sql(_MADE)])
        usage = store.sql("SELECT * FROM usage ORDER BY recipe, stage, model")
        print_markdown("### Its cost", [usage.columns, *usage])


if __name__ == "__main__":
    main()
