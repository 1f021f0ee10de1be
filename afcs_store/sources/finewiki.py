"""Reads FineWiki's rows: Markdown in a dialect of its own, with the infoboxes beside it."""

import re
from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import Any

import msgspec

from afcs_store.document.blocks import Block, Infobox, LeftOut, Row
from afcs_store.document.fields import field, named_cells
from afcs_store.document.rows import LINE_BREAK
from afcs_store.document.text import join_lines, normalise
from afcs_store.errors import AfcsError
from afcs_store.sources.markdown.lines import Dialect, read_lines
from afcs_store.sources.page import Page, markup
from afcs_store.sources.wiki import wiki_identity, without_back_matter

FIELDS = frozenset({"text", "wikiname", "page_id", "title"})

_CITATION = re.compile(
    r"(?:\[(?:[0-9]{1,4}|[a-z]{1,2}|(?:[Nn]ote|nb|[Nn]|fn|lower-alpha) [0-9]+|[a-z ]+ needed|±)\])+"
    r"(?::[\u200a ][0-9][0-9–, ]*\u200a)?"
)
_FOOTNOTE = re.compile(r"[0-9]+\. (?:↑|1 2) ")
_TEX_OPENINGS = (r"{\displaystyle ", r"{\textstyle ")
_TEX_BRACES = re.compile(r"(\{\\(?:display|text)style |\\[{}]|[{}])")
_LISTEN = "ⓘ"
_SIDEBAR = re.compile(r"(?:This article is )?part of a series", re.IGNORECASE)
_NAVIGATION_LABELS = frozenset({"Related articles", "Related topics", "See also", "v t e"})
_PUNCTUATED = re.compile(r"[,;·] |- ")
_LONGEST_LABEL = 60
_SUBLABEL = "•"


class Columns(msgspec.Struct):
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
    row = msgspec.convert(fields, Columns, strict=False)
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


@markup("finewiki")
def blocks(page: Page) -> Iterator[Block]:
    lines = page.body.split("\n")
    # The first line is the display title, which can hold HTML.
    body = (line for line in lines[lines[0].startswith("# ") :] if not _FOOTNOTE.match(line))
    yield from _infoboxes(page)
    yield from without_back_matter(read_lines(body, _DIALECT))


def _plain(text: str) -> str:
    if "[" in text:
        text = _CITATION.sub("", text)
    if "style " in text:
        text = _with_dollars(text)
    return normalise(text.replace(_LISTEN, ""))


def _with_dollars(text: str) -> str:
    """Write `{\\displaystyle x}` as the other readers write a formula."""
    parts: list[str] = []
    depth = 0
    for piece in _TEX_BRACES.split(text):
        if depth == 0 and piece in _TEX_OPENINGS:
            depth, piece = 1, "$"
        elif depth and piece[:1] in ("{", "}"):
            depth += 1 if piece[0] == "{" else -1
            piece = piece if depth else "$"
        parts.append(piece)
    return "".join(parts)


_DIALECT = Dialect(inline=_plain, is_commonmark=False)


def _infoboxes(page: Page) -> Iterator[Block]:
    try:
        bands = msgspec.json.decode(page.infoboxes or "[]", type=list[_Band])
    except msgspec.DecodeError as error:
        raise AfcsError(
            f"its infoboxes are not FineWiki's JSON ({error}); fetch it again"
        ) from None
    title = normalise(page.identity.title)
    fields: list[Row] = []
    for position, band in enumerate(bands):
        name = _label(band.title or "")
        if _is_navigation(band, repeats_title=position > 0 and name == title.split(" (")[0]):
            # They stand at the foot of a page, so no infobox follows one.
            yield from [LeftOut("navigation box")] * (len(bands) - position)
            break
        if _SIDEBAR.match(name):
            yield LeftOut("navigation box")
            continue
        names_page = position == 0 and title.split(" (")[0].casefold() in name.casefold()
        found = list(_fields(band, () if names_page or not name else (name,)))
        fields += [each for each in found if isinstance(each, Row)]
        yield from (each for each in found if isinstance(each, LeftOut))
    yield Infobox(title, tuple(fields))


def _is_navigation(band: _Band, repeats_title: bool) -> bool:
    """A navigation box has runs of links for labels or values, with nothing between the links."""
    if repeats_title or not _NAVIGATION_LABELS.isdisjoint(band.data):
        return True
    values = [value for value in band.data.values() if isinstance(value, str)]
    runs = sum(value.count(" ") > 12 and not _PUNCTUATED.search(value) for value in values)
    return 2 * runs > len(band.data) or min(map(len, band.data), default=0) > 2 * _LONGEST_LABEL


def _fields(band: _Band, group: tuple[str, ...]) -> Iterator[Row | LeftOut]:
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
                    # A field with no label of its own is given its band's.
                    own = "" if raw_label == band.title else label.lstrip(_SUBLABEL + " ")
                    yield field(own, text, labels)


def _label(text: str) -> str:
    return _plain(text).replace(LINE_BREAK, " ")


def _value(text: str, columns: list[str]) -> str:
    text = _plain(text).removeprefix("See list ")
    if text.startswith("- "):
        return join_lines(text[2:].split(" - "))
    parts = text.split(LINE_BREAK)
    return named_cells(columns, parts) if len(parts) == len(columns) else join_lines(parts)
