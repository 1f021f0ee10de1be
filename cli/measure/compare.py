"""`afcs compare`: what each recipe's text covers, at matched tokens."""

from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from afcs_store.cli.options import PATH, SEED, SETTINGS, TOKENS, given, model_options, open_store
from afcs_store.cli.output import (
    end_with,
    jobs_bar,
    json_option,
    print_json,
    print_table,
    printable,
)

if TYPE_CHECKING:
    from afcs_store.evaluation.compare.figures import Comparison

CHARTS = (".svg", ".png", ".pdf")
OF_GOLD = {"split", "limit", "keep", *SETTINGS}
OF_STORE = {"facts_of", "documents"}
COPYING = (
    "A copy of the source covers all of its facts, so coverage alone cannot tell a rewrite from a "
    "copy. Read it beside the coverage without copying."
)


def _chart(_context: click.Context, _option: click.Parameter, path: Path | None) -> Path | None:
    if path and (path.suffix.lower() not in CHARTS or not path.parent.is_dir() or path.is_dir()):
        raise click.BadParameter(f"give a {', '.join(CHARTS)} file in a folder that exists.")
    if path and not find_spec("matplotlib"):
        raise click.BadParameter("it needs matplotlib. Run: pip install 'afcs-store[chart]'")
    return path


@click.command()
@click.argument("recipes", metavar="RECIPE...", nargs=-1, required=True)
@click.option("--facts-of", metavar="RECIPE", help="Whose facts are looked for.  [default: afcs]")
@click.option(
    "--documents", type=click.IntRange(1, 10_000), help="How many to draw.  [default: 200]"
)
@click.option("--gold", metavar="FILE", type=PATH, help="Run on this file, and look for its gold.")
@click.option("--split", type=click.Choice(["tune", "test"]), help="Only this half of the gold.")
@click.option("--limit", type=click.IntRange(min=1), metavar="N", help="Only its first N items.")
@click.option("--keep", metavar="DIR", type=PATH, help="Keep the gold's store here, and resume it.")
@click.option("--tokens", type=TOKENS, help="The budget.  [default: the smallest recipe's tokens]")
@click.option("--tokenizer", help="Counts the tokens.  [default: four characters each]")
@click.option("--seed", type=SEED, help="Draws documents and samples.")
@click.option("--chart", metavar="FILE", type=PATH, callback=_chart, help="An SVG, PNG or PDF.")
@click.option("--facts", is_flag=True, help="Print each fact as JSON, with what covers it.")
@model_options
@json_option
def compare(
    recipes: Sequence[str],
    gold: Path | None,
    chart: Path | None,
    facts: bool,
    as_json: bool,
    **options: Any,
) -> None:
    """Compare what recipes cover at matched tokens.

    This reads your store and calls no model. With --gold, the recipes are first run on that file's
    texts or tables, in a store of their own. `afcs eval --help` has the file's shape.
    """
    settings = {name: options.pop(name) for name in SETTINGS}
    options = given(options)
    used = options.keys() | {name for name, value in settings.items() if value}
    if options.get("tokens") == 0:
        raise click.UsageError("--tokens is 0. Give 1 or more.")
    if misplaced := used & (OF_STORE if gold else OF_GOLD):
        flag = "--" + min(misplaced).replace("_", "-").replace("options", "option")
        raise click.UsageError(f"{flag} {'does not go with' if gold else 'needs'} --gold.")
    if gold:
        comparison, failures = _on_gold(recipes, gold, settings, **options)
    else:
        from afcs_store.workers.evaluation.compare import compare_recipes

        with open_store(settings) as store:
            comparison, failures = compare_recipes(store, recipes, **options), 0
    _show(comparison, facts, as_json)
    if chart:
        from afcs_store.evaluation.compare.chart import draw

        try:
            draw(comparison, chart)
        except OSError as error:
            raise click.ClickException(f"Cannot write {chart}: {error.strerror}.") from None
    end_with(failures, "tasks, segments or facts")


def _on_gold(
    recipes: Sequence[str],
    gold: Path,
    settings: dict[str, Any],
    keep: Path | None = None,
    **options: Any,
) -> tuple["Comparison", int]:
    from afcs_store.evaluation.gold import Passage, read_gold
    from afcs_store.settings import load_settings
    from afcs_store.workers.evaluation.compare import compare_on_gold, run_on_gold
    from afcs_store.workers.evaluation.scratch import scratch_store

    passages = read_gold(gold, Passage, options.pop("split", None), options.pop("limit", None))
    with scratch_store(load_settings(**settings), keep) as store, jobs_bar("Working") as show:
        worked = run_on_gold(store, recipes, passages, show)
        comparison = compare_on_gold(store, recipes, passages, gold.name, **options)
    return comparison, worked.failures + worked.failed_tasks


def _show(comparison: "Comparison", facts: bool, as_json: bool) -> None:
    from msgspec.structs import asdict

    from afcs_store.evaluation.compare.figures import table

    click.echo(printable(comparison.summary), err=as_json or facts)
    if facts:
        for finding in comparison.findings:
            print_json(finding)
    elif as_json:
        about = {"reference": comparison.reference, "budget": comparison.budget}
        for score in comparison.scores:
            print_json(asdict(score) | about)
    else:
        header, *rows = table(comparison)
        print_table(header, rows)
        click.echo(f"\nIntervals are 95%. {COPYING}", err=True)
