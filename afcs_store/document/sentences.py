"""Cuts a paragraph into sentences, and tells which paragraphs are dense with numbers."""

import re
from collections.abc import Iterator

import sentencex

_NUMBER = re.compile(r"[0-9][0-9,.]*")
_YEAR = re.compile(r"(?:1[0-9]|20)[0-9][0-9][,.]?")
_CHARACTERS_PER_NUMBER = 100


def sentences(paragraph: str, language: str) -> Iterator[tuple[int, str]]:
    """Each sentence with its offset. Only spaces lie between them."""
    start = 0
    for piece in sentencex.segment(language, paragraph):
        sentence = piece.strip()
        end = paragraph.find(sentence, start) + len(sentence)
        if start < end < len(paragraph) and not _carries_on(paragraph, end):
            yield start, paragraph[start:end]
            start = end + (paragraph[end] == " ")
    yield start, paragraph[start:]


def _carries_on(paragraph: str, end: int) -> bool:
    """Whether a boundary that the splitter found is inside a word or before a closing mark."""
    following = paragraph[end]
    if following == " ":
        return paragraph[end + 1] in ",;:)]"
    return following.isascii() and paragraph[end - 1].isascii()


def is_numeric(paragraph: str) -> bool:
    """Years count half, since a plain narrative is full of them."""
    numbers = _NUMBER.findall(paragraph)
    if len(numbers) < 3:
        return False
    weight = sum(0.5 if _YEAR.fullmatch(number) else 1 for number in numbers)
    return weight >= max(3, len(paragraph) / _CHARACTERS_PER_NUMBER)
