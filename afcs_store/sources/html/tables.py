"""Takes the rows and cells out of an HTML table."""

import re
from collections.abc import Iterator

from selectolax.lexbor import LexborNode

from afcs_store.document.boxes import Box
from afcs_store.document.keys import background
from afcs_store.document.marks import PICTURE, if_marked
from afcs_store.sources.html.text import as_cell, line_text, raw_text
from afcs_store.sources.html.tree import shown_classes

_DIGITS = re.compile(r"\s*([0-9]{1,9})")
_BOLD = re.compile(r"font-weight\s*:\s*(?:bold|[7-9]00)")
_FEWEST_LINES = 6
# As browsers have them.
_WIDEST_SPAN = 1000
_TALLEST_SPAN = 65534


def rows_of(table: LexborNode) -> Iterator[LexborNode]:
    """Return a table's own rows. A hidden one is only collapsed, so it is read too."""
    parts = sorted(table.iter(), key=lambda part: part.tag == "tfoot")
    return (row for part in parts for row in part.iter() if row.tag == "tr")


def cells_of(row: LexborNode) -> list[LexborNode]:
    return [cell for cell in row.iter() if cell.tag in ("td", "th")]


def caption_of(table: LexborNode, depth: int) -> str:
    return " ".join(line_text(part, depth) for part in table.iter() if part.tag == "caption")


def is_bold(cell: LexborNode) -> bool:
    is_styled = _BOLD.search(cell.attrs.get("style") or "")
    bold = cell if cell.tag == "th" or is_styled else cell.css_first("b, strong")
    return bold is not None and bold.text(strip=True) == cell.text(strip=True)


def lines_of(rows: list[LexborNode], depth: int) -> list[list[Box]]:
    top = next((row for row in rows if len(cells_of(row)) > 1), None)
    return [_line(row, _is_head(row, row is top), depth) for row in rows]


def is_drawing(rows: list[LexborNode]) -> bool:
    """Whether a table draws a bracket or a family tree, with the borders of its empty cells."""
    cells = [cell for row in rows for cell in cells_of(row)]
    empty = [cell for cell in cells if not cell.text(strip=True)]
    lines = sum("border" in (cell.attrs.get("style") or "") for cell in empty)
    return 2 * len(empty) > len(cells) and lines >= max(_FEWEST_LINES, len(empty) / 5)


def _line(row: LexborNode, in_head: bool, depth: int) -> list[Box]:
    colour = _colour(row.attributes)
    return [box for cell in cells_of(row) if (box := _box(cell, in_head, colour, depth))]


def _is_head(row: LexborNode, is_top: bool) -> bool:
    """Authors also make the top row a header with bold type, or leave its corner a plain cell."""
    if row.parent is not None and row.parent.tag == "thead":
        return True
    filled = [cell for cell in cells_of(row) if cell.text(strip=True)] if is_top else []
    has_plain_corner = len(filled) > 1 and all(cell.tag == "th" for cell in filled[1:])
    return has_plain_corner or (len(filled) > 1 and all(map(is_bold, filled)))


def _box(cell: LexborNode, in_head: bool, row_colour: str, depth: int) -> Box | None:
    attributes = cell.attributes
    is_header = in_head or cell.tag == "th"
    if not attributes:
        raw = raw_text(cell, depth)
        return Box(as_cell(raw), is_header, marked=if_marked(raw), colour=row_colour)
    if "display:none" in (attributes.get("style") or "").replace(" ", ""):
        return None
    raw = "" if shown_classes(cell, "td") is None else raw_text(cell, depth)
    rowspan = min(_span(attributes.get("rowspan")) or _TALLEST_SPAN, _TALLEST_SPAN)
    return Box(
        as_cell(raw),
        is_header,
        rowspan,
        colspan=min(_span(attributes.get("colspan")) or 1, _WIDEST_SPAN),
        marked=if_marked(raw),
        # A row's colour says nothing of the other rows that one of its cells reaches into.
        colour=_colour(attributes) or (row_colour if rowspan == 1 else ""),
        has_picture=PICTURE in raw,
    )


def _colour(attributes: dict[str, str | None]) -> str:
    style, bgcolor = attributes.get("style") or "", attributes.get("bgcolor") or ""
    return background(style, bgcolor) if bgcolor or "background" in style else ""


def _span(value: str | None) -> int:
    digits = _DIGITS.match(value) if value else None
    return int(digits[1]) if digits else 1
