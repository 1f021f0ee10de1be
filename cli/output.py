"""Prints results as a table, CSV or JSON. Text from articles and models stays text in each."""

import csv
import json
import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from decimal import Decimal
from itertools import islice
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from rich.progress import Progress

ROWS_PER_PAGE = 1000
"""A table is laid out a page at a time, so that a large result streams."""

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object a line.")
csv_option = click.option("--csv", "as_csv", is_flag=True, help="Print CSV.")


def printable(text: str) -> str:
    """Spell out the characters that a terminal would obey."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)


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
        writer.writerows(map(_inert, row) for row in rows)
        stream.flush()  # here, where click sees a broken pipe
    else:
        print_table(columns, rows)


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
            table.add_row(*(Text(printable(_text(value))) for value in row))
        with console.capture() as captured:
            console.print(table)
        click.echo("\n".join(line.rstrip() for line in captured.get().splitlines()))
        is_first = False


def counted(counts: Mapping[str, int], most: int = 8) -> str:
    """Such as "12 supported, 3 pending", largest first."""
    ranked = sorted(counts.items(), key=lambda item: -item[1])
    if rest := sum(count for _, count in ranked[most:]):
        ranked[most:] = [("other", rest)]
    return printable(", ".join(f"{count:,} {name}" for name, count in ranked if count)) or "none"


@contextmanager
def progress_bar() -> Iterator["Progress"]:
    """On standard error, and only where that is a terminal."""
    from rich import progress
    from rich.console import Console

    console = Console(stderr=True)
    columns = (
        progress.TextColumn("{task.description}"),
        progress.BarColumn(bar_width=20),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(compact=True),
    )
    with progress.Progress(
        *columns,
        console=console,
        transient=True,
        disable=not console.is_terminal,
        speed_estimate_period=300,
    ) as bar:
        yield bar


def _distinct(columns: Sequence[str]) -> list[str]:
    """A query can name two columns alike, and an object cannot."""
    return [f"{name}_{i + 1}" if name in columns[:i] else name for i, name in enumerate(columns)]


def _encodable(value: Any) -> object:
    return dict(value) if isinstance(value, Mapping) else str(value)


def _text(value: object) -> str:
    match value:
        case None:
            return ""
        case float():
            return f"{value:.6g}"
        case list() if all(isinstance(part, str) for part in value):
            return " > ".join(value)  # as a section path reads
        case list() | dict():
            return json.dumps(value, ensure_ascii=False, default=str)
        case bytes():
            return value.hex()
        case _:
            return str(value)


def _inert(value: object) -> object:
    """A spreadsheet runs a cell that opens like a formula."""
    if value is None or isinstance(value, int | float | Decimal):
        return value
    text = printable(_text(value))
    is_formula = text.lstrip().startswith(tuple("=+-@＝＋－＠"))
    return f"'{text}" if is_formula and not re.fullmatch(r"[-+][\d.,]+", text) else text
