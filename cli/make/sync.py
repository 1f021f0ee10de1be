"""`afcs sync`: follow a live wiki."""

import sys
from typing import TYPE_CHECKING, Any

import click

from afcs_store.cli.make import ingest
from afcs_store.cli.options import given, recipe_option
from afcs_store.cli.output import json_option, print_json, printable, progress_bar

if TYPE_CHECKING:
    from afcs_store.sync import SyncReport

_SECONDS = click.FloatRange(0, 10**7)


@click.command()
@click.option(
    "--all", "all_pages", is_flag=True, help="Also add changed articles that the store lacks."
)
@click.option("--follow", is_flag=True, help="Keep going, until stopped.")
@click.option(
    "--settle", type=_SECONDS, metavar="SECONDS", help="How long an edit must stand (600)."
)
@click.option(
    "--interval",
    type=_SECONDS,
    metavar="SECONDS",
    help="The pause between rounds of --follow (60).",
)
@click.option("--compare", is_flag=True, help="Compare every page's revision with the wiki's.")
@click.option(
    "--since", type=click.DateTime(), metavar="TIME", help="Read the feed from this time."
)
@click.option(
    "--wiki", "languages", metavar="CODE", multiple=True, help="A Wikipedia. Can be repeated."
)
@click.option("--source", metavar="NAME", help="The name that its pages were ingested under.")
@recipe_option
@json_option
def sync(as_json: bool, **options: Any) -> None:
    """Bring the store's wiki pages up to date, and queue their work.

    Needs AFCS_CONTACT: an email address or URL at which the wiki's operators can reach you.
    """
    from afcs_store import Store

    with Store() as store, progress_bar() as bar:
        task = bar.add_task("Reading recent changes", total=None)

        def show(report: "SyncReport") -> None:
            bar.update(task, description=f"Checked {report.pages_checked:,} pages")

        def tell(report: "SyncReport") -> None:
            bar.stop()
            for fault in report.faults:
                click.echo(printable(str(fault)), err=True)
            if report.pages_checked or not options["follow"]:
                print_json(report) if as_json else click.echo(describe(report))

        report = store.sync(progress=show, on_round=tell, **given(options))
    sys.exit(bool(report.failed))


def describe(report: "SyncReport") -> str:
    read = f"Read {report.changes_read:,} changes, and checked {report.pages_checked:,} pages."
    waiting = f" {report.waiting:,} left for the next sync." if report.waiting else ""
    return f"{read}{waiting}\n{ingest.describe(report)}"
