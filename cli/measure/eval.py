"""`afcs eval`: test a model on labelled files."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from afcs_store.cli.measure.qa import qa
from afcs_store.cli.options import PATH, model_options, stacked
from afcs_store.cli.output import (
    amount,
    end_with,
    jobs_bar,
    json_option,
    print_json,
    printable,
    progress_bar,
)

if TYPE_CHECKING:
    from afcs_store.evaluation.recall import RecallReport

_options = stacked(
    click.argument("file", type=PATH),
    click.option(
        "--recipe", metavar="NAME", default="afcs", show_default=True, help="Whose stages run."
    ),
    click.option(
        "--threshold", type=click.FloatRange(0, 1), help="The score from which a fact is supported."
    ),
    click.option("--split", type=click.Choice(["tune", "test"]), help="Only this half of FILE."),
    click.option("--limit", type=click.IntRange(min=1), metavar="N", help="Only the first N."),
    model_options,
    json_option,
)


@click.group()
def eval() -> None:
    """Test a model on labelled files. Your store is left as it is.

    \b
    For these two, FILE is JSON Lines, and each line may have `id` and `title`.
      verify   evidence, claim, and optionally label and kind
               label: supported, refuted or not_enough_info
               kind: prose, table or infobox
      extract  text and gold: [{answer} or {statement}]
               or html and grid: [[cell]], header first
    """


eval.add_command(qa)


@eval.command()
@_options
@click.option(
    "--free-checks/--no-free-checks",
    default=True,
    help="Without them, the verifier alone decides.",
)
def verify(file: Path, as_json: bool, **options: Any) -> None:
    """Verify the claims in FILE, and compare with its labels if it has any."""
    from afcs_store.workers import evaluate_verify

    with progress_bar() as bar:
        bar.add_task("Verifying", total=None)
        report = evaluate_verify(file, **options)
    decisions = report.decisions
    for decision in decisions if as_json else ():
        print_json(decision)
    supported = sum(decision.supported for decision in decisions)
    click.echo(
        f"{printable(report.verifier)} supports {supported:,} of {len(decisions):,} claims.",
        err=as_json,
    )
    if report.agreement:
        click.echo(report.agreement, err=as_json)
    end_with(sum(decision.score is None for decision in decisions), "claims")


@eval.command()
@_options
@click.option("--samples", is_flag=True, help="Generate too, and look for the gold in the samples.")
def extract(file: Path, as_json: bool, **options: Any) -> None:
    """Extract and verify facts from the texts or tables in FILE, and look for its gold."""
    from afcs_store.workers import evaluate_extract

    with jobs_bar("Extracting") as show:
        report = evaluate_extract(file, progress=show, **options)
    print_json(report) if as_json else click.echo(printable("\n".join(_describe(report))))
    end_with(report.failures, "tasks, segments or facts")


def _describe(report: "RecallReport") -> Iterator[str]:
    items = amount(report.items, "item")
    yield f"{items} with the recipe {report.recipe}, in {report.seconds:.0f} s."
    yield f"Gold found in supported facts: {report.in_facts}"
    if report.in_samples:
        yield f"Gold found in samples: {report.in_samples}"
    yield f"Facts supported: {report.supported}"
    if report.facts_per_sentence is not None:
        yield f"Supported facts a sentence: {report.facts_per_sentence:.1f}"
    if report.median_fact_words is not None:
        yield f"Median fact length: {report.median_fact_words:g} words"
    for used in report.usage:
        yield (
            f"Tokens to {used.stage} with {used.model}: {used.prompt_tokens:,} prompt and "
            f"{used.output_tokens:,} output, in {used.calls:,} calls"
        )
