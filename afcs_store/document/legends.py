"""Gives each table the legend that explains it, and writes its colours and note marks as words."""

import re
from bisect import bisect
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from msgspec.structs import replace

from afcs_store.document.blocks import (
    Block,
    Heading,
    Infobox,
    Item,
    Key,
    LeftOut,
    Paragraph,
    Row,
    Table,
)
from afcs_store.document.holes import first_hole
from afcs_store.document.keys import NAMES_A_KEY, RAISED, note_keys, note_name
from afcs_store.document.links import linked_article
from afcs_store.document.marks import TOOLTIP, marks_in
from afcs_store.document.text import normalise

LONGEST_LINE = 300
MOST_LINES = 40

_NEAREST_KEYS = 60
_LONGEST_CODE = 4
_SOURCE = re.compile(
    r"(?:data )?(?:sources?|references?|quellen?|fuentes?|font[ei]s?|bron|źródło|источник|出典"
    r"|来源|來源|المصدر)\b.{0,4}?(?:[:：]|$)",
    re.IGNORECASE,
)
_NOTES = re.compile(r"notes?:|n\.?b\.?:? ", re.IGNORECASE)
_ANY_RAISED = re.compile("[⁰¹²³⁴-⁹^]")
_NOTE_MARK = re.compile(rf"(?<![\w,.%)])([\w,.%)]+?) ?({RAISED})(?=$|[ ,;)])")
_POWER_BASE = re.compile(r"(?:.*×)?10|[\d,.]*(?i:[kcdm]?m|mi|ft|in|yd|s|к?м)|[^\W\d]")
_NO_POWER_BASE = re.compile(r"[\d,.]*\d(?:[,.]\d+|%)|(?!\d000)\d{4}|[A-ZÀ-ÞА-Я]\w{2,}\.?")
_INDICATES = re.compile(r"^(?:indicates?|denotes?|marks?|signifies) (?:the |an? )?", re.IGNORECASE)
_TOKEN = re.compile(r"\w+|([^\w\s])\1*")


class _Offer(NamedTuple):
    """A key, where it stands among the blocks, and the blocks that it can apply to."""

    at: int
    key: Key
    reach: range
    is_note: bool
    """A note is for the table above it, and any other key for the table below."""


def with_legends(blocks: Iterable[Block]) -> list[Block]:
    """Move keys into the tables that use them. A key that none uses is left out and counted."""
    page = list(blocks)
    has_tables = any(isinstance(block, Table) for block in page)
    offers = list(_offers(page)) if has_tables else []
    tables_before = list(accumulate(isinstance(b, Table) and not b.keys for b in page))
    used: dict[int, set[Key]] = {}
    explained = list(page)
    for at, block in enumerate(page):
        if isinstance(block, Infobox):
            explained[at] = _explained_infobox(block)
        elif isinstance(block, Table):
            notes = _notes_under(page, at)
            explained[at + 1 : at + 1 + len(notes)] = notes
            chosen = _chosen(block, at, _nearest(offers, at, tables_before))
            for offer in chosen:
                used.setdefault(offer.at, set()).add(offer.key)
            explained[at] = _explained_table(block, [offer.key for offer in chosen], notes)
    for at, block in enumerate(explained):
        if isinstance(block, Key) and at not in used:
            explained[at] = LeftOut("key that no table uses")
        elif isinstance(block, Table) and block.keys and _is_only_a_key(block, used.get(at, set())):
            explained[at] = LeftOut("key table")
    return [block for block in explained if not isinstance(block, Key)]


def _offers(page: Sequence[Block]) -> Iterator[_Offer]:
    """A key reaches over its section. In a section named as a key, it reaches the page's end."""
    reach = _reaches(page)
    for at, block in enumerate(page):
        if isinstance(block, Key):
            yield _Offer(at, block, reach[at], is_note=False)
        elif isinstance(block, Table):
            yield from (_Offer(at, key, reach[at], is_note=False) for key in block.keys)
        elif isinstance(block, Paragraph | Item) and len(block.text) < 4 * LONGEST_LINE:
            yield from (_Offer(at, key, reach[at], is_note=True) for key in note_keys(block.text))


