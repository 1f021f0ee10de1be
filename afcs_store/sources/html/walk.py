"""Walks an HTML tree and yields its blocks."""

import re
from collections.abc import Iterable, Iterator

from msgspec.structs import replace
from selectolax.lexbor import LexborNode

from afcs_store.document.blocks import (
    Block,
    Code,
    Heading,
    Infobox,
    Item,
    LeftOut,
    Paragraph,
    Quotation,
    Table,
)
from afcs_store.document.fields import named_cells
from afcs_store.document.grid import table_blocks
from afcs_store.document.keys import swatch_keys
from afcs_store.document.limits import Allowance, check_nesting
from afcs_store.document.marks import SWATCH, if_marked, unmarked
from afcs_store.document.quotations import quoted
from afcs_store.document.rows import LINE_BREAK
from afcs_store.document.text import join_lines, normalise, visible
from afcs_store.sources.html.infobox import is_infobox, outermost_tables, read_infobox
from afcs_store.sources.html.tables import caption_of, cells_of, is_drawing, lines_of, rows_of
from afcs_store.sources.html.text import BLOCK_TAGS, BREAK, PICTURE_CLASSES, element_text, line_text
from afcs_store.sources.html.tree import parse_tree, shown_classes

_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_LISTS = frozenset({"ul", "ol"})
_INTEGER = re.compile(r"\s*(-?[0-9]{1,9})\s*")


def fragment_blocks(html: str, allowance: Allowance) -> Iterator[Block]:
    body = parse_tree(html).body
    return blocks_in(body, allowance) if body else iter(())


def blocks_in(node: LexborNode, allowance: Allowance, depth: int = 0) -> Iterator[Block]:
    """Yield the blocks inside an element. Text that lies loose between blocks is a paragraph."""
    check_nesting(depth)
    loose: list[str] = []
    for child in node.iter(include_text=True):
        tag = child.tag or "-comment"
        if tag == "-text":
            loose.append(child.text_content or "")
        elif (classes := shown_classes(child, tag)) is None:
            continue
        elif _is_block(child, tag, classes):
            if loose:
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
    if SWATCH in text and (keys := swatch_keys(text)):
        return list(keys)
    return [Paragraph(normalise(part), if_marked(part)) for part in text.split(BREAK * 2)]


def _block(
    node: LexborNode, tag: str, classes: frozenset[str], allowance: Allowance, depth: int
) -> Iterable[Block]:
    if tag in _HEADINGS:
        return [Heading(_HEADINGS[tag], line_text(node, depth))]
    if tag == "blockquote" or "cquote" in classes:
        return _quotation(node, allowance, depth)
    if tag == "figure" or not PICTURE_CLASSES.isdisjoint(classes):
        return _figure(node, allowance, depth)
    if tag in _LISTS:
        return _items(node, allowance, depth)
    if tag == "dl":
        return _definitions(node, allowance, depth)
    if tag == "pre":
        return [Code(visible(unmarked(node.text())).strip("\n"))]
    if is_infobox(node, classes):
        return read_infobox(node, depth)
    if tag == "table":
        return _table(node, classes, allowance, depth)
    return blocks_in(node, allowance, depth)


def _quotation(node: LexborNode, allowance: Allowance, depth: int) -> Iterator[Block]:
    """The speaker is in a closing `footer` or `cite`, or in the caption of a figure around it."""
    if node.tag == "table":
        return quoted(_cells_as_blocks(list(rows_of(node)), allowance, depth))
    around = node.parent if node.parent and node.parent.tag == "figure" else node
    credit = around.css_first("footer, figcaption, blockquote > cite:last-child")
    speaker = line_text(credit, depth) if credit else ""
    if credit:
        credit.decompose()
    return quoted(blocks_in(node, allowance, depth), speaker)


def _figure(node: LexborNode, allowance: Allowance, depth: int) -> Iterable[Block]:
    if node.tag == "figure" and (quotation := node.css_first("blockquote")):
        return _quotation(quotation, allowance, depth + 1)
    if node.tag == "figure" and node.css_first("table, pre"):
        return blocks_in(node, allowance, depth)
    return [LeftOut("picture")]


def _items(node: LexborNode, allowance: Allowance, depth: int) -> Iterator[Block]:
    """Yield a list's items. The depth in the tree serves as theirs: only its order matters."""
    check_nesting(depth)
    is_ordered = node.tag == "ol"
    step = -1 if is_ordered and "reversed" in node.attrs else 1
    first = 1 if step > 0 else sum(child.tag == "li" for child in node.iter())
    number = _integer(node, "start", first)
    for child in node.iter(include_text=True):
        tag = child.tag or "-comment"
        if tag == "-text":
            if text := normalise(child.text_content or ""):
                yield Item(depth, text)
        elif (classes := shown_classes(child, tag)) is None:
            continue
        elif tag in _LISTS or tag in ("table", "dl"):
            yield from _block(child, tag, classes, allowance, depth + 1)
        else:
            number = _integer(child, "value", number) if is_ordered else number
            inside = list(blocks_in(child, allowance, depth + 1))
            own = [block for block in inside if isinstance(block, Paragraph)]
            text = own[0].text if len(own) == 1 else join_lines(line.text for line in own)
            text = text.removeprefix(": ")  # What is left of `[flag]: Norway`.
            marked = if_marked(" ".join([line.marked or line.text for line in own]))
            yield Item(depth, text, number if is_ordered else None, marked)
            yield from (block for block in inside if not isinstance(block, Paragraph))
            number += step


