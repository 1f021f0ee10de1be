"""`afcs ingest`: add or update documents, or show what that would cost."""

import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import click

from afcs_store.cli.make.sources import source_options
from afcs_store.cli.options import recipe_option
from afcs_store.cli.output import counted, json_option, print_result, printable, progress_bar

if TYPE_CHECKING:
    from afcs_store import Store
    from afcs_store.db.write.bill import Discard
    from afcs_store.db.write.topup import TopUp
    from afcs_store.ingest import Bill, IngestReport

FILES_NAMED = 10


@click.command()
@source_options
@recipe_option
@click.option("--dry-run", is_flag=True, help="Show the bill, and change nothing.")
@click.option("--mirror", is_flag=True, help="Remove documents that this whole dump lacks.")
@json_option
def ingest(sources: Sequence[str], as_json: bool, **options: Any) -> None:
    """Add or update documents, and queue the work that they need.

    SOURCE is a file, folder, pattern or URL, wiki:en:TITLE, or - for standard input.
    """
    from afcs_store import Store

    with Store() as store:
        report = ingest_with_progress(store, sources, **options)
    print_result(report, describe(report), as_json)
    if options["mirror"] and not report.can_mirror:
        cause = "has faults" if report.failed else "holds no documents"
        raise click.ClickException(f"Nothing was removed by --mirror, because the input {cause}.")
    sys.exit(bool(report.failed))


def ingest_with_progress(store: "Store", sources: Sequence[str], **options: Any) -> "IngestReport":
    with progress_bar() as bar:
        task = bar.add_task("Reading", total=None)

        def show(report: "IngestReport") -> None:
            bar.update(task, description=f"Reading: {counted(_changes(report))}")

        report = store.ingest(*sources, progress=show, **options)
    for fault in report.faults:
        click.echo(printable(str(fault)), err=True)
    if unread := report.unread_files:
        named = ", ".join(unread[:FILES_NAMED]) + (", ..." if unread[FILES_NAMED:] else "")
        click.echo(printable(f"Not read, since afcs knows no such format: {named}"), err=True)
    if unnamed := report.failed - len(report.faults):
        click.echo(f"And {unnamed:,} more faults.", err=True)
    return report


def describe(report: "IngestReport") -> str:
    from afcs_store.ingest import Bill

    lines = [f"Documents: {counted(_changes(report))}."]
    if report.spared:
        lines.append(
            f"Kept {report.spared:,} documents that this input lacks: they are newer than it, or "
            "came from other files of yours. `--source local` mirrors all of your own."
        )
    if report.kept_out:
        lines.append(
            "What you removed or rolled back stays out until `afcs remove --undo` or "
            "`afcs rollback --undo`."
        )
    if report.skipped:
        lines.append(f"Skipped: {counted(report.skipped)}.")
    if report.left_out:
        lines.append(f"Parts left out: {counted(report.left_out)}.")
    if isinstance(report, Bill):
        lines += [
            f"Would retire {report.facts_retired:,} facts and {report.samples_retired:,} samples, "
            f"and extract {report.segments_to_extract:,} segments.",
            cost_line(report),
            "Nothing was changed.",
        ]
    return "\n".join(lines)


def cost_line(cost: "Bill | Discard | TopUp") -> str:
    if cost.calls is None:
        return "The cost is unknown until this store has done some work."
    return (
        f"Would cost about {cost.calls:,} calls, {cost.prompt_tokens:,} prompt tokens "
        f"and {cost.output_tokens:,} output tokens."
    )


def _changes(report: "IngestReport") -> dict[str, int]:
    names = ("new", "changed", "unchanged", "older", "kept_out", "removed", "failed")
    return {name.replace("_", " "): getattr(report, name) for name in names}
