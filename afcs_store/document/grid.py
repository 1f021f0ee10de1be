"""Finds the caption, header, bands and records in the cells of a table."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from msgspec.structs import replace

from afcs_store.document.blocks import Block, Key, Paragraph, Row, Table
from afcs_store.document.boxes import BLANK, Box, Line, all_headers, even_rows, is_full_width
from afcs_store.document.keys import row_keys
from afcs_store.document.limits import Allowance
from afcs_store.document.marks import if_marked
from afcs_store.document.rows import LINE_BREAK
from afcs_store.document.text import names

STACKED = " / "
"""What stands between the levels of a stacked header."""

_LONGEST_BAND = 100
_LEVELS = 3
_LARGEST_KEY = 40
_FIGURE = re.compile(r"[-−+–(]?[$€£]?[0-9][0-9,.:–\- ]*%?\)?")
_YEAR = re.compile(r"(?:1[0-9]|20)[0-9][0-9](?:[–-][0-9]+)?")
_AMOUNT = re.compile(r"[0-9][,.][0-9]")
_DITTO_MARKS = names("""", 〃, ″, ”, “, „, », -"-, —"—, –"–, do., ditto, Ditto""")
_TOTAL = re.compile(r"(?:\w+ )?totals?\b", re.IGNORECASE)


def table_blocks(lines: Sequence[Line], allowance: Allowance, caption: str = "") -> Iterator[Block]:
    """Yield the table, then the notes that close it as paragraphs."""
    grid, left_out = even_rows(lines, allowance)
    yield from left_out
    end = len(grid)
    while end and is_full_width(grid[end - 1]):
        end -= 1
    body, notes = grid[:end], [line[0] for line in grid[end:]]
    _find_header(body)
    if len(body) > 1 and is_full_width(body[0]) and _is_title(body[0][0], body[1]):
        caption = ": ".join(filter(None, (caption, _one_line(body.pop(0)[0].text))))
    if body:
        yield replace(_table(body, caption), keys=_keys(lines))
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


def _find_header(grid: list[list[Box]]) -> None:
    """Mark the header rows that the source writes in plain cells."""
    rows = [at for at, line in enumerate(grid) if not is_full_width(line)]
    if len(rows) < 2 or all_headers(grid[rows[0]]):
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
    return len(box.text) <= 3 * _LONGEST_BAND and (is_full_width(below) or all_headers(below))


def _is_band(text: str) -> bool:
    """Whether a row that is one cell names the rows below, rather than remarks on the one above."""
    return len(text) <= _LONGEST_BAND and not (text.endswith(".") and text.count(" ") > 3)


def _names_columns(line: Line) -> bool:
    """Below the top, header cells are also how totals and winners are stressed."""
    texts = [box.text for box in line if box.text]
    figures = sum(bool(_FIGURE.fullmatch(text)) and not _YEAR.fullmatch(text) for text in texts)
    return all_headers(line) and len(texts) > 1 and not figures and not _TOTAL.match(texts[0])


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
    while height < len(grid) - 1 and all_headers(grid[height]):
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
    for is_band, group in groupby(lines, key=is_full_width):
        run = list(group)
        for start in range(0, width if is_band else len(run[0]), width):
            parts = [line[start : start + width] for line in run]
            yield from (part for part in parts if is_band or any(box.text for box in part))
            if not is_band and start + width < len(run[0]) and any(map(is_full_width, parts)):
                yield [BLANK] * width  # A band of one list does not reach into the next.


def _without_dittos(lines: list[Line]) -> list[Line]:
    """Replace each ditto mark by the cell above, except in a table of punctuation."""
    texts = {box.text for line in lines for box in line}
    if texts.isdisjoint(_DITTO_MARKS) or not texts.isdisjoint("!&',;"):
        return lines
    filled: list[Line] = []
    above: Line = ()
    for line in lines:
        if not is_full_width(line):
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
        self._names = [{"", *(line[at].text for line in header_lines)} for at in range(width)]
        self._header = self.top
        self._band: tuple[str, ...] = ()
        self._next_band: list[str] = []
        self._next_header: list[Line] = []

    def add(self, line: Line) -> None:
        if is_full_width(line):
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
        """Whether a row only says again, column by column, what the header says."""
        if not all(box.text in said for box, said in zip(line, self._names, strict=True)):
            return False
        return all_headers(line) or len({box.text for box in line} - {""}) > 2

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
