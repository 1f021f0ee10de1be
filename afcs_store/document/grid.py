"""Turns the cells of a table, as its source has them, into a header, bands and even rows."""

import operator
import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import TypeAlias

from msgspec import Struct
from msgspec.structs import replace

from afcs_store.document.blocks import Block, Key, LeftOut, Paragraph, Row, Table
from afcs_store.document.holes import first_hole, hole_names, without_holes
from afcs_store.document.keys import row_keys
from afcs_store.document.limits import Allowance
from afcs_store.document.marks import ICON, if_marked
from afcs_store.document.rows import LINE_BREAK, UNREAD
from afcs_store.document.text import names, normalise

STACKED = " / "
"""What stands between the levels of a stacked header."""

_LONGEST_BAND = 100
_NO_TEXT = ("", UNREAD)
_LEVELS = 3
_LARGEST_KEY = 40
_FIGURE = re.compile(r"[-−+–(]?[$€£]?[0-9][0-9,.:–\- ]*%?\)?")
_YEAR = re.compile(r"(?:1[0-9]|20)[0-9][0-9](?:[–-][0-9]+)?")
_AMOUNT = re.compile(r"[0-9][,.][0-9]")
_DITTO_MARKS = names("""", 〃, ″, ”, “, „, », -"-, —"—, –"–, do., ditto, Ditto""")
_OF_PICTURES = re.compile(
    r"(?i:flag|symbol|emblem|seal|(?:coat of )?arms|logo|image|picture|photo|portrait|ribbon|map)s?"
)
_TOTAL = re.compile(r"(?:\w+ )?totals?\b", re.IGNORECASE)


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
_BLANK = Box("")
WHOLE_ROW = 0
"""The `colspan` of a box that covers its row, however wide the table is."""


def table_blocks(lines: Sequence[Line], allowance: Allowance, caption: str = "") -> Iterator[Block]:
    """Yield the table, then the notes that close it as paragraphs."""
    keys = _keys(lines)
    lines, left_out = _without_captions(lines)
    grid = [line for line in _expand(lines, allowance) if _says_something(line)]
    _empty_picture_columns(grid)
    grid = _without_idle_columns(grid)
    yield from left_out
    if holes := _confine_holes(grid):
        yield from holes
        grid = _without_idle_columns(grid)
    if grid and len(grid[0]) < 2:
        grid = [line for line in grid if line[0].text]
    end = len(grid)
    while end and _is_full_width(grid[end - 1]):
        end -= 1
    body, notes = grid[:end], [line[0] for line in grid[end:]]
    _find_header(body)
    if len(body) > 1 and _is_full_width(body[0]) and _is_title(body[0][0], body[1]):
        caption = ": ".join(filter(None, (caption, _one_line(body.pop(0)[0].text))))
    if body:
        yield replace(_table(body, caption), keys=keys)
    elif caption:
        yield Paragraph(caption)
    yield from (Paragraph(box.text, box.marked, "note" if body else "") for box in notes)


def _keys(lines: Sequence[Line]) -> tuple[Key, ...]:
    """Read a small table as a key, if each of its rows of data can be one."""
    keys: list[Key] = []
    for number, line in enumerate(lines if len(lines) <= _LARGEST_KEY else ()):
        if len(line) > 1 and not number and all(box.is_header for box in line):
            continue
        found = row_keys([(box.text, box.colour) for box in line])
        if not found and sum(bool(box.text) for box in line) > 1:
            return ()
        keys += found
    return tuple(keys)


def _without_captions(lines: Sequence[Line]) -> tuple[Sequence[Line], list[LeftOut]]:
    """Empty the cells of pictures that stand beside all the rows, and so belong to none."""
    rows = max(2, sum(len(line) > 1 and not line[-1].is_header for line in lines) - 1)
    beside = {b for line in lines for b in line if b.has_picture and b.rowspan >= rows and b.text}
    if beside:
        lines = [
            [replace(b, text="", marked="") if b in beside else b for b in line] for line in lines
        ]
    return lines, [LeftOut("picture")] * len(beside)


def _empty_picture_columns(grid: list[list[Box]]) -> None:
    """Under a header such as "Flag", an icon is itself the value, and its name is none."""
    top = next((line for line in grid if not _is_full_width(line)), [])
    for column in (at for at, box in enumerate(top) if _OF_PICTURES.fullmatch(box.text)):
        for line in grid:
            if ICON in line[column].marked and not normalise(line[column].marked):
                line[column] = Box("")


def _confine_holes(grid: list[list[Box]]) -> list[LeftOut]:
    """Let a hole cost only its cell, unless the row is short: then it may stand for several."""
    left_out = []
    for line in grid:
        if line[-1] is _BLANK or _is_full_width(line):
            continue
        for column, box in enumerate(line):
            if "⟦" in box.text and first_hole(box.text):
                left_out += [LeftOut(f"cell: {name}") for name in hole_names(box.text)]
                rest = without_holes(box.text) if _all_headers(line) else ""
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
    # Some formats repeat a spanning cell. In a row or two, equal cells can be chance.
    repeats = _same_text if len(grid) > 2 else operator.is_

    lines = [line for line in grid if not _is_full_width(line)]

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


def _is_full_width(line: Line) -> bool:
    return len(line) > 1 and line[0] is line[-1]


