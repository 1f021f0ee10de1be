"""`afcs coverage`: how much of what was extracted the samples state."""

import sys
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import click

from afcs_store.cli.options import PATH, SEED, given, model_options, open_store, recipe_option
from afcs_store.cli.output import (
    amount,
    json_option,
    print_facts,
    print_json,
    print_result,
    print_table,
    printable,
)

if TYPE_CHECKING:
    from afcs_store import Store
    from afcs_store.evaluation.audit.figures import JudgeReport

MISSED = (
    "Missed are the facts without support and the segments without a fact. For the facts that "
    "extraction passed over, run `afcs audit`."
)


@click.command()
@recipe_option
@click.option("--uncovered", is_flag=True, help="List the facts that no sample states.")
@click.option("--limit", type=click.IntRange(min=0), help="List at most this many; 50 in a table.")
@click.option("--repair", is_flag=True, help="Queue the uncovered facts again.")
@click.option("--judge", is_flag=True, help="Have a model judge a sample of facts.")
@click.option("--facts-of", metavar="RECIPE", help="Whose facts are judged.  [default: afcs]")
@click.option("--sample", type=click.IntRange(min=1), help="Facts to judge.  [default: 200]")
@click.option("--seed", type=SEED, help="Draws them.  [default: 0]")
@click.option("--pairs", metavar="FILE", type=PATH, help="Labelled claims to check the judge on.")
@model_options
@json_option
def coverage(
    recipes: Sequence[str],
    uncovered: bool,
    limit: int | None,
    repair: bool,
    judge: bool,
    as_json: bool,
    **options: Any,
) -> None:
    """Show how much of what was extracted the samples state."""
    judging = given({name: options.pop(name) for name in ("facts_of", "sample", "seed", "pairs")})
    if uncovered + repair + judge > 1:
        raise click.UsageError("Give only one of --uncovered, --repair and --judge.")
    if judging and not judge:
        raise click.UsageError("--facts-of, --sample, --seed and --pairs need --judge.")
    if limit is not None and not uncovered:
        raise click.UsageError("--limit needs --uncovered.")
    with open_store(options) as store:
        if uncovered:
            shown = ("id", "title", "recipe", "section_type", "statement")
            print_facts(partial(store.uncovered, recipes), limit, shown, as_json)
        elif repair:
            count = store.repair(recipes)
            told = f"Queued {amount(count, 'uncovered fact')} again. Run `afcs work`."
            print_result({"facts": count}, told, as_json)
        elif judge:
            from afcs_store.workers import judge_coverage

            _show_judged(judge_coverage(store, recipes, **judging), as_json)
        else:
            _show_breakdown(store, recipes, as_json)


def _show_breakdown(store: "Store", recipes: Sequence[str], as_json: bool) -> None:
    from afcs_store.db.read.coverage import percent

    groups = store.coverage(recipes)
    if not groups:
        click.echo(
            "There are no facts. See `afcs status`, or `afcs compare` for a recipe without them.",
            err=True,
        )
    elif as_json:
        for group in groups:
            print_json(group)
    else:
        shares = ((g, percent(g.covered, g.whole), percent(g.in_passages, g.whole)) for g in groups)
        print_table(
            ("recipe", "by", "group", "facts", "missed", "covered", "in passages"),
            ((g.recipe, g.by, g.group, g.facts, g.missed, *rest) for g, *rest in shares),
        )
        click.echo(MISSED, err=True)


def _show_judged(report: "JudgeReport", as_json: bool) -> None:
    from msgspec.structs import asdict

    model = printable(report.model)
    click.echo(f"Judged by {model}. On the labelled pairs:\n{report.check}", err=as_json)
    for recipe, rate in report.covered.items():
        if as_json:
            about = {"recipe": recipe, "facts_of": report.facts_of, "model": report.model}
            counts = {"facts": rate.total, "covered": rate.hits, "trusted": report.is_trusted}
            print_json(about | counts | (asdict(rate.estimate) if rate.estimate else {}))
        else:
            facts = f"{rate.hits:,} of {rate.total:,} facts of {report.facts_of}"
            click.echo(f"{recipe} covers {facts}: {rate.estimate}")
    if report.no_reply:
        click.echo(f"{report.no_reply:,} facts got no usable reply and are left out.", err=True)
    if not report.is_trusted:
        click.echo(
            f"{model} failed the labelled pairs, so its figures mean little. Use a larger --model.",
            err=True,
        )
    sys.exit(bool(report.no_reply) or not report.is_trusted)
