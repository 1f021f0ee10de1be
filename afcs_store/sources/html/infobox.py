"""Reads an infobox table into fields, each with the group that it belongs to."""

import re

from selectolax.lexbor import LexborNode

from afcs_store.document.blocks import Block
from afcs_store.document.fields import Fields, named_cells
from afcs_store.document.holes import hole
from afcs_store.document.limits import check_nesting
from afcs_store.document.marks import if_marked
from afcs_store.document.rows import LINE_BREAK
from afcs_store.document.text import join_lines
from afcs_store.sources.html.tables import caption_of, cells_of, is_bold, rows_of
from afcs_store.sources.html.text import as_cell, line_text, raw_text
from afcs_store.sources.html.tree import shown_classes

_INFOBOXES = frozenset({"infobox", "infobox_v2", "infobox_v3", "sinottico"})
_TITLES = frozenset({"infobox-above", "infobox-title"})
_PICTURES = frozenset({"infobox-image", "maptable", "infobox-navbar"})
_RIVALS = frozenset({"Nominee", "Candidate", "Leader"})
"""Labels whose values name the columns of an election's rows."""

_MODULE_HEADINGS = (" career", " information", " service")
_TOGGLE = re.compile(f"^(?:See list|List|Show list|Full list|Show)(?:{LINE_BREAK}|: )")


def is_infobox(node: LexborNode, classes: frozenset[str]) -> bool:
    """Authors also use the class to float a table of data, which has a row of column names."""
    if _INFOBOXES.isdisjoint(classes):
        return False
    if node.tag != "table":
        return node.css_first("table") is not None
    top = next((cells for row in rows_of(node) if len(cells := cells_of(row)) > 1), [])
    return (
        not top or any(cell.tag == "td" for cell in top) or bool(node.css_first(".infobox-label"))
    )


def read_infobox(box: LexborNode, depth: int) -> list[Block]:
    """Read a table, or a `div` that holds a title and tables, as French Wikipedia has them."""
    if box.tag == "table":
        reader = _Reader(caption_of(box, depth))
        reader.add_table(box, depth)
    else:
        title = box.css_first(".entete, .infobox-title, .infobox-above")
        reader = _Reader(line_text(title, depth) if title else "")
        reader.add_nested(outermost_tables(box, depth), depth)
    return reader.fields.blocks(reader.title)


class _Reader:
    """Takes the rows of an infobox's tables one by one."""

    def __init__(self, title: str) -> None:
        self.title = title
        self.fields = Fields()
        self._header_at = -1
        """How many fields there were at the last header. Headers in a row stack."""
        self._columns: list[str] = []
        self._labels_above: list[str] = []
        self._below_picture = False

    def add_table(self, table: LexborNode, depth: int) -> None:
        check_nesting(depth)
        for row in rows_of(table):
            shown = [(cell, shown_classes(cell, "td")) for cell in cells_of(row)]
            cells = [cell for cell, classes in shown if classes is not None]
            if len(cells) == 1:
                self._add_wide(cells[0], shown_classes(cells[0], "td") or frozenset(), depth + 1)
            elif cells and not _is_picture(cells[0]):
                self._add_labelled(cells, depth + 1)

    def _add_wide(self, cell: LexborNode, classes: frozenset[str], depth: int) -> None:
        may_be_caption, self._below_picture = self._below_picture, False
        if not _PICTURES.isdisjoint(classes):
            return
        is_caption = may_be_caption and not classes
        if nested := outermost_tables(cell, depth):
            self.add_nested([] if is_caption else nested, depth)
        elif cell.tag == "th" or "infobox-header" in classes:
            self._add_header(line_text(cell, depth), classes)
        elif _is_picture(cell):
            self._below_picture = not line_text(cell, depth)
        elif "infobox-below" in classes:
            self._add_header("", classes)
            self.fields.add("", *_value(cell, depth))
        elif not is_caption:
            text, marked = _value(cell, depth)
            if is_bold(cell) and text.endswith(_MODULE_HEADINGS):
                self._add_header(text, frozenset({"infobox-header"}))
            elif text:
                self.fields.add("", text, marked)

    def add_nested(self, tables: list[LexborNode], depth: int) -> None:
        """Add the fields of inner tables. Their headers end with them, as does one just above."""
        outer = self.fields.group
        is_theirs = self._header_at == len(self.fields.rows)
        for table in tables:
            caption = caption_of(table, depth)
            if caption and caption != self.title:
                self._add_header(caption, frozenset({"infobox-header"}))
            self.add_table(table, depth + 1)
            self.fields.group, self._header_at, self._columns = outer, -1, []
        if is_theirs and tables:
            self.fields.open_group(())

    def _add_header(self, text: str, classes: frozenset[str]) -> None:
        fields = self.fields
        is_first = not (self.title or fields.rows or fields.group)
        if text and is_first and "infobox-header" not in classes:
            self.title = text
        elif not (_TITLES & classes and text == self.title):
            above = fields.group[-1:] if self._header_at == len(fields.rows) else ()
            fields.open_group((*above, text) if text else ())
            self._header_at = len(fields.rows)

    def _add_labelled(self, cells: list[LexborNode], depth: int) -> None:
        self._below_picture = False
        above, self._labels_above = self._labels_above, []
        if len(above) == len(cells) and cells[0].tag == "td":
            self.fields.open_group(())
            for label, cell in zip(above, cells, strict=True):
                self.fields.add(label, *_value(cell, depth))
            return
        label = line_text(cells[0], depth)
        read = [_value(cell, depth) for cell in cells[1:]]
        values = [text for text, _ in read]
        marked = if_marked(" ".join([label, *(marked or text for text, marked in read)]))
        if len(values) != len(self._columns):
            self._columns = []
        if not any(values):
            self.fields.parent = label or self.fields.parent
        elif len(values) > 1 and label in _RIVALS:
            self._columns = values
            self.fields.add(label, join_lines(values), marked)
        elif len(values) > 1 and all(map(_names_column, cells[1:])):
            self._columns = values
        elif len(cells) == 2 and cells[0].tag == "td" and label and all(map(_names_column, cells)):
            self._labels_above = [label, *values]  # "Preceded by" beside "Succeeded by".
        else:
            value = named_cells(self._columns, values) if self._columns else join_lines(values)
            self.fields.add(label, value, marked)


def outermost_tables(node: LexborNode, depth: int) -> list[LexborNode]:
    check_nesting(depth)
    tables = []
    for child in node.iter():
        if shown_classes(child, child.tag or "-comment") is not None:
            tables += [child] if child.tag == "table" else outermost_tables(child, depth + 1)
    return tables


def _is_picture(cell: LexborNode) -> bool:
    """Small images are icons beside a value. Text beside a large one is its caption."""
    widths = (image.attrs.get("width") or "" for image in cell.css("img"))
    return any(len(width) > 2 for width in widths)


def _names_column(cell: LexborNode) -> bool:
    return is_bold(cell) and not any(map(str.isdigit, cell.text()))


def _value(cell: LexborNode, depth: int) -> tuple[str, str]:
    """Return a cell's text and its marked text. An icon with no name is only decoration here."""
    raw = raw_text(cell, depth)
    return _TOGGLE.sub("", as_cell(raw).replace(hole("icon"), "")), if_marked(raw)
