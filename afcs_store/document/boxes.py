"""Makes even rows of a table's cells: spans expanded, and pictures and idle columns gone."""

import operator
import re
from collections.abc import Sequence
from typing import TypeAlias

from msgspec import Struct

from afcs_store.document.blocks import LeftOut
from afcs_store.document.holes import first_hole, hole_names, without_holes
from afcs_store.document.limits import Allowance
from afcs_store.document.marks import ICON
from afcs_store.document.rows import UNREAD
from afcs_store.document.text import normalise

_NO_TEXT = ("", UNREAD)
_OF_PICTURES = re.compile(
    r"(?i:flag|symbol|emblem|seal|(?:coat of )?arms|logo|image|picture|photo|portrait|ribbon|map)s?"
)


class Box(Struct, frozen=True, gc=False):
    """A cell before its spans are expanded."""

    text: str
    is_header: bool = False
    rowspan: int = 1
    colspan: int = 1
    marked: str = ""
    colour: str = ""
    has_picture: bool = False


Line: TypeAlias = Sequence[Box]
BLANK = Box("")
WHOLE_ROW = 0
"""The `colspan` of a box that covers its row, however wide the table is."""


def even_rows(lines: Sequence[Line], allowance: Allowance) -> tuple[list[list[Box]], list[LeftOut]]:
    """Return rows of one width, and what was left out of them."""
    grid = [line for line in _expand(lines, allowance) if _says_something(line)]
    pictures = _empty_pictures(grid)
    grid = _without_idle_columns(grid)
    if holes := _confine_holes(grid):
        grid = _without_idle_columns(grid)
    if grid and len(grid[0]) < 2:
        grid = [line for line in grid if line[0].text]
    return grid, pictures + holes


def _empty_pictures(grid: list[list[Box]]) -> list[LeftOut]:
    """Empty the cells whose text only names a picture, and count those that had a caption.

    They stand under a header such as "Flag", or beside all the rows with no header of their own.
    """
    lines = [line for line in grid if not is_full_width(line)]
    captions = set()
    for column, top in enumerate(lines[0] if lines else ()):
        is_of_pictures = _OF_PICTURES.fullmatch(top.text) is not None
        if not (is_of_pictures or top.has_picture or not top.text):
            continue
        for line in lines:
            box = line[column]
            is_beside = box.rowspan >= max(2, len(lines) - 2)
            is_icon = ICON in box.marked and not normalise(box.marked)
            if box.has_picture and box.text and (is_of_pictures or is_beside):
                captions.add(box)
                line[column] = Box("")
            elif is_icon and is_of_pictures:
                line[column] = Box("")
    return [LeftOut("picture")] * len(captions)


def _confine_holes(grid: list[list[Box]]) -> list[LeftOut]:
    """Let a hole cost only its cell, unless the row is short: then it may stand for several."""
    left_out = []
    for line in grid:
        if line[-1] is BLANK or is_full_width(line):
            continue
        for column, box in enumerate(line):
            if "⟦" in box.text and first_hole(box.text):
                left_out += [LeftOut(f"cell: {name}") for name in hole_names(box.text)]
                rest = without_holes(box.text) if all_headers(line) else ""
                line[column] = Box(rest or UNREAD, box.is_header)
    return left_out


def _expand(lines: Sequence[Line], allowance: Allowance) -> list[list[Box]]:
    """Put each box in every place that it covers."""
    grid: list[list[Box]] = []
    hanging: dict[int, tuple[Box, int]] = {}
    for number, line in enumerate(lines):
        row: list[Box] = []
        for box in line:
            while len(row) in hanging:
                row.append(hanging[len(row)][0])
            columns = box.colspan or 1
            if box.rowspan > 1 or columns > 1:
                places = columns * min(box.rowspan, len(lines) - number)
                allowance.take(places - 1, places * len(box.text))
            if box.rowspan > 1:
                for column in range(len(row), len(row) + columns):
                    hanging[column] = (box, number + box.rowspan - 1)
            row += [box] * columns
        if hanging:
            rest = range(len(row), max(hanging) + 1)
            allowance.take(len(rest), 0)
            row += [hanging[column][0] if column in hanging else BLANK for column in rest]
            hanging = {column: held for column, held in hanging.items() if held[1] > number}
        grid.append(row)
    width = max(map(len, grid), default=0)
    allowance.take(width * len(grid), 0)
    for row in grid:
        spans = len(row) == 1 and row[0].colspan == WHOLE_ROW
        row += [row[0] if spans else BLANK] * (width - len(row))
    return grid


def _says_something(line: Line) -> bool:
    """An empty row across the whole table ends a band."""
    return any(box.text for box in line) or (len(line) > 1 and line[0].colspan == WHOLE_ROW)


def _without_idle_columns(grid: list[list[Box]]) -> list[list[Box]]:
    """Drop the columns in which no text begins: spacers, pictures and overlong spans."""
    width = len(grid[0]) if grid else 0
    # Some formats repeat a spanning cell. In a row or two, equal cells can be chance.
    repeats = _same_text if len(grid) > 2 else operator.is_
    lines = [line for line in grid if not is_full_width(line)]

    def says_more(column: int) -> bool:
        if not column:
            return any(line[0].text not in _NO_TEXT for line in grid)
        return any(
            line[column].text not in _NO_TEXT and not repeats(line[column], line[column - 1])
            for line in grid
        )

    def is_spanned(column: int) -> bool:
        """Whether one text stands beside the header and every row, as pictures' captions do."""
        is_same = all(line[column].text == lines[0][column].text for line in lines)
        return len(lines) > 2 and lines[0][column].is_header and is_same

    kept = [column for column in range(width) if says_more(column)] or [0][:width]
    kept = [column for column in kept if not is_spanned(column)] or kept
    return grid if len(kept) == width else [[line[column] for column in kept] for line in grid]


def _same_text(one: Box, other: Box) -> bool:
    return one.text == other.text


def is_full_width(line: Line) -> bool:
    return len(line) > 1 and line[0] is line[-1]


def all_headers(line: Line) -> bool:
    return not is_full_width(line) and all(box.is_header or not box.text for box in line)
