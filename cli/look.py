"""`afcs sql`, `facts` and `changes`: look at the views."""

import re
import sys
from collections.abc import Sequence
from datetime import datetime, timedelta
from itertools import islice
from typing import TYPE_CHECKING, Any

import click

from afcs_store.cli.output import csv_option, json_option, print_rows

if TYPE_CHECKING:
    from afcs_store.db.reading import Rows

FACTS_SHOWN = 50
_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days", "w": "weeks"}

title_option = click.option("--title", help="Only this document's.")
section_type_option = click.option(
    "--section-type",
    type=click.Choice(["prose", "numeric", "list", "table", "infobox"]),
    help="Only facts from this kind of text.",
)
status_option = click.option(
    "--status",
    type=click.Choice(["pending", "supported", "unsupported", "not_found", "rejected"]),
    help="Only facts with this status.",
)


@click.command()
@click.argument("query")
@json_option
@csv_option
def sql(query: str, as_json: bool, as_csv: bool) -> None:
    """Run a read-only QUERY on the views. With -, read it from standard input."""
    from afcs_store import Store

    text = sys.stdin.buffer.read().decode("utf-8-sig", "surrogateescape") if query == "-" else query
    with Store() as store, store.sql(text) as rows:
        print_rows(rows.columns, rows, as_json, as_csv)


@click.command()
@title_option
@section_type_option
@click.option(
    "--value-type",
    type=click.Choice(["date", "number", "name", "text"]),
    help="Only facts with such a value.",
)
@status_option
@click.option("--recipe", metavar="NAME", help="Only this recipe's.")
@click.option("--where", metavar="SQL", help="A condition on the facts view.")
@click.option("--limit", type=click.IntRange(min=0), help="At most this many; 50 in a table.")
@json_option
@csv_option
def facts(as_json: bool, as_csv: bool, limit: int | None, **conditions: Any) -> None:
    """List current facts."""
    from afcs_store import Store

    most = FACTS_SHOWN if limit is None and not (as_json or as_csv) else None
    shown = ("id", "title", "section_type", "status", "statement")
    with Store() as store, store.facts(limit=most + 1 if most else limit, **conditions) as rows:
        print_some(rows, shown, as_json, as_csv, most)
        if next(iter(rows), None):
            click.echo(f"These are the first {most}. --limit shows more.", err=True)


def _moment(_context: click.Context, _option: click.Parameter, text: str | None) -> datetime | None:
    try:
        if ago := re.fullmatch(r"(\d+) ?([smhdw])", text or ""):
            return datetime.now().astimezone() - timedelta(**{_UNITS[ago[2]]: int(ago[1])})
        return datetime.fromisoformat(text).astimezone() if text else None
    except (ValueError, OverflowError):
        raise click.BadParameter("write it as 2027-01-31, 2027-01-31T12:00Z or 3d.") from None


@click.command()
@click.option(
    "--since", metavar="WHEN", callback=_moment, help="A date or time, or 2h, 3d, 1w ago."
)
@title_option
@json_option
@csv_option
def changes(since: datetime | None, title: str | None, as_json: bool, as_csv: bool) -> None:
    """Show the facts that each edit added, retired or changed."""
    from afcs_store import Store

    shown = ("edit_id", "title", "change", "subject", "predicate", "old_value", "new_value")
    with Store() as store, store.changes(since, title) as rows:
        print_some(rows, shown, as_json, as_csv)


def print_some(
    rows: "Rows", shown: Sequence[str], as_json: bool, as_csv: bool, most: int | None = None
) -> None:
    """A table has room for a few columns; JSON and CSV get all."""
    columns = rows.columns if as_json or as_csv else shown
    indexes = [rows.columns.index(name) for name in columns]
    chosen = ([row[index] for index in indexes] for row in islice(rows, most))
    print_rows(columns, chosen, as_json, as_csv)
