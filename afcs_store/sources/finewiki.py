"""Reads FineWiki's rows: Markdown in a dialect of its own, with the infoboxes beside it."""

import re
from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import Any

import msgspec

from afcs_store.document import blocks as document
from afcs_store.document.blocks import Block, Infobox, LeftOut
from afcs_store.document.grid import named_cells
from afcs_store.document.rows import LINE_BREAK
from afcs_store.document.text import join_lines, normalise
from afcs_store.errors import AfcsError
from afcs_store.sources.markdown.lines import Dialect, read_lines
from afcs_store.sources.page import Page
from afcs_store.sources.wiki import wiki_identity, without_back_matter

FIELDS = frozenset({"text", "wikiname", "page_id", "title"})

_CITATION = re.compile(
    r"(?:\[(?:[0-9]{1,4}|[a-z]{1,2}|(?:[Nn]ote|nb|[Nn]|fn|lower-alpha) [0-9]+|[a-z ]+ needed|±)\])+"
    r"(?::[\u200a ][0-9][0-9–, ]*\u200a)?"
)
_DOTTED_LINK = re.compile(r"v\W+t\W+e\b|Part of a series", re.IGNORECASE)
_LONGEST_LABEL = 60
_SUBLABEL = "•"


class Row(msgspec.Struct):
    text: str
    wikiname: str
    page_id: int
    title: str
    url: str | None = None
    date_modified: datetime | None = None
    in_language: str | None = None
    version: int | None = None
    infoboxes: str | None = None


class _Band(msgspec.Struct):
    """FineWiki makes each header band of an infobox an entry of its own."""

    title: str | None = None
    data: dict[str, str | list[str]] = {}


def page_of(fields: Mapping[str, Any], place: str) -> Page:
    row = msgspec.convert(fields, Row, strict=False)
    identity = wiki_identity(
        wiki=row.wikiname,
        page_id=row.page_id,
        title=row.title,
        language=row.in_language or "en",
        url=row.url,
        revision_id=row.version,
        revised_at=row.date_modified,
    )
    return Page(identity, place, blocks, row.text, row.infoboxes or "")


def blocks(page: Page) -> Iterator[Block]:
    lines = page.body.split("\n")
    # The first line is the display title, which can hold HTML.
    body = list(read_lines(lines[lines[0].startswith("# ") :], _DIALECT))
    yield from _infoboxes(page)
    yield from without_back_matter(body)


def _plain(text: str) -> str:
    return normalise(_CITATION.sub("", text) if "[" in text else text)


_DIALECT = Dialect(inline=_plain, is_commonmark=False)


def _infoboxes(page: Page) -> Iterator[Block]:
    try:
        bands = msgspec.json.decode(page.infoboxes or "[]", type=list[_Band])
    except msgspec.DecodeError as error:
        raise AfcsError(
            f"its infoboxes are not FineWiki's JSON ({error}); fetch it again"
        ) from None
    title = normalise(page.identity.title)
    fields: list[document.Row] = []
    for position, band in enumerate(bands):
        name = _label(band.title or "")
        if _is_navigation(band, name, title, position):
            yield LeftOut("navigation box")
            continue
        names_page = position == 0 and title.split(" (")[0].casefold() in name.casefold()
        for field in _fields(band, () if names_page or not name else (name,)):
            if isinstance(field, LeftOut):
                yield field
            else:
                fields.append(field)
    yield Infobox(title, tuple(fields))


def _is_navigation(band: _Band, name: str, title: str, position: int) -> bool:
    """A navigation box has lists of links for labels, or repeats the page's name further down."""
    if _DOTTED_LINK.match(name) or any(_DOTTED_LINK.match(label) for label in band.data):
        return True
    if all(len(label) > _LONGEST_LABEL for label in band.data):
        return True
    values = [value for value in band.data.values() if isinstance(value, str)]
    lists = sum(value.startswith("- ") or value.count(" ") > 12 for value in values)
    return position > 0 and len(band.data) > 2 and lists >= 0.7 * len(band.data)


def _fields(band: _Band, group: tuple[str, ...]) -> Iterator[document.Row | LeftOut]:
    """Once a label repeats, bands were merged, and what follows it may be of any of them."""
    columns: list[str] = []
    parent: tuple[str, ...] = ()
    merged = False
    for raw_label, values in band.data.items():
        label = _label(raw_label)
        is_sublabel = label.startswith(_SUBLABEL)
        if label == "Years" and isinstance(values, str) and LINE_BREAK in values:
            columns = values.split(LINE_BREAK)
        elif isinstance(values, list) and not label[:1].isdigit():
            merged = merged or not is_sublabel
            yield LeftOut("infobox field with merged labels")
        elif merged or len(label) > _LONGEST_LABEL:
            yield LeftOut("infobox field of unknown group")
        else:
            labels = group + parent if is_sublabel else group
            parent = parent if is_sublabel else (label,)
            for value in [values] if isinstance(values, str) else values:
                if text := _value(value, columns):
                    yield document.Row((label.lstrip(_SUBLABEL + " "), text), labels)


def _label(text: str) -> str:
    return _plain(text).replace(LINE_BREAK, " ")


def _value(text: str, columns: list[str]) -> str:
    text = _plain(text).removeprefix("See list ")
    if text.startswith("- "):
        return join_lines(text[2:].split(" - "))
    parts = text.split(LINE_BREAK)
    return named_cells(columns, parts) if len(parts) == len(columns) else join_lines(parts)
