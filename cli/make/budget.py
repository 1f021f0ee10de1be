"""`afcs annotate`, `prioritize` and `topup`: choose what a budget is spent on."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import click

from afcs_store.cli.make.ingest import cost_line
from afcs_store.cli.options import PATH
from afcs_store.cli.output import amount, json_option, print_result


@click.command()
@click.argument("files", metavar="FILE...", type=PATH, nargs=-1, required=True)
@click.option(
    "--on",
    type=click.Choice(["title", "source_id"]),
    default="title",
    help="The column that names each row's document (title).",
)
@json_option
def annotate(files: Sequence[Path], on: Literal["title", "source_id"], as_json: bool) -> None:
    """Add a file's columns to the documents' metadata.

    FILE is CSV, TSV, Parquet or JSON Lines, or one of Wikimedia's files of page views.
    """
    from afcs_store import Store

    with Store() as store:
        report = store.annotate(*files, on=on)
    told = (
        f"Annotated {amount(report.documents, 'document')}. "
        f"{report.unmatched:,} of {amount(report.rows, 'row')} named no document."
    )
    print_result(report, told, as_json)
    if not report.documents:
        raise click.ClickException(f"No row has a document's {on}. Ingest first, or change --on.")


@click.command(context_settings={"ignore_unknown_options": True})  # it may open with a minus
@click.argument("expression")
@json_option
def prioritize(expression: str, as_json: bool) -> None:
    """Order the queue by an SQL expression, highest first.

    It also holds for later work and later documents. Those for which it is NULL go last.
    """
    from afcs_store import Store

    with Store() as store:
        count = store.prioritize(expression)
    told = f"Gave {amount(count, 'document')} a priority. Any others go last."
    print_result({"documents": count}, told, as_json)


@click.command()
@click.option(
    "--realizations", type=int, required=True, metavar="N", help="Wordings of each fact, in all."
)
@click.option("--where", metavar="SQL", help="A condition on the documents view.")
@click.option("--dry-run", is_flag=True, help="Show the cost, and change nothing.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask first.")
@json_option
def topup(realizations: int, where: str | None, dry_run: bool, yes: bool, as_json: bool) -> None:
    """Queue more wordings of the same facts, keeping every sample."""
    from afcs_store import Store

    with Store() as store:
        if dry_run or not yes:
            cost = store.topup_cost(realizations, where)
            size = f"{amount(cost.facts, 'fact')} in {amount(cost.documents, 'document')}"
            summary = f"Would write more wordings of {size}.\n{cost_line(cost)}"
            if dry_run:
                print_result(cost, f"{summary}\nNothing was changed.", as_json)
                return
            if cost.documents:
                click.echo(summary, err=True)
                click.confirm("Queue that work?", abort=True, err=True)
        count = store.topup(realizations, where)
    queued = f"Queued {amount(count, 'document')}. Run `afcs work`."
    none = f"No document of the recipe afcs that you chose has fewer than {realizations}."
    print_result({"documents": count}, queued if count else none, as_json)
