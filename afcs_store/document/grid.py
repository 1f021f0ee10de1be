"""Turns the cells of a table, as its source has them, into a header, bands and even rows."""

import re
from collections.abc import Iterator, Sequence
from typing import TypeAlias

from msgspec import Struct

from afcs_store.document.blocks import Block, Paragraph, Row, Table
from afcs_store.document.limits import Allowance
from afcs_store.document.rows import LINE_BREAK

STACKED = " / "
"""What stands between the levels of a stacked header."""

_LONGEST_BAND = 100
_LEVELS = 3
_FIGURE = re.compile(r"[-−+–(]?[$€£]?[0-9][0-9,.:–\- ]*%?\)?")
_YEAR = re.compile(r"(?:1[0-9]|20)[0-9][0-9](?:[–-][0-9]+)?")
_TOTAL = re.compile(r"(?:\w+ )?totals?\b", re.IGNORECASE)


class Box(Struct, frozen=True, gc=False):
    """A cell before its spans are expanded."""

    text: str
    is_header: bool = False
    rowspan: int = 1
    colspan: int = 1


Line: TypeAlias = Sequence[Box]
_BLANK = Box("")
WHOLE_ROW = 0
"""The `colspan` of a box that covers its row, however wide the table is."""


def table_blocks(lines: Sequence[Line], allowance: Allowance, caption: str = "") -> Iterator[Block]:
    """The table, then the notes that close it as paragraphs."""
    grid = [line for line in _expand(lines, allowance) if _says_something(line)]
    grid = _without_idle_columns(grid)
    if grid and len(grid[0]) < 2:
        grid = [line for line in grid if any(box.text for box in line)]
    end = len(grid)
    while end and _is_full_width(grid[end - 1]):
        end -= 1
    body, notes = grid[:end], [line[0].text for line in grid[end:]]
    if len(body) > 1 and _is_full_width(body[0]) and _is_title(body[0][0], body[1]):
        caption = ": ".join(filter(None, (caption, _one_line(body.pop(0)[0].text))))
    if body:
        yield _table(body, caption)
    elif caption:
        yield Paragraph(caption)
    yield from map(Paragraph, notes)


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
            row += [hanging[column][0] if column in hanging else _BLANK for column in rest]
            hanging = {column: held for column, held in hanging.items() if held[1] > number}
        grid.append(row)
    width = max(map(len, grid), default=0)
    allowance.take(width * len(grid), 0)
    for row in grid:
        spans = len(row) == 1 and row[0].colspan == WHOLE_ROW
        row += [row[0] if spans else _BLANK] * (width - len(row))
    return grid


def _says_something(line: Line) -> bool:
    """An empty row across the whole table ends a band."""
    return any(box.text for box in line) or (len(line) > 1 and line[0].colspan == WHOLE_ROW)


def _without_idle_columns(grid: list[list[Box]]) -> list[list[Box]]:
    """Drop the columns in which no text begins: spacers, pictures and overlong spans."""
    width = len(grid[0]) if grid else 0
    kept = [
        column
        for column in range(width)
        if any(
            line[column].text and (column == 0 or line[column] is not line[column - 1])
            for line in grid
        )
    ]
    return grid if len(kept) == width else [[line[column] for column in kept] for line in grid]


def _is_full_width(line: Line) -> bool:
    return len(line) > 1 and line[0] is line[-1]


def _is_title(box: Box, below: Line) -> bool:
    return len(box.text) <= 3 * _LONGEST_BAND and (_is_full_width(below) or _all_headers(below))


def _is_band(text: str) -> bool:
    """Whether a row that is one cell names the rows below, rather than remarks on the one above."""
    return len(text) <= _LONGEST_BAND and not (text.endswith(".") and text.count(" ") > 3)


def _all_headers(line: Line) -> bool:
    return not _is_full_width(line) and all(box.is_header or not box.text for box in line)


def _names_columns(line: Line) -> bool:
    """Below the top, header cells are also how totals and winners are stressed."""
    texts = [box.text for box in line if box.text]
    figures = sum(bool(_FIGURE.fullmatch(text)) and not _YEAR.fullmatch(text) for text in texts)
    return _all_headers(line) and len(texts) > 1 and not figures and not _TOTAL.match(texts[0])


def _one_line(text: str) -> str:
    return text.replace(LINE_BREAK, " ")


def _stack(lines: Sequence[Line]) -> tuple[str, ...]:
    return tuple(
        STACKED.join(dict.fromkeys(_one_line(box.text) for box in column if box.text))
        for column in zip(*lines, strict=True)
    )


def _header_height(grid: Sequence[Line]) -> int:
    """A second header row refines a first one that has spans. Any other is data in bold."""
    height = 0
    while height < len(grid) - 1 and _all_headers(grid[height]):
        if height and not (_has_groups(grid[height - 1]) or _names_columns(grid[height])):
            break
        height += 1
    return height


def _has_groups(line: Line) -> bool:
    texts = [box.text for box in line]
    return len(set(texts)) < len(texts)


def _table(grid: Sequence[Line], caption: str) -> Table:
    height = _header_height(grid)
    body = _Body(grid[:height], len(grid[0]))
    end = len(grid)
    while end > height + 1 and body.repeats_top(grid[end - 1]):
        end -= 1
    for line in grid[height : end - 1]:
        body.add(line)
    body.add_data(grid[end - 1], is_last=True)
    return Table(caption, body.top, tuple(body.rows))


class _Body:
    """A table's rows so far, and the header and band that the next one will fall under."""

    def __init__(self, header_lines: Sequence[Line], width: int) -> None:
        self._unnamed = ("",) * width
        self.top = _stack(header_lines) or self._unnamed
        self.rows: list[Row] = []
        self._repeats = {_stack([line]) for line in header_lines}
        self._header = self.top
        self._band: tuple[str, ...] = ()
        self._next_band: list[str] = []
        self._next_header: list[Line] = []

    def add(self, line: Line) -> None:
        if _is_full_width(line):
            self._add_full_width(line[0].text)
        elif self.repeats_top(line):
            self._header = self.top
        elif line[-1].is_header and _names_columns(line) and len(self._next_header) < _LEVELS:
            self._next_header.append(line)
        else:
            self.add_data(line)

    def add_data(self, line: Line, is_last: bool = False) -> None:
        if self._next_header or self._next_band:
            self._header = _stack(self._next_header) or self._header
            self._band = tuple(filter(None, self._next_band))
            self._next_header, self._next_band = [], []
        # A closing total belongs to the whole table, not to the last band.
        band = () if is_last and _TOTAL.match(line[0].text) else self._band
        header = () if self._header == self.top else self._header
        self.rows.append(Row(tuple([box.text for box in line]), band, header))

    def repeats_top(self, line: Line) -> bool:
        return line[-1].is_header and _stack([line]) in self._repeats

    def _add_full_width(self, text: str) -> None:
        if self.rows and not _is_band(text):
            about = LINE_BREAK.join(filter(None, self.rows[-1].cells[:3]))[:_LONGEST_BAND]
            self._add_remark(text, (*self._band, about.strip()))
            return
        self._next_band.append(_one_line(text))
        if len(self._next_band) > _LEVELS and (surplus := self._next_band.pop(0)):
            self._add_remark(surplus, ())

    def _add_remark(self, text: str, labels: tuple[str, ...]) -> None:
        """It belongs to no column, so it gets a header with no names."""
        header = () if self.top == self._unnamed else self._unnamed
        self.rows.append(Row((text, *self._unnamed[1:]), labels, header))
