"""Reads FineWiki's rows: Markdown in a dialect of its own, with the infoboxes beside it."""

import re
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from typing import Any

import msgspec

from afcs_store.document.blocks import Block, LeftOut, Paragraph, Quotation
from afcs_store.document.fields import Fields, is_bulleted, named_cells
from afcs_store.document.quotations import speaker_in
from afcs_store.document.rows import LINE_BREAK
from afcs_store.document.text import join_lines, normalise, superscript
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
_INTRODUCES = re.compile(r" \S+ \S+ \S+ \S+[:：]$")
_SENTENCES = re.compile(r"[^$=]{40,}[.!?。…][\"”’»」]?")
_SUBLABEL = re.compile(r"• ?[a-z]")
"""It means nothing without the label above it, which FineWiki drops if that has no value."""
_INNER_TABLE = "\\| ---"
"""FineWiki writes an inner table once into the cell that held it, and once by itself."""
_FLAT_POWER = re.compile(
    r"(m(?:(?<=[0-9]\sm)|(?<=/m)|(?<=[\s/(][kcm]m))(?=[23]\b)"
    r"|[x×](?:(?<=[a-z] .)|(?<=\(.)|(?<=\.[0-9].)"
    r"|(?<=\.[0-9][0-9].))10)(−?[1-9][0-9]?)\b"
)
"""FineWiki writes km² as `km2` and 6.02×10²³ as `6.02×1023`. These two forms leave no doubt."""
_LISTEN = "ⓘ"
_SIDEBAR = re.compile(r"(?:This article is )?part of a series", re.IGNORECASE)
_NAVIGATION_LABELS = frozenset({"Related articles", "Related topics", "See also", "v t e"})
_PUNCTUATED = re.compile(r"[,;·] |- ")
_LONGEST_LABEL = 60
_LONGEST_VERSE = 30
"""Lines. FineWiki makes each line of a quoted poem a paragraph."""


class _Row(msgspec.Struct):
    text: str
    wikiname: str
    page_id: int
    title: str
    url: str | None = None
    date_modified: datetime | None = None
    in_language: str | None = None
    version: int | None = None
    wikidata_id: str | None = None
    infoboxes: str | None = None


COLUMNS = frozenset(_Row.__struct_fields__)


class _Band(msgspec.Struct):
    """FineWiki makes each header band of an infobox an entry of its own."""

    title: str | None = None
    data: dict[str, str | list[str]] = {}


def page_of(fields: Mapping[str, Any], place: str) -> Page:
    row = msgspec.convert(fields, _Row, strict=False)
    identity = wiki_identity(
        wiki=row.wikiname,
        page_id=row.page_id,
        title=row.title,
        language=row.in_language or "en",
        url=row.url,
        revision_id=row.version,
        revised_at=row.date_modified,
        wikidata_id=row.wikidata_id,
    )
    return Page(identity, place, blocks, row.text, row.infoboxes or "")


@markup("finewiki")
def blocks(page: Page) -> Iterator[Block]:
    lines = page.body.split("\n")
    # The first line is the display title, which can hold HTML.
    body = (
        line
        for line in lines[lines[0].startswith("# ") :]
        if not _FOOTNOTE.match(line) and _INNER_TABLE not in line
    )
    yield from _infoboxes(page)
    yield from without_back_matter(_with_quotations(read_lines(body, _DIALECT)))


def _with_quotations(blocks: Iterable[Block]) -> list[Block]:
    """Find again the block quotations that FineWiki writes as plain paragraphs.

    One ends at a line that names its speaker. Whole sentences after a colon are one too.
    """
    page: list[Block] = []
    for block in blocks:
        last = page[-1] if page else None
        if isinstance(block, Paragraph) and isinstance(last, Paragraph):
            if speaker_in(block.text) and not speaker_in(last.text):
                lines = _quoted_lines(page)
                page[-len(lines) :] = [Quotation(lines)]
            elif _INTRODUCES.search(last.text) and _SENTENCES.fullmatch(block.text):
                block = Quotation((block,))
        page.append(block)
    return page


def _quoted_lines(page: list[Block]) -> tuple[Paragraph, ...]:
    """Return the last paragraph, with the unfinished lines of verse before it."""
    lines: list[Paragraph] = []
    for block in reversed(page[-_LONGEST_VERSE:]):
        if not isinstance(block, Paragraph) or speaker_in(block.text):
            break
        if lines and (len(block.text) > _LONGEST_LABEL or _INTRODUCES.search(block.text)):
            break
        lines.append(block)
    return tuple(reversed(lines))


def _plain(text: str) -> str:
    if "[" in text:
        text = _CITATION.sub("", text)
    if "style " in text:
        text = _with_dollars(text)
    text = _FLAT_POWER.sub(lambda power: power[1] + superscript(power[2]), text)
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
    fields = Fields()
    for position, band in enumerate(bands):
        name = _label(band.title or "")
        if _is_navigation(band, repeats_title=position > 0 and name == title.split(" (")[0]):
            # They stand at the foot of a page, so no infobox follows one.
            yield from [LeftOut("navigation box")] * (len(bands) - position)
            break
        if _SIDEBAR.match(name) or name == "Signature" or (position > 0 and not name):
            yield LeftOut("box that is no infobox")
            continue
        names_page = position == 0 and title.split(" (")[0].casefold() in name.casefold()
        fields.open_group(() if names_page or not name else (name,))
        _add_band(fields, band)
    yield from fields.blocks(title)


def _is_navigation(band: _Band, repeats_title: bool) -> bool:
    """A navigation box has runs of links for labels or values, with nothing between the links."""
    if repeats_title or not _NAVIGATION_LABELS.isdisjoint(band.data):
        return True
    values = [value for value in band.data.values() if isinstance(value, str)]
    runs = sum(value.count(" ") > 12 and not _PUNCTUATED.search(value) for value in values)
    return 2 * runs > len(band.data) or min(map(len, band.data), default=0) > 2 * _LONGEST_LABEL


def _add_band(fields: Fields, band: _Band) -> None:
    """Once a label repeats, bands were merged, and what follows it may be of any of them."""
    columns: list[str] = []
    merged = False
    for raw_label, values in band.data.items():
        label = _label(raw_label)
        if label in ("Years", "Year") and isinstance(values, str) and LINE_BREAK in values:
            columns = values.split(LINE_BREAK)
        elif "| " in label or (isinstance(values, str) and values.startswith("| ")):
            fields.left_out.append(LeftOut("table inside an infobox"))
        elif isinstance(values, list) and not label[:1].isdigit():
            merged = merged or not is_bulleted(label)
            fields.left_out.append(LeftOut("infobox field with merged labels"))
        elif merged or len(label) > _LONGEST_LABEL or _SUBLABEL.match(label):
            fields.left_out.append(LeftOut("infobox field of unknown group"))
        else:
            for value in [values] if isinstance(values, str) else values:
                # A field with no label of its own is given its band's.
                fields.add("" if raw_label == band.title else label, _value(value, columns))


def _label(text: str) -> str:
    return _plain(text).replace(LINE_BREAK, " ")


def _value(text: str, columns: list[str]) -> str:
    text = _plain(text).removeprefix("See list ")
    if text.startswith("- "):
        return join_lines(text.lstrip("- ").split(" - "))
    parts = text.split(LINE_BREAK)
    return named_cells(columns, parts) if len(parts) == len(columns) else join_lines(parts)
