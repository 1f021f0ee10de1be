"""Reads an infobox table into fields, each with the group that it belongs to."""

import re

from selectolax.lexbor import LexborNode

from afcs_store.document.blocks import Infobox, Row
from afcs_store.document.fields import field, named_cells
from afcs_store.document.limits import check_nesting
from afcs_store.document.rows import LINE_BREAK
from afcs_store.document.text import join_lines
from afcs_store.sources.html.tables import caption_of, cells_of, is_bold, rows_of
from afcs_store.sources.html.text import cell_text, line_text
from afcs_store.sources.html.tree import shown_classes

_TITLES = frozenset({"infobox-above", "infobox-title"})
_PICTURES = frozenset({"infobox-image", "maptable", "infobox-navbar"})
_RIVALS = frozenset({"Nominee", "Candidate", "Leader"})
"""Labels whose values name the columns of an election's rows."""

_MODULE_HEADINGS = (" career", " information", " service")
_BULLET = re.compile(r"[•·] ?|[-–] ")
_TOGGLE = re.compile(f"^(?:See list|List|Show list|Full list|Show)(?:{LINE_BREAK}|: )")


def read_infobox(table: LexborNode, depth: int) -> Infobox:
    reader = _Fields(caption_of(table, depth))
    reader.add_table(table, depth)
    return Infobox(reader.title, tuple(reader.fields))


class _Fields:
    """The fields so far, and the headings that are in force for the next one."""

    def __init__(self, title: str) -> None:
        self.title = title
        self.fields: list[Row] = []
        self._group: tuple[str, ...] = ()
        self._group_is_fresh = False
        self._parent = ""
        """The last plain label, which bulleted ones such as "• Total" hang from."""
        self._has_bullets = False
        self._columns: list[str] = []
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
        if nested := _outermost_tables(cell, depth):
            self._add_nested(nested, depth)
        elif cell.tag == "th" or "infobox-header" in classes:
            self._add_header(line_text(cell, depth), classes)
        elif _is_picture(cell):
            self._below_picture = not line_text(cell, depth)
        elif "infobox-below" in classes:
            self._add_header("", classes)
            self._add_field("", _value(cell, depth))
        elif (text := _value(cell, depth)) and not (may_be_caption and not classes):
            if is_bold(cell) and text.endswith(_MODULE_HEADINGS):
                self._add_header(text, frozenset({"infobox-header"}))
            else:
                self._add_field("", text)

    def _add_nested(self, tables: list[LexborNode], depth: int) -> None:
        """A nested table's headers end with it."""
        outer = self._group
        for table in tables:
            if caption := caption_of(table, depth):
                self._add_header(caption, frozenset())
            self.add_table(table, depth + 1)
            self._group, self._group_is_fresh, self._columns = outer, False, []

    def _add_header(self, text: str, classes: frozenset[str]) -> None:
        is_first = (
            not (self.title or self.fields or self._group) and "infobox-header" not in classes
        )
        if text and is_first:
            self.title = text
        elif not (_TITLES & classes and text == self.title):
            above = self._group[-1:] if self._group_is_fresh else ()
            self._group = (*above, text) if text else ()
            self._group_is_fresh = True
            self._parent, self._has_bullets = "", False

    def _add_labelled(self, cells: list[LexborNode], depth: int) -> None:
        self._below_picture = False
        label = line_text(cells[0], depth)
        values = [_value(cell, depth) for cell in cells[1:]]
        if len(values) != len(self._columns):
            self._columns = []
        if not any(values):
            self._parent = label or self._parent
        elif len(values) > 1 and label in _RIVALS:
            self._columns = values
            self._add_field(label, join_lines(values))
        elif len(values) > 1 and all(map(_names_column, cells[1:])):
            self._columns = values
        else:
            value = named_cells(self._columns, values) if self._columns else join_lines(values)
            self._add_field(label, value)

    def _add_field(self, label: str, value: str) -> None:
        if bullet := _BULLET.match(label):
            label = label[bullet.end() :]
            labels = (*self._group, self._parent) if self._parent else self._group
            self._has_bullets = not self._parent
        else:
            if self._has_bullets and label:
                # The header was only for the bulleted labels under it.
                self._group, self._has_bullets = (), False
            labels, self._parent = self._group, label
        self._group_is_fresh = False
        if any(map(str.isalnum, value)):
            self.fields.append(field(label, value, labels))


def _outermost_tables(node: LexborNode, depth: int) -> list[LexborNode]:
    check_nesting(depth)
    tables = []
    for child in node.iter():
        if shown_classes(child, child.tag or "-comment") is not None:
            tables += [child] if child.tag == "table" else _outermost_tables(child, depth + 1)
    return tables


def _is_picture(cell: LexborNode) -> bool:
    """Small images are icons beside a value. Text beside a large one is its caption."""
    widths = (image.attrs.get("width") or "" for image in cell.css("img"))
    return any(len(width) > 2 for width in widths)


def _names_column(cell: LexborNode) -> bool:
    return is_bold(cell) and not any(map(str.isdigit, cell.text()))


def _value(cell: LexborNode, depth: int) -> str:
    return _TOGGLE.sub("", cell_text(cell, depth))
