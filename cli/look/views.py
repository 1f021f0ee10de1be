"""`afcs sql`, `facts` and `changes`: look at the views."""

import re
import sys
from datetime import datetime, timedelta
from functools import partial
from typing import Any

import click

from afcs_store.cli.options import section_type_option, status_option, title_option
from afcs_store.cli.output import (
    FACT_COLUMNS,
    csv_option,
    json_option,
    print_facts,
    print_rows,
    print_some,
)

_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days", "w": "weeks"}


def _moment(_context: click.Context, _option: click.Parameter, text: str | None) -> datetime | None:
    try:
        if ago := re.fullmatch(r"(\d+) ?([smhdw])", text or ""):
            return datetime.now().astimezone() - timedelta(**{_UNITS[ago[2]]: int(ago[1])})
        return datetime.fromisoformat(text).astimezone() if text else None
    except (ValueError, OverflowError):
        raise click.BadParameter("write it as 2027-01-31, 2027-01-31T12:00Z or 3d.") from None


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
@click.option(
    "--as-of", metavar="WHEN", callback=_moment, help="As they stood at a time, or 2h, 3d, 1w ago."
)
@click.option("--limit", type=click.IntRange(min=0), help="At most this many; 50 in a table.")
@json_option
@csv_option
def facts(as_json: bool, as_csv: bool, limit: int | None, **conditions: Any) -> None:
    """List the facts of today's text, or of an earlier time's."""
    from afcs_store import Store

    with Store() as store:
        print_facts(partial(store.facts, **conditions), limit, FACT_COLUMNS, as_json, as_csv)


@click.command()
@click.option(
    "--since", metavar="WHEN", callback=_moment, help="A date or time, or 2h, 3d, 1w ago."
)
@title_option
@json_option
@csv_option
def changes(since: datetime | None, title: str | None, as_json: bool, as_csv: bool) -> None:
    """Show what each edit added, retired, changed or renamed."""
    from afcs_store import Store

    shown = ("edit_id", "title", "change", "subject", "predicate", "old_value", "new_value")
    with Store() as store, store.changes(since, title) as rows:
        print_some(rows, shown, as_json, as_csv)