def _find_header(grid: list[list[Box]]) -> None:
    """Mark the header rows that the source writes in plain cells."""
    rows = [at for at, line in enumerate(grid) if not _is_full_width(line)]
    if len(rows) < 2 or _all_headers(grid[rows[0]]):
        return
    top, *below = (grid[at] for at in rows)
    if _runs_through_years(top) and not _runs_through_years(below[0]):
        headers = [at for at in rows if grid[at][0].text == top[0].text]
    else:
        headers = rows[:1] if _names_figures(top, below) or _has_empty_corner(top, below) else []
    for at in headers:
        grid[at] = [replace(box, is_header=True) for box in grid[at]]


def _runs_through_years(line: Line) -> bool:
    years = [box.text for box in line[1:] if box.text]
    in_order = sorted(set(years)) in (years, years[::-1])
    return len(years) > 1 and in_order and all(map(_YEAR.fullmatch, years))


def _has_empty_corner(top: Line, below: Sequence[Line]) -> bool:
    """Whether only the first cell is empty, where the names of rows and of columns meet."""
    texts = [box.text for box in top]
    is_named = len(top) > 2 and all(texts[1:]) and len(set(texts)) == len(texts)
    return is_named and not texts[0] and len(below) > 1 and all(line[0].text for line in below)


def _names_figures(top: Line, below: Sequence[Line]) -> bool:
    """Whether a row of words stands over a column of figures, and is no field like the others."""
    is_field = top[0].text.endswith(":") or (top[0].is_header and not top[-1].is_header)
    if len(below) < 2 or is_field or any(_FIGURE.fullmatch(box.text) for box in top):
        return False
    return any(
        any(map(str.isalpha, box.text)) or box.text in ("%", "#")
        for column, box in enumerate(top)
        if all(_FIGURE.fullmatch(line[column].text) for line in below)
    )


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
        line = grid[height]
        has_amounts = any(_FIGURE.fullmatch(b.text) and _AMOUNT.search(b.text) for b in line)
        refines = height and _has_groups(grid[height - 1]) and not has_amounts
        if height and not (refines or _names_columns(line)):
            break
        height += 1
    return height


def _has_groups(line: Line) -> bool:
    texts = [box.text for box in line]
    return len(set(texts)) < len(texts)


def _table(grid: Sequence[Line], caption: str) -> Table:
    height = _header_height(grid)
    top, lines = grid[:height], list(grid[height:])
    width = _period(_stack(top)) or len(grid[0])
    if width < len(grid[0]):
        top, lines = [line[:width] for line in top], list(_one_list(lines, width))
    body = _Body(top, width)
    while len(lines) > 1 and body.repeats_top(lines[-1]):
        lines.pop()
    lines = _without_dittos(lines)
    for line in lines[:-1]:
        body.add(line)
    for line in lines[-1:]:
        body.add_data(line, is_last=True)
    marked = " ".join(box.marked for line in top for box in line if box.marked)
    return Table(caption, body.top, tuple(body.rows), marked=marked)


def _period(header: tuple[str, ...]) -> int:
    """Return the width of each list where a header repeats itself, and otherwise 0."""
    for width in range(2, len(header) // 2 + 1):
        is_repeated = not len(header) % width and header[width:] == header[:-width]
        if is_repeated and len(set(header[:width])) > 1:
            return width
    return 0


def _one_list(lines: Sequence[Line], width: int) -> Iterator[Line]:
    """Put lists that stand side by side one below the other, between each two bands."""
    for is_band, group in groupby(lines, key=_is_full_width):
        run = list(group)
        for start in range(0, width if is_band else len(run[0]), width):
            parts = [line[start : start + width] for line in run]
            yield from (part for part in parts if is_band or any(box.text for box in part))
            if not is_band and start + width < len(run[0]) and any(map(_is_full_width, parts)):
                yield [_BLANK] * width  # A band of one list does not reach into the next.


def _without_dittos(lines: list[Line]) -> list[Line]:
    """Replace each ditto mark by the cell above, except in a table of punctuation."""
    texts = {box.text for line in lines for box in line}
    if texts.isdisjoint(_DITTO_MARKS) or not texts.isdisjoint("!&',;"):
        return lines
    filled: list[Line] = []
    above: Line = ()
    for line in lines:
        if not _is_full_width(line):
            pairs = zip(line, above or line, strict=True)
            above = line = [up if b.text in _DITTO_MARKS and up.text else b for b, up in pairs]
        filled.append(line)
    return filled


class _Body:
    """A table's rows so far, and the header and band that the next one will fall under."""

    def __init__(self, header_lines: Sequence[Line], width: int) -> None:
        self._unnamed = ("",) * width
        self.top = _stack(header_lines) or self._unnamed
        self.rows: list[Row] = []
        self._names = {box.text for line in header_lines for box in line} | {""}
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
        cells = tuple([box.text for box in line])
        marked = if_marked(" | ".join([box.marked or box.text for box in line]))
        colours = tuple([box.colour for box in line])
        self.rows.append(Row(cells, band, header, marked, colours if any(colours) else ()))

    def repeats_top(self, line: Line) -> bool:
        if line[-1].text not in self._names:
            return False
        texts = {box.text for box in line} - {""}
        return texts <= self._names and (len(texts) > 2 or _all_headers(line))

    def _add_full_width(self, text: str) -> None:
        if self.rows and not _is_band(text) and not self._next_band:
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
