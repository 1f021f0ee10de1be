"""`afcs audit`: a judge model's figures on a sample of the corpus."""

import sys
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import click

from afcs_store.cli.options import PATH, SEED, given, model_options, open_store, recipe_option
from afcs_store.cli.output import (
    amount,
    counted,
    counting_bar,
    json_option,
    print_json,
    print_table,
    printable,
)

if TYPE_CHECKING:
    from afcs_store.evaluation.audit.figures import AuditReport, Figure

EXAMPLES = 3
EXAMPLE_CHARACTERS = 300


@click.command()
@recipe_option
@click.option("--sample", type=int, metavar="N", help="Units of source to draw.  [default: 100]")
@click.option(
    "--grade",
    type=int,
    metavar="N",
    help="The most facts, and samples, to grade of a recipe.  [default: 1000]",
)
@click.option("--seed", type=SEED, help="Draws them.  [default: 0]")
@click.option("--judge-model", metavar="NAME", help="The judge.  [default: --model]")
@click.option("--judge-url", metavar="URL", help="The judge's server, if it has its own.")
@click.option("--reference", metavar="FILE", type=PATH, help="Take the source's facts from here.")
@click.option("--save-reference", metavar="FILE", type=PATH, help="Write the judge's here.")
@model_options
@json_option
def audit(recipes: Sequence[str], as_json: bool, **options: Any) -> None:
    """Have a judge model measure the samples' coverage and truth.

    The judge lists the facts of a sample of the source, and looks for them in each recipe's
    samples. It then grades the facts and samples. Its verdicts go to the view `audits`.

    A reference file is JSON Lines with `title` and `statement`, and optionally `source_id` and
    `kind`, the section type.
    """
    from afcs_store.workers.evaluation.audit import audit

    with open_store(options) as store, counting_bar("Judging") as show:
        report = audit(store, recipes, progress=show, **given(options))
    warnings = print_report(report, as_json)
    sys.exit(bool(warnings))


def print_report(report: "AuditReport", as_json: bool = False) -> list[str]:
    """Print the figures, and return the warnings that were printed with them."""
    click.echo(printable(_summary(report)), err=as_json)
    if as_json:
        for figure in report.figures:
            print_json(figure)
    elif report.figures:
        _print_figures(report.figures)
        _print_examples(report)
    warnings = list(_warnings(report))
    for warning in warnings:
        click.echo(printable(warning), err=True)
    return warnings


def _summary(report: "AuditReport") -> str:
    scores = (
        f"{accuracy.share:.0%} at {name}"
        for name, check in report.checks.items()
        if (accuracy := check.balanced_accuracy)
    )
    return (
        f"{report.judge} judged {amount(report.parts, 'unit')} of "
        f"{amount(report.documents, 'document')}, in {amount(report.usage.get('calls', 0), 'call')}"
        f". On cases with known answers it scores {' and '.join(scores)}.\n"
    )


def _print_figures(figures: Sequence["Figure"]) -> None:
    """One row a measure and group, and one column a recipe."""
    rows: dict[tuple[str, str], dict[str, str]] = {}
    for figure in figures:
        cell = f"{figure.estimate.brief}, {figure.count:,} of {figure.total:,}"
        rows.setdefault((figure.measure, figure.group), {})[figure.recipe] = cell
    recipes = list(dict.fromkeys(figure.recipe for figure in figures))
    cells = ([*labels, *map(row.get, recipes)] for labels, row in rows.items())
    print_table(["share (95% interval)", "in", *recipes], cells)


def _print_examples(report: "AuditReport") -> None:
    from afcs_store.evaluation.audit.figures import examples

    rows = [
        (each.recipe, each.kind, each.verdict, each.title, each.text[:EXAMPLE_CHARACTERS])
        for each in examples(report.verdicts, EXAMPLES)
    ]
    if rows:
        click.echo("\nExamples. The view `audits` has every verdict.\n")
        print_table(("recipe", "kind", "verdict", "title", "text"), rows)


def _warnings(report: "AuditReport") -> Iterator[str]:
    if report.unjudged:
        yield (
            f"The judge gave no answer for {amount(report.unjudged, 'item')}, which the figures "
            f"leave out. Its calls: {counted(report.faults)}. Try again, or another --judge-model."
        )
    if report.unmatched:
        yield (
            f"The figures leave out {amount(report.unmatched, 'reference fact')} of documents "
            "that the recipes have not finished. Ingest those, and run `afcs work --drain`."
        )
    if not report.is_trusted:
        yield f"{report.judge} failed the known cases, so distrust it. Use a larger --judge-model."
