"""Walks an HTML tree and yields its blocks."""

from collections.abc import Iterator

from selectolax.lexbor import LexborNode

from afcs_store.document.blocks import Block, Code, Heading, Item, LeftOut, Paragraph
from afcs_store.document.grid import table_blocks
from afcs_store.document.limits import Allowance, check_nesting
from afcs_store.document.text import join_lines, normalise, visible
from afcs_store.sources.html.infobox import read_infobox
from afcs_store.sources.html.tables import caption_of, cells_of, lines_of, rows_of
from afcs_store.sources.html.text import BLOCK_TAGS, BREAK, element_text, line_text
from afcs_store.sources.html.tree import parse_tree, shown_classes

_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_LISTS = frozenset({"ul", "ol"})
_PICTURES = frozenset({"thumb", "gallery"})
_INFOBOXES = frozenset({"infobox", "infobox_v2", "infobox_v3", "sinottico"})


def fragment_blocks(html: str, allowance: Allowance) -> Iterator[Block]:
    body = parse_tree(html).body
    return blocks_in(body, allowance) if body else iter(())


def blocks_in(node: LexborNode, allowance: Allowance, depth: int = 0) -> Iterator[Block]:
    """Text that lies loose between blocks is a paragraph."""
    check_nesting(depth)
    loose: list[str] = []
    for child in node.iter(include_text=True):
        tag = child.tag or "-comment"
        if tag == "-text":
            loose.append(child.text_content or "")
        elif (classes := shown_classes(child, tag)) is None:
            continue
        elif _is_block(child, tag, classes):
            yield from _paragraphs("".join(loose))
            loose.clear()
            yield from _block(child, tag, classes, allowance, depth + 1)
        else:
            loose.append(element_text(child, tag, classes, depth + 1))
    yield from _paragraphs("".join(loose))


def _is_block(node: LexborNode, tag: str, classes: frozenset[str]) -> bool:
    if tag in BLOCK_TAGS:
        return "mwe-math-element" not in classes
    may_wrap = tag in ("span", "font", "small", "b", "i") or "-" in tag
    return (
        may_wrap
        and node.first_child != node.last_child
        and any(child.tag in BLOCK_TAGS for child in node.iter())
    )


def _paragraphs(text: str) -> list[Block]:
    if not text or text.isspace():
        return []
    return [Paragraph(normalise(part)) for part in text.split(BREAK * 2)]


def _block(
    node: LexborNode, tag: str, classes: frozenset[str], allowance: Allowance, depth: int
) -> Iterator[Block]:
    if tag in _HEADINGS:
        yield Heading(_HEADINGS[tag], line_text(node, depth))
    elif not _PICTURES.isdisjoint(classes) or (tag == "figure" and not node.css_first("table")):
        yield LeftOut("picture")
    elif tag in _LISTS:
        yield from _items(node, allowance, depth)
    elif tag == "pre":
        yield Code(visible(node.text()).strip("\n"))
    elif tag != "table":
        yield from blocks_in(node, allowance, depth)
    elif not _INFOBOXES.isdisjoint(classes):
        yield read_infobox(node, depth)
    else:
        yield from _table(node, classes, allowance, depth)


def _items(node: LexborNode, allowance: Allowance, depth: int) -> Iterator[Block]:
    """The depth in the tree serves as the item's, since only its order matters."""
    check_nesting(depth)
    start = node.attrs.get("start") or ""
    number = int(start) if start.isdecimal() and len(start) < 10 else 1
    for child in node.iter(include_text=True):
        tag = child.tag or "-comment"
        if tag == "-text":
            yield Item(depth, normalise(child.text_content or ""))
        elif (classes := shown_classes(child, tag)) is None:
            continue
        elif tag in _LISTS or tag == "table":
            yield from _block(child, tag, classes, allowance, depth + 1)
        else:
            inside = list(blocks_in(child, allowance, depth + 1))
            text = join_lines(block.text for block in inside if isinstance(block, Paragraph))
            yield Item(depth, text, number if node.tag == "ol" else None)
            yield from (block for block in inside if not isinstance(block, Paragraph | LeftOut))
            number += 1


def _table(
    table: LexborNode, classes: frozenset[str], allowance: Allowance, depth: int
) -> Iterator[Block]:
    rows = list(rows_of(table))
    caption = caption_of(table, depth)
    if _is_layout(table, classes, rows):
        yield Paragraph(caption)
        for row in rows:
            for cell in cells_of(row):
                yield from blocks_in(cell, allowance, depth + 1)
    else:
        yield from table_blocks(lines_of(rows, depth + 1), allowance, caption)


def _is_layout(table: LexborNode, classes: frozenset[str], rows: list[LexborNode]) -> bool:
    """Whether a table only sets other blocks side by side."""
    if table.attrs.get("role") == "presentation" or len(rows) == 1:
        return len(rows) > 1 or bool(table.css_first("td table, td ul, td ol, td p"))
    if table.css_first("table table") is None or len(table.css("table")) < 2:
        return False
    widest = max((len(cells_of(row)) for row in rows), default=0)
    return widest == 1 or (len(rows) <= 3 and "wikitable" not in classes)
