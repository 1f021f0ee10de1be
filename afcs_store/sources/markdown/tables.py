"""Reads the pipe tables of Markdown, and the infoboxes that are written as such."""

import re
from collections.abc import Callable, Iterable, Sequence

from afcs_store.document.blocks import Block, Infobox, Row
from afcs_store.document.boxes import WHOLE_ROW, Box
from afcs_store.document.grid import table_blocks
from afcs_store.document.layout import INFOBOX
from afcs_store.document.limits import Allowance

_RULE = re.compile(r"\s*+\|?(?:\s*+:?-++:?\s*+\|)++(?:\s*+:?-++:?)?\s*+|\s*+\|\s*+:?-++:?\s*+")
_PIPE = re.compile(r"(?<!\\)\|")


def is_rule(line: str) -> bool:
    return _RULE.fullmatch(line) is not None


def pipe_table(
    lines: Sequence[str],
    inline: Callable[[str], str],
    allowance: Allowance,
    *,
    caption: str,
    at_top: bool,
    pads_bands: bool,
) -> Iterable[Block]:
    """`pads_bands`: a row that fills only its first cell stands for one that spans the table."""
    rows: list[list[str]] = []
    headers: set[int] = set()
    for line in lines:
        # Further down, `| - | - |` is a row with no values.
        if is_rule(line) and ("---" in line or (len(rows) == 1 and not pads_bands)):
            headers.update([len(rows) - 1] if headers else range(len(rows)))
        else:
            rows.append([inline(cell) for cell in _cells(line)])
    is_pairs = headers == {0} and len(rows[0]) == 2 and all(len(row) <= 2 for row in rows)
    if is_pairs and (rows[0][0].casefold() == INFOBOX.casefold() or (at_top and not any(rows[0]))):
        return [Infobox(rows[0][1], _fields(rows[1:]))]
    boxes = [_boxes(row, number in headers, pads_bands) for number, row in enumerate(rows)]
    return table_blocks(boxes, allowance, caption)


def _cells(line: str) -> list[str]:
    is_framed = line.lstrip().startswith("|")
    line = line.strip().removeprefix("|")
    cells = _PIPE.split(line) if "\\" in line else line.split("|")
    if is_framed and len(cells) > 1 and not cells[-1]:
        cells.pop()
    return [cell.strip().replace(r"\|", "|") for cell in cells]


def _boxes(row: Sequence[str], is_header: bool, pads_bands: bool) -> list[Box]:
    is_padded = pads_bands and not any(row[1:])
    is_repeated = (pads_bands or is_header) and len(set(row)) == 1
    if len(row) == 1 or (row[0] and (is_padded or is_repeated)):
        return [Box(row[0], is_header, colspan=WHOLE_ROW)]
    return [Box(cell, is_header) for cell in row]


def _fields(rows: Iterable[Sequence[str]]) -> tuple[Row, ...]:
    """A row of one cell names the group of the fields below it."""
    fields = []
    group: tuple[str, ...] = ()
    fresh: list[str] = []
    for label, *value in rows:
        if not value:
            fresh.append(label)
        elif value[0]:
            group, fresh = tuple(filter(None, fresh)) if fresh else group, []
            fields.append(Row((label, value[0]), group))
    return tuple(fields)
