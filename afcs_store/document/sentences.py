"""Cuts a paragraph into sentences, and tells which paragraphs are dense with numbers."""

import re
from collections.abc import Iterator
from heapq import merge

import sentencex

_NUMBER = re.compile(r"[0-9][0-9,.]*")
_YEAR = re.compile(r"(?:1[0-9]|20)[0-9][0-9][,.]?")
_CHARACTERS_PER_NUMBER = 130
_ENUMERATOR = re.compile(r"[0-9]{1,3}\.")
_ABBREVIATION = re.compile(
    r"\b(?:Bvt|Brig|Cpl|Pvt|Cdr|Cmdr|Fr|Hon|Rt|Rev|Mt|Ft|Ste|vs?|cf|viz|lit|transl)\. "
    r"|\b(?i:vols?|nos?|op|art|ch|pp?|figs?|ca?|fl|approx|est|rs|[bdrm])\. [0-9]"
    r"|\b[ap]\.m\. (?:[A-Z]{2,4}\b|Eastern|Pacific|Central)"
)
_STOP_BEFORE_DIGIT = re.compile(r"(?<!\d)。(?=\d)")
"""The splitter takes this for a decimal point, but many a sentence opens with a year."""
_LONGEST_ABBREVIATION = 8
_WINDOW = 20_000
"""The splitter's time grows faster than its input, so it gets a long paragraph in parts."""


def sentences(paragraph: str, language: str) -> Iterator[tuple[int, str]]:
    """Each sentence with its offset. At most one space lies between two."""
    start = 0
    missed = (stop.end() for stop in _STOP_BEFORE_DIGIT.finditer(paragraph))
    for end in merge(_boundaries(paragraph, language), missed):
        if start < end < len(paragraph) and not _carries_on(paragraph, start, end):
            yield start, paragraph[start:end]
            start = end + (paragraph[end] == " ")
    yield start, paragraph[start:]


def _boundaries(paragraph: str, language: str) -> Iterator[int]:
    for offset in range(0, len(paragraph), _WINDOW):
        window = paragraph[offset : offset + _WINDOW]
        end = 0
        for piece in sentencex.segment(language, window)[:-1]:
            sentence = piece.strip()
            if sentence and (start := window.find(sentence, end)) >= 0:
                end = start + len(sentence)
                yield offset + end


def _carries_on(paragraph: str, start: int, end: int) -> bool:
    """Whether a boundary that the splitter found is none."""
    if paragraph[end] != " ":
        return paragraph[end].isascii() and paragraph[end - 1].isascii()
    following = paragraph[end + 1]
    # Text that is all in lower case still has sentences.
    if following in ",;:)]=" or (following.islower() and not paragraph[start].islower()):
        return True
    abbreviations = _ABBREVIATION.finditer(paragraph, max(0, end - _LONGEST_ABBREVIATION), end + 9)
    return bool(_ENUMERATOR.fullmatch(paragraph, start, end)) or any(
        found.start() < end < found.end() for found in abbreviations
    )


def is_numeric(paragraph: str) -> bool:
    """Years count half, since a plain narrative is full of them."""
    numbers = _NUMBER.findall(paragraph)
    if len(numbers) < 3:
        return False
    weight = sum(0.5 if _YEAR.fullmatch(number) else 1 for number in numbers)
    return weight >= max(3, len(paragraph) / _CHARACTERS_PER_NUMBER)