def _integer(node: LexborNode, attribute: str, default: int) -> int:
    written = _INTEGER.fullmatch(node.attrs.get(attribute) or "")
    return int(written[1]) if written else default


def _definitions(node: LexborNode, allowance: Allowance, depth: int) -> Iterator[Block]:
    """A term is the parent of its definitions. With no term they are only indented lines."""
    for wrapper in [child for child in node.iter() if child.tag == "div" and child.css_first("dt")]:
        wrapper.unwrap()
    terms: list[Block] = []
    has_term = False
    for child in node.iter(include_text=True):
        tag = child.tag or "-comment"
        if tag == "-text":
            inside = _paragraphs(child.text_content or "")
        elif (classes := shown_classes(child, tag)) is None:
            continue
        else:
            inside = list(_block(child, tag, classes, allowance, depth + 1))
        if tag == "dt":
            terms += inside
        elif inside:
            has_term = has_term or bool(terms)
            is_defined = any(isinstance(block, Paragraph) for block in inside)
            yield from (_as_item(term, depth) if is_defined else term for term in terms)
            yield from (_as_item(b, depth + 1) if has_term else _indented(b) for b in inside)
            terms = []
    yield from terms


def _as_item(block: Block, depth: int) -> Block:
    return Item(depth, block.text, marked=block.marked) if isinstance(block, Paragraph) else block


def _indented(block: Block) -> Block:
    return replace(block, role="indented") if isinstance(block, Paragraph) else block


def _table(
    table: LexborNode, classes: frozenset[str], allowance: Allowance, depth: int
) -> Iterator[Block]:
    rows = list(rows_of(table))
    caption = caption_of(table, depth)
    has_tables = len(table.css("table")) > 1
    if "clade" in classes or ("wikitable" not in classes and is_drawing(rows)):
        yield LeftOut("diagram")
    elif _is_layout(table, classes, rows, has_tables):
        yield Paragraph(caption)
        yield from _cells_as_blocks(rows, allowance, depth)
    else:
        for inner in _inner_tables(rows, depth) if has_tables else ():
            blocks = list(
                _block(
                    inner,
                    "table",
                    shown_classes(inner, "table") or frozenset(),
                    allowance,
                    depth + 2,
                )
            )
            yield from (block for block in blocks if isinstance(block, LeftOut))
            inner.replace_with(BREAK.join(["", *_as_lines(blocks), ""]))
        yield from table_blocks(lines_of(rows, depth + 1), allowance, caption)


def _cells_as_blocks(rows: list[LexborNode], allowance: Allowance, depth: int) -> Iterator[Block]:
    for row in rows:
        for cell in cells_of(row):
            yield from blocks_in(cell, allowance, depth + 1)


def _inner_tables(rows: list[LexborNode], depth: int) -> list[LexborNode]:
    return [table for row in rows for table in outermost_tables(row, depth)]


def _as_lines(blocks: Iterable[Block]) -> Iterator[str]:
    """Write what a cell's own table holds as lines, each value with its inner header."""
    for block in blocks:
        if isinstance(block, Table):
            yield block.caption
            for row in block.rows:
                named = named_cells(row.header or block.header, row.cells)
                gap = ", " if any(block.header) else ": " if len(row.cells) == 2 else " "
                yield ": ".join([*row.labels, named.replace(LINE_BREAK, gap)])
        elif isinstance(block, Infobox):
            yield from (": ".join(filter(None, field.cells)) for field in block.fields)
        elif isinstance(block, Paragraph | Item | Heading | Code):
            yield block.text
        elif isinstance(block, Quotation):
            yield from (f"“{paragraph.text}”" for paragraph in block.paragraphs)


def _is_layout(
    table: LexborNode, classes: frozenset[str], rows: list[LexborNode], has_tables: bool
) -> bool:
    """Whether a table only sets other blocks side by side."""
    if table.attrs.get("role") == "presentation" or len(rows) == 1:
        return len(rows) > 1 or bool(table.css_first("td table, td ul, td ol, td p"))
    if not has_tables:
        return False
    widest = max((len(cells_of(row)) for row in rows), default=0)
    # A cell of plain text beside an inner table names it, so the outer table holds data too.
    cells = (cell for row in rows for cell in cells_of(row) if cell.tag == "td")
    is_data = "wikitable" in classes or (
        any(cell.tag == "th" for row in rows[:1] for cell in cells_of(row))
        and any(cell.text(strip=True) and not cell.css_first("table, ul, ol") for cell in cells)
    )
    return widest == 1 or (len(rows) <= 3 and not is_data)
