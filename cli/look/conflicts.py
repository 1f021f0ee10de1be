"""`afcs conflicts`: facts about one thing that disagree."""

import sys
from collections.abc import Mapping
from typing import Any

import click

from afcs_store.cli.options import model_options, open_store, title_option
from afcs_store.cli.output import amount, csv_option, json_option, print_some, printable

SHOWN = ("fact_id", "title", "statement", "other_fact_id", "other_title", "other_statement")


@click.command()
@title_option
@click.option("--stored", is_flag=True, help="List what earlier runs found, and ask no model.")
@model_options
@json_option
@csv_option
def conflicts(title: str | None, stored: bool, as_json: bool, as_csv: bool, **options: Any) -> None:
    """Find and list facts whose numbers or dates cannot both hold.

    It searches what has changed since its last run, and the verifier reads each new candidate.
    Nothing is rejected.
    """
    failures: Mapping[str, int] = {}
    with open_store(options) as store:
        if not stored:
            from afcs_store.workers.conflicts import find_conflicts

            report = find_conflicts(store)
            failures = report.failures
            click.echo(
                f"Searched {amount(report.documents, 'document')}. The verifier confirmed "
                f"{report.confirmed:,} of {amount(report.candidates, 'new candidate')}.",
                err=True,
            )
        with store.conflicts(title) as rows:
            print_some(rows, SHOWN, as_json, as_csv)
    for cause, count in failures.items():
        unread = f"No verdict on {amount(count, 'candidate')}: {cause}. Run it again."
        click.echo(printable(unread), err=True)
    sys.exit(bool(failures))
