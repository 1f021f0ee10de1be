"""Takes the rows and cells out of an HTML table."""

import re
from collections.abc import Iterator

from selectolax.lexbor import LexborNode

from afcs_store.document.grid import Box
from afcs_store.sources.html.text import cell_text, line_text
from afcs_store.sources.html.tree import shown_classes

_DIGITS = re.compile(r"\s*([0-9]{1,9})")
# As browsers have them.
_WIDEST_SPAN = 1000
_TALLEST_SPAN = 65534


def rows_of(table: LexborNode) -> Iterator[LexborNode]:
    """Its own rows. A hidden one is collapsed rather than secret, so it is read too."""
    parts = sorted(table.iter(), key=lambda part: part.tag == "tfoot")
    return (row for part in parts for row in part.iter() if row.tag == "tr")


def cells_of(row: LexborNode) -> list[LexborNode]:
    return [cell for cell in row.iter() if cell.tag in ("td", "th")]


def caption_of(table: LexborNode, depth: int) -> str:
    return " ".join(line_text(part, depth) for part in table.iter() if part.tag == "caption")


def is_bold(cell: LexborNode) -> bool:
    bold = cell if cell.tag == "th" else cell.css_first("b, strong")
    return bold is not None and bold.text(strip=True) == cell.text(strip=True)


def lines_of(rows: list[LexborNode], depth: int) -> list[list[Box]]:
    return [_line(row, _is_head(row, row is rows[0]), depth) for row in rows]


def _line(row: LexborNode, in_head: bool, depth: int) -> list[Box]:
    return [box for cell in cells_of(row) if (box := _box(cell, in_head, depth))]


def _is_head(row: LexborNode, is_first: bool) -> bool:
    """Authors also make a first row a header with bold type, or leave its corner a plain cell."""
    if row.parent is not None and row.parent.tag == "thead":
        return True
    filled = [cell for cell in cells_of(row) if cell.text(strip=True)] if is_first else []
    has_plain_corner = len(filled) > 1 and all(cell.tag == "th" for cell in filled[1:])
    is_in_bold = len(filled) > 1 and all(cell.tag == "td" and is_bold(cell) for cell in filled)
    return has_plain_corner or is_in_bold


def _box(cell: LexborNode, in_head: bool, depth: int) -> Box | None:
    attributes = cell.attributes
    is_header = in_head or cell.tag == "th"
    if not attributes:
        return Box(cell_text(cell, depth), is_header)
    if "display:none" in (attributes.get("style") or "").replace(" ", ""):
        return None
    return Box(
        "" if shown_classes(cell, "td") is None else cell_text(cell, depth),
        is_header,
        rowspan=min(_span(attributes.get("rowspan")) or _TALLEST_SPAN, _TALLEST_SPAN),
        colspan=min(_span(attributes.get("colspan")) or 1, _WIDEST_SPAN),
    )


def _span(value: str | None) -> int:
    digits = _DIGITS.match(value) if value else None
    return int(digits[1]) if digits else 1