def _reaches(page: Sequence[Block]) -> list[range]:
    reaches = [range(0)] * len(page)
    end = len(page)
    next_at_level: dict[int, int] = {}
    for at in range(len(page) - 1, -1, -1):
        heading = page[at]
        if isinstance(heading, Heading):
            closers = (start for level, start in next_at_level.items() if level <= heading.level)
            stop = len(page) if NAMES_A_KEY.match(heading.text) else min(closers, default=len(page))
            reaches[at:end] = [range(at, stop)] * (end - at)
            next_at_level[heading.level] = end = at
    reaches[:end] = [range(end)] * end
    return reaches


def _nearest(offers: Sequence[_Offer], at: int, tables_before: Sequence[int]) -> list[_Offer]:
    """Sort the keys that reach a table by how many tables stand between, then by their side."""
    middle = bisect(offers, at, key=lambda offer: offer.at)
    near = offers[max(0, middle - _NEAREST_KEYS) : middle + _NEAREST_KEYS]

    def distance(offer: _Offer) -> tuple[int, bool]:
        first, last = sorted((offer.at, at))
        return tables_before[last - 1] - tables_before[first], offer.is_note == (offer.at < at)

    return sorted((offer for offer in near if at in offer.reach and offer.at != at), key=distance)


def _chosen(table: Table, at: int, offers: Sequence[_Offer]) -> list[_Offer]:
    """Choose the nearest key for each symbol and colour that a table uses."""
    if not offers:
        return []
    lines = [table.header, *(row.cells + row.labels for row in table.rows)]
    text = " ".join(" ".join(line) for line in lines)
    unexplained = {token[0] for token in _TOKEN.finditer(text)}
    unexplained.update(*lines, _notes_in(text))
    unexplained -= {"", *(key.symbol for key in table.keys)}
    colours = {colour for row in table.rows for colour in row.colours if colour}
    chosen = []
    for offer in offers:
        symbol, colour = offer.key.symbol, offer.key.colour
        # FineWiki and templates hide colours, so a swatch right beside a table is kept anyway.
        is_beside = bool(colour) and not symbol and not colours and abs(offer.at - at) == 1
        if symbol in unexplained or colour in colours or is_beside:
            chosen.append(offer)
            unexplained.discard(symbol)
            colours.discard(colour)
    return chosen


def _notes_in(text: str) -> list[str]:
    marks = _NOTE_MARK.findall(text) if _ANY_RAISED.search(text) else []
    return [note_name(symbol) for base, symbol in marks if not _POWER_BASE.fullmatch(base)]


def _is_only_a_key(table: Table, used: set[Key]) -> bool:
    """A table of codes under a header of its own states facts as well, so it stays."""
    is_named = any(map(NAMES_A_KEY.match, (table.caption, *table.header)))
    has_codes = any(key.symbol[:1].isalnum() and not key.colour for key in table.keys)
    has_symbols = all(key.symbol and not key.symbol[0].isalnum() for key in table.keys)
    if has_symbols and (is_named or not any(table.header)):
        return True
    is_in_use = 2 * len(used) >= len(table.keys) and not (has_codes and any(table.header))
    return is_in_use or (is_named and bool(used))


def _notes_under(page: Sequence[Block], at: int) -> list[Paragraph]:
    notes: list[Paragraph] = []
    for index in range(at + 1, len(page)):
        block = page[index]
        if not isinstance(block, Paragraph):
            break
        opens_as_note = _SOURCE.match(block.text) or _NOTES.match(block.text)
        is_marked = not block.text[:1].isalpha() and note_keys(block.text)
        if not (block.role == "note" or opens_as_note or is_marked):
            break
        notes.append(replace(block, role="note"))
    return notes


