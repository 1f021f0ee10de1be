"""Reads Wikimedia Enterprise's Structured Contents: sections, infoboxes and tables as JSON."""

from collections.abc import Iterator, Mapping
from typing import Any

import msgspec

from afcs_store.document.blocks import Block, Heading, Infobox, Item, LeftOut, Paragraph, Row
from afcs_store.document.fields import field
from afcs_store.document.grid import WHOLE_ROW, Box, table_blocks
from afcs_store.document.limits import Allowance, check_nesting
from afcs_store.document.text import join_lines, normalise
from afcs_store.sources import wiki
from afcs_store.sources.enterprise import Article
from afcs_store.sources.page import Found, Page, markup
from afcs_store.sources.record import Skip

FIELDS = frozenset({"name", "identifier", "is_part_of"})

_LEAD = "Abstract"


class _Reference(msgspec.Struct):
    identifier: str


class _Part(msgspec.Struct):
    type: str | None = None
    name: str | None = None
    value: str | None = None
    values: list[str] | None = None
    has_parts: "list[_Part] | None" = None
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


def page_of(fields: Mapping[str, Any], place: str) -> Found:
    article = msgspec.convert(fields, Article, strict=False)
    if not article.is_article:
        return Skip(wiki.OTHER_NAMESPACE)
    content = msgspec.convert(fields, _Content)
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
            yield Item(depth, text)
        elif part.type != "image":
            yield Paragraph(text)
        yield from (Item(depth, normalise(value)) for value in part.values or [])
        for reference in part.table_references or []:
            if table := tables.pop(reference.identifier, None):
                yield from _table(table, allowance)
        yield from _parts(part.has_parts or [], tables, allowance, depth + 1)


def _table(table: _Table, allowance: Allowance) -> Iterator[Block]:
    lines = [_boxes(row, True) for row in table.headers or []]
    lines += [_boxes(row, False) for row in [*(table.rows or []), *(table.footers or [])]]
    return table_blocks(lines, allowance)


def _boxes(row: list[_Cell], is_header: bool) -> list[Box]:
    """Spanned cells come repeated."""
    texts = [normalise(cell.value or "") for cell in row]
    if len(texts) > 1 and len(set(texts)) == 1:
        return [Box(texts[0], is_header, colspan=WHOLE_ROW)]
    return [Box(text, is_header) for text in texts]


def _infobox(box: _Part, title: str) -> Iterator[Block]:
    found = list(_fields(box.has_parts or [], (), title, 0))
    yield from (each for each in found if isinstance(each, LeftOut))
    yield Infobox(title, tuple(each for each in found if isinstance(each, Row)))


def _fields(
    parts: list[_Part], group: tuple[str, ...], title: str, depth: int
) -> Iterator[Row | LeftOut]:
    check_nesting(depth)
    for part in parts:
        name = normalise(part.name or "")
        if part.type == "section":
            labels = (name,) if name and name != title else ()
            yield from _fields(part.has_parts or [], labels, title, depth + 1)
        elif part.type != "image":
            items = [item.value or "" for item in part.has_parts or []]
            if value := join_lines([part.value or "", *(part.values or []), *items]):
                # With no label it is a picture's caption or a flattened table.
                yield field(name, value, group) if name else LeftOut("infobox field with no label")
