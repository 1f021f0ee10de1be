"""The pipe rows that hold table rows and infobox fields in a document's text."""

import re
from collections.abc import Iterable
from typing import NamedTuple

LINE_BREAK = " · "
"""What stands between the lines or list items of one cell."""

UNREAD = "?"
"""What stands in a cell that could not be read. The rest of its row is still good."""

_CELL = re.compile(r"\| (.*?) (?=\|)")


class Cell(NamedTuple):
    """A cell's text, and where it stands in its row."""

    text: str
    start: int
    end: int


def write_row(cells: Iterable[str]) -> str:
    """Join cells, each one line with no space at its ends."""
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"


def read_row(row: str) -> list[Cell]:
    """Undo `write_row`. An escaped pipe follows a backslash, so it never ends a cell."""
    return [Cell(cell[1].replace(r"\|", "|"), *cell.span(1)) for cell in _CELL.finditer(row)]


def cell_texts(row: str) -> list[str]:
    """Like `read_row`, but quicker where the places are not needed."""
    return [cell.replace(r"\|", "|") for cell in row[2:-2].split(" | ")]