def _explained_table(table: Table, keys: Sequence[Key], notes: Sequence[Paragraph]) -> Table:
    texts = (note.text for note in notes if " " in note.text)
    remarks = [text for text in texts if not _SOURCE.match(text) and not note_keys(text)]
    lines = [
        *table.legend,
        *(f"{key.symbol or 'Colour'}: {key.meaning}" for key in keys),
        *_tooltips([table.marked, *(row.marked for row in table.rows)]),
        *remarks,
        *_link_lines(table),
    ]
    by_colour = {key.colour: key for key in reversed(keys) if key.colour}
    rows = [_with_colours(row, by_colour) if by_colour else row for row in table.rows]
    header, *body = _with_notes([Row(table.header), *rows], keys)
    return replace(table, header=header.cells, rows=tuple(body), legend=_legend(lines))


def _explained_infobox(box: Infobox) -> Infobox:
    footnotes = (field.cells[1] for field in box.fields if not field.cells[0])
    keys = [key for text in footnotes for key in note_keys(text)]
    lines = [*box.legend, *_tooltips(field.marked for field in box.fields)]
    return Infobox(box.title, tuple(_with_notes(box.fields, keys)), _legend(lines))


def _legend(lines: Iterable[str]) -> tuple[str, ...]:
    usable = (line for line in lines if 0 < len(line) <= LONGEST_LINE and not first_hole(line))
    return tuple(dict.fromkeys(usable))[:MOST_LINES]


def _tooltips(marked: Iterable[str]) -> Iterator[str]:
    marks = (each for text in marked if TOOLTIP in text for each in marks_in(text))
    return _lines((shown, value[1:]) for _, value, shown in marks if value[:1] == TOOLTIP)


def _link_lines(table: Table) -> Iterator[str]:
    """Say where the header's links lead, and those of cells that hold only a short code."""
    pairs = [(shown, value) for _, value, shown in marks_in(table.marked)]
    for row in table.rows:
        if row.marked and (codes := set(filter(_is_code, row.cells))):
            pairs += [(shown, value) for _, value, shown in marks_in(row.marked) if shown in codes]
    return _lines((shown, linked_article(value)) for shown, value in pairs)


def _is_code(cell: str) -> bool:
    return len(cell) <= _LONGEST_CODE and (
        cell.isupper() or (len(cell) < 3 and cell.isascii() and cell.isalpha())
    )


def _lines(pairs: Iterable[tuple[str, str]]) -> Iterator[str]:
    """A text with several meanings in one table explains nothing, and gets no line."""
    meanings: dict[str, set[str]] = {}
    for shown, meaning in pairs:
        meanings.setdefault(normalise(shown), set()).add(normalise(meaning))
    for shown, found in meanings.items():
        meaning, *others = found - {""} or {shown}
        if shown and not others and meaning.casefold() != shown.casefold():
            yield f"{shown}: {meaning}"


def _with_colours(row: Row, keys: dict[str, Key]) -> Row:
    """The colour of most of a row labels the row. That of one cell is written into the cell."""
    meanings = [
        _INDICATES.sub("", key.meaning)
        if key and not (key.symbol and key.symbol in " ".join(row.cells))
        else ""
        for key in map(keys.get, row.colours)
    ]
    if not any(meanings):
        return row
    commonest, count = Counter(filter(None, meanings)).most_common(1)[0]
    label = commonest if 2 * count > len(meanings) else None
    cells = [
        cell if meaning in ("", label, cell) else f"{cell} ({meaning})" if cell else meaning
        for cell, meaning in zip(row.cells, meanings, strict=True)
    ]
    return replace(row, cells=tuple(cells), labels=(*row.labels, label) if label else row.labels)


def _with_notes(rows: Sequence[Row], keys: Sequence[Key]) -> list[Row]:
    """Write `4,500²` as `4,500 (note 2)`, where there is such a note or it cannot be a power."""
    notes = {key.symbol for key in keys}

    def spelled_out(found: re.Match[str]) -> str:
        base, name = found[1], note_name(found[2])
        is_note = name in notes or _NO_POWER_BASE.fullmatch(base)
        return f"{base} ({name})" if is_note and not _POWER_BASE.fullmatch(base) else found[0]

    return [
        replace(row, cells=tuple(_NOTE_MARK.sub(spelled_out, cell) for cell in row.cells))
        if _ANY_RAISED.search("".join(row.cells))
        else row
        for row in rows
    ]
