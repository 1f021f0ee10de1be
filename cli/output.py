"""Prints results as a table, CSV or JSON. Text from articles and models stays text in each."""

import csv
import json
import logging
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from decimal import Decimal
from itertools import chain, islice
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from rich.progress import Progress

    from afcs_store.db.read.reading import Rows
    from afcs_store.workers import WorkReport

ROWS_PER_PAGE = 1000
"""A table is laid out a page at a time, so that a large result streams."""
FACTS_SHOWN = 50
FACT_COLUMNS = ("id", "title", "section_type", "status", "statement")

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object a line.")
csv_option = click.option("--csv", "as_csv", is_flag=True, help="Print CSV.")


def printable(text: str) -> str:
    """Spell out the characters that a terminal would obey."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)


class PrintableFormatter(logging.Formatter):
    """A warning can quote a server or a document."""

    def format(self, record: logging.LogRecord) -> str:
        return printable(super().format(record))


def print_json(value: object) -> None:
    """JSON leaves some control characters as they are, so those are escaped here."""
    from msgspec.json import Encoder

    text = Encoder(enc_hook=_encodable, decimal_format="number").encode(value).decode()
    click.echo(_CONTROL.sub(lambda match: f"\\u{ord(match[0]):04x}", text).encode())


def print_result(record: object, description: str, as_json: bool) -> None:
    if as_json:
        print_json(record)
    else:
        click.echo(description)


def print_rows(
    columns: Sequence[str], rows: Iterable[Sequence[object]], as_json: bool, as_csv: bool = False
) -> None:
    if as_json and as_csv:
        raise click.UsageError("--json and --csv cannot be given together. Choose one.")
    if as_json:
        names = _distinct(columns)
        for row in rows:
            print_json(dict(zip(names, row, strict=True)))
    elif as_csv:
        stream = click.open_file("-", "w", encoding="utf-8")
        writer = csv.writer(stream, lineterminator="\n")
        writer.writerow(map(_inert, columns))
        writer.writerows(map(_inert, row, columns) for row in rows)
        stream.flush()  # here, where click sees a broken pipe
    else:
        print_table(columns, rows)


def print_some(
    rows: "Rows", shown: Sequence[str], as_json: bool, as_csv: bool, most: int | None = None
) -> None:
    """A table has room for a few columns; JSON and CSV get all."""
    columns = rows.columns if as_json or as_csv else shown
    indexes = [rows.columns.index(name) for name in columns]
    chosen = ([row[index] for index in indexes] for row in islice(rows, most))
    first = list(islice(chosen, 1))
    if first or as_json or as_csv:
        print_rows(columns, chain(first, chosen), as_json, as_csv)
    else:
        click.echo("Nothing was found.", err=True)


def print_facts(
    query: Callable[..., "Rows"],
    limit: int | None,
    shown: Sequence[str],
    as_json: bool,
    as_csv: bool = False,
) -> None:
    """Without a limit, a table stops after a screenful and says so. `query` takes a `limit`."""
    most = FACTS_SHOWN if limit is None and not (as_json or as_csv) else None
    with query(limit=most + 1 if most else limit) as rows:
        print_some(rows, shown, as_json, as_csv, most)
        if next(iter(rows), None):
            click.echo(f"These are the first {most}. --limit shows more.", err=True)


def print_table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    console = Console(width=None if sys.stdout.isatty() else 10_000)
    rest, is_first = iter(rows), True
    while (page := list(islice(rest, ROWS_PER_PAGE))) or is_first:
        table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, show_header=is_first)
        for index, name in enumerate(columns):
            is_number = any(isinstance(row[index], int | float | Decimal) for row in page)
            table.add_column(
                Text(printable(name)), justify="right" if is_number else "left", overflow="fold"
            )
        for row in page:
            table.add_row(*(Text(printable(text)) for text in map(_text, row, columns)))
        with console.capture() as captured:
            console.print(table)
        click.echo("\n".join(line.rstrip() for line in captured.get().splitlines()))
        is_first = False


def amount(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def counted(counts: Mapping[str, int], most: int = 8) -> str:
    """Such as "12 supported, 3 pending", largest first."""
    ranked = sorted(counts.items(), key=lambda item: -item[1])
    if rest := sum(count for _, count in ranked[most:]):
        ranked[most:] = [("other", rest)]
    return printable(", ".join(f"{count:,} {name}" for name, count in ranked if count)) or "none"


@contextmanager
def progress_bar(time_left: bool = True) -> Iterator["Progress"]:
    """On standard error, and only where that is a terminal."""
    from rich import progress
    from rich.console import Console

    console = Console(stderr=True)
    columns = (
        progress.TextColumn("{task.description}"),
        progress.BarColumn(bar_width=20),
        progress.TaskProgressColumn(),
        *([progress.TimeRemainingColumn(compact=True)] if time_left else []),
    )
    with progress.Progress(
        *columns,
        console=console,
        transient=True,
        disable=not console.is_terminal,
        speed_estimate_period=300,
    ) as bar:
        yield bar


@contextmanager
def counting_bar(label: str) -> Iterator[Callable[[int, int], None]]:
    """Gives a function to tell how much is done, and of how much."""
    with progress_bar() as bar:
        task = bar.add_task(label, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total or None)


@contextmanager
def jobs_bar(label: str) -> Iterator[Callable[["WorkReport"], None]]:
    with counting_bar(label) as show:
        yield lambda done: show(done.jobs, done.jobs + done.jobs_left)


def end_with(failures: int, what: str) -> None:
    """Exit, with 1 if a model that is being measured left anything unanswered."""
    if failures:
        click.echo(
            f"The model gave no usable reply for {failures:,} {what}, which count against it.",
            err=True,
        )
    sys.exit(bool(failures))


def _distinct(columns: Sequence[str]) -> list[str]:
    """A query can name two columns alike, and an object cannot."""
    return [f"{name}_{i + 1}" if name in columns[:i] else name for i, name in enumerate(columns)]


def _encodable(value: Any) -> object:
    return dict(value) if isinstance(value, Mapping) else str(value)


def _text(value: object, column: str) -> str:
    match value:
        case None:
            return ""
        case float():
            return f"{value:.6g}"
        case list() if column == "section_path":
            return " > ".join(map(str, value))
        case list() | dict():
            return json.dumps(value, ensure_ascii=False, default=str)
        case bytes():
            return value.hex()
        case _:
            return str(value)


def _inert(value: object, column: str = "") -> object:
    """A spreadsheet runs a cell that opens like a formula."""
    if value is None or isinstance(value, int | float | Decimal):
        return value
    text = printable(_text(value, column))
    is_formula = text.lstrip().startswith(tuple("=+-@＝＋－＠"))
    return f"'{text}" if is_formula and not re.fullmatch(r"[-+][\d.,]+", text) else text
