"""Keeps a block quotation apart from the page's own voice, with its marks and its speaker."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby

from afcs_store.document.blocks import Block, Item, Paragraph, Quotation
from afcs_store.document.sentences import sentences

_ATTRIBUTION = re.compile(r"(?:[—―–]|--)+ ?(?=\D)(.{1,300})")
_WRITTEN = re.compile(r"“.*”(?: — .+)?")
_ENCLOSED = re.compile(r'"([^"]*)"|[„«「] ?([^„«「]*?) ?[“”»」]')
_LONGEST_PART = 600


def speaker_in(line: str) -> str:
    """Return the speaker that a line such as `— Ann Vale` names, or nothing."""
    attribution = _ATTRIBUTION.fullmatch(line)
    return attribution[1] if attribution else ""


def quoted(blocks: Iterable[Block], speaker: str = "") -> Iterator[Block]:
    """Turn the blocks inside a quotation into quotations. Tables and code stay what they are."""
    inside = [block for block in blocks if not isinstance(block, Paragraph) or block.text]
    if not speaker and len(inside) > 1 and isinstance(inside[-1], Paragraph):
        speaker = speaker_in(inside[-1].text)
        inside = inside[:-1] if speaker else inside
    for _, group in groupby(inside, key=lambda block: isinstance(block, Paragraph | Item)):
        run = list(group)
        words = [Paragraph(b.text, b.marked) for b in run if isinstance(b, Paragraph | Item)]
        yield from [Quotation(tuple(words), speaker_in(speaker) or speaker)] if words else run


def quotation_parts(text: str, speaker: str, language: str) -> list[str]:
    """Write a quoted paragraph in parts that each show, alone, whose words they are."""
    if not speaker and _WRITTEN.fullmatch(text):
        return [text]
    if enclosed := _ENCLOSED.fullmatch(text):
        text = enclosed[1] or enclosed[2] or ""
    starts = [0]
    for start, sentence in sentences(text, language):
        if start and start + len(sentence) - starts[-1] > _LONGEST_PART:
            starts.append(start)
    parts = (text[a:b].strip() for a, b in zip(starts, [*starts[1:], len(text)], strict=True))
    quotes = (part if part[:1] + part[-1:] == "“”" else f"“{part}”" for part in parts)
    return [f"{quote} — {speaker}" if speaker else quote for quote in quotes]
