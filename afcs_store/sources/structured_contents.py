"""Reads Wikimedia Enterprise's Structured Contents: sections, infoboxes and tables as JSON."""

import re
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import unquote

import msgspec

from afcs_store.document.blocks import Block, Heading, Item, LeftOut, Paragraph
from afcs_store.document.boxes import WHOLE_ROW, Box
from afcs_store.document.fields import Fields
from afcs_store.document.grid import table_blocks
from afcs_store.document.limits import Allowance, check_nesting
from afcs_store.document.marks import if_marked, mark
from afcs_store.document.text import join_lines, normalise
from afcs_store.sources import wiki
from afcs_store.sources.enterprise import COLUMNS as ARTICLE_COLUMNS
from afcs_store.sources.enterprise import Article
from afcs_store.sources.page import Found, Page, markup
from afcs_store.sources.record import Skip

FIELDS = frozenset({"name", "identifier", "is_part_of"})

_LONGEST_LABEL = 45
_TOOLTIP = re.compile(r"Tooltip (?<=\STooltip ).*")
"""Words for screen readers, which the page does not show."""
_NAME = re.compile(r"[A-Z]\S*(?: [^\d\s]+){1,4}")
_LEAD = "Abstract"


class _Reference(msgspec.Struct):
    identifier: str


class _Link(msgspec.Struct):
    url: str | None = None
    text: str | None = None


class _Part(msgspec.Struct):
    type: str | None = None
    name: str | None = None
    value: str | None = None
    values: list[str] | None = None
    has_parts: "list[_Part] | None" = None
    links: list[_Link] | None = None
    table_references: list[_Reference] | None = None


class _Cell(msgspec.Struct):
    value: str | None = None


class _Table(msgspec.Struct):
    identifier: str = ""
    headers: list[list[_Cell]] | None = None
    rows: list[list[_Cell]] | None = None
    footers: list[list[_Cell]] | None = None


class _Content(msgspec.Struct):
    """Two of the fields were renamed in 2024, and files of both kinds are about."""

    abstract: str | None = None
    infobox: list[_Part] | None = None
    infoboxes: list[_Part] | None = None
    article_sections: list[_Part] | None = None
    sections: list[_Part] | None = None
    tables: list[_Table] | None = None


COLUMNS = ARTICLE_COLUMNS | frozenset(_Content.__struct_fields__)


def page_of(fields: Mapping[str, Any], place: str) -> Found:
    article = msgspec.convert(fields, Article, strict=False)
    if not article.is_article:
        return Skip(wiki.OTHER_NAMESPACE)
    # In Parquet, the columns that nest without end hold JSON.
    trees = {name: fields.get(name) for name in _Content.__struct_fields__ if name != "abstract"}
    decoded = {
        name: msgspec.json.decode(tree or "null")
        for name, tree in trees.items()
        if isinstance(tree, str | bytes)
    }
    content = msgspec.convert({**fields, **decoded}, _Content)
    if content == _Content():
        return Skip("text not in the export")
    return Page(article.identity(), place, blocks, msgspec.json.encode(content).decode())


@markup("structured_contents")
def blocks(page: Page) -> Iterator[Block]:
    content = msgspec.json.decode(page.body, type=_Content)
    for box in content.infoboxes or content.infobox or []:
        yield from _infobox(box, normalise(page.identity.title))
    tables = {table.identifier: table for table in content.tables or []}
    allowance = Allowance()
    if sections := content.sections or content.article_sections:
        yield from wiki.without_back_matter(_parts(sections, tables, allowance, 2))
    else:
        yield from (Paragraph(normalise(line)) for line in (content.abstract or "").split("\n"))
    for identifier, table in tables.items():
        # A table that no section placed has only its identifier to say where it stood.
        path = identifier.rpartition("_table")[0].replace("_", " ").split(".")
        yield Heading(2, normalise(": ".join(name.capitalize() for name in path)))
        yield from _table(table, allowance)


def _parts(
    parts: list[_Part], tables: dict[str, _Table], allowance: Allowance, depth: int
) -> Iterator[Block]:
    """Takes each table that it places out of `tables`."""
    check_nesting(depth)
    for part in parts:
        text = normalise(part.value or "")
        if part.type == "section" and part.name != _LEAD:
            yield Heading(depth, normalise(part.name or ""))
        elif part.type == "list_item":
            yield Item(depth, text, marked=_marked(part))
        elif part.type != "image":
            yield Paragraph(text, _marked(part))
        yield from (Item(depth, normalise(value)) for value in part.values or [])
        for reference in part.table_references or []:
            if table := tables.pop(reference.identifier, None):
                yield from _table(table, allowance)
        yield from _parts(part.has_parts or [], tables, allowance, depth + 1)


def _marked(part: _Part) -> str:
    """Mark a part's links. Their `text` is the target's title, so only those shown so are found."""
    rest, pieces = part.value or "", []
    for link in part.links or []:
        target = unquote((link.url or "").partition("/wiki/")[2])
        shown = link.text and re.search(rf"(?i)(?<!\w){re.escape(link.text)}(?!\w)", rest)
        if target and shown:
            pieces += [rest[: shown.start()], mark(target, shown[0])]
            rest = rest[shown.end() :]
    return if_marked("".join(pieces))


def _table(table: _Table, allowance: Allowance) -> Iterator[Block]:
    headers = table.headers or []
    cells = [*headers, *(table.rows or []), *(table.footers or [])]
    rows = [[normalise(_TOOLTIP.sub("", cell.value or "")) for cell in row] for row in cells]
    varied = [row for row in rows if len(set(row) - {""}) > 1] or rows
    used = max((at + 1 for row in varied for at, text in enumerate(row) if text), default=0)
    lines = [_boxes(row, number < len(headers), used) for number, row in enumerate(rows)]
    # A card for each of several people runs down a column, under a title and the person's name.
    if (
        not headers
        and len(lines) > 2
        and len(lines[0]) == 1
        and all(map(_NAME.fullmatch, rows[1][:used]))
    ):
        lines[1] = _boxes(rows[1], True, used)
    return table_blocks(lines, allowance)


def _boxes(row: list[str], is_header: bool, used: int) -> list[Box]:
    """Spanned cells come repeated, and rows come padded beyond the `used` columns."""
    if used > 1 and len(row) > 1 and row[0] and set(row[:used]) == {row[0]}:
        return [Box(row[0], is_header, colspan=WHOLE_ROW)]
    return [Box(text, is_header) for text in row]


def _infobox(box: _Part, title: str) -> list[Block]:
    fields = Fields()
    _add_fields(fields, box.has_parts or [], title, 0)
    return fields.blocks(title)


def _add_fields(fields: Fields, parts: list[_Part], title: str, depth: int) -> None:
    check_nesting(depth)
    for part in parts:
        name = normalise(part.name or "")
        items = [item.value or "" for item in part.has_parts or []]
        value = join_lines([part.value or "", *(part.values or []), *items])
        if part.type == "section":
            outer = fields.group
            fields.open_group((name,) if name and name != title else ())
            _add_fields(fields, part.has_parts or [], title, depth + 1)
            fields.open_group(outer)
        elif part.type != "image" and name and len(name) <= _LONGEST_LABEL:
            fields.add(name, value, _marked(part))
        elif part.type != "image" and value:
            # With no label it is a picture's caption, and with a long one a flattened table.
            fields.left_out.append(LeftOut("infobox field with no label"))
