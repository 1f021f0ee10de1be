"""Text as comparable terms, so that "3 May 1921" matches "May 3, 1921" and 12 never matches 120."""

import re
import unicodedata
from functools import lru_cache
from itertools import chain
from typing import Literal, NamedTuple

from msgspec import Struct

from afcs_store.synthesis import english

ValueType = Literal["date", "number", "name", "text"]

_UNSPACED = r"\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"  # scripts with no spaces between words
_RAISED = "⁰¹²³⁴⁵⁶⁷⁸⁹⁻¼-¾⅐-⅞"
_TOKEN = re.compile(
    rf"""
    (?P<iso>\b\d{{4}}-(?:0[1-9]|1[0-2])-[0-3]\d\b)
    | (?P<number>(?:(?<![\w)%°])[-−])?\d+(?:[.,]\d+)*[{_RAISED}]*)(?:(?:st|nd|rd|th)\b)?
    | [{_UNSPACED}]
    | (?:[^\W\d_{_UNSPACED}]|[\u0300-\u036f\u0900-\u0963])+(?:['’](?:s|t)\b)?
    | [%✓✔✗✘]
    """,
    re.VERBOSE,
)
_THOUSANDS = re.compile(r",(?=\d{3}(?!\d))")
_ACCENTS = re.compile(r"[\u0300-\u036f]")
_SENTENCE_END = re.compile(r"""(?:^|[.!?:\n])[\s"“'‘(]*$""")
_YEAR = re.compile(r"1\d{3}|20\d\d")
_CACHE = 20_000  # a task compares each of its sentences and facts many times
_RUNS = 100_000  # of characters between spaces: most of a language's text is among so many


class Token(Struct, frozen=True, gc=False):
    """A word or number in its comparable form, and where it stands in the text."""

    term: str
    start: int
    end: int
    is_number: bool = False
    is_name: bool = False


class _Piece(NamedTuple):
    """A token as far as its own run of characters between spaces can tell."""

    term: str
    start: int
    end: int
    is_number: bool = False
    is_name: bool = False
    may_be_day: bool = False
    may_open: bool = False
    """Whether it is no name after all, if it opens a sentence."""


@lru_cache(_CACHE)
def tokens(text: str) -> tuple[Token, ...]:
    """The words that carry meaning, with every date in the order day, month, year."""
    found: list[Token] = []
    at = 0
    for run in text.split(" "):
        for term, start, end, is_number, is_name, may_be_day, may_open in _pieces(run):
            if may_open and _SENTENCE_END.search(text[max(0, at + start - 4) : at + start]):
                is_name = False
            token = Token(term, at + start, at + end, is_number, is_name)
            if may_be_day and _follows_its_month(found, token):
                found.insert(-1, token)
            else:
                found.append(token)
        at += len(run) + 1
    return tuple(found)


@lru_cache(_CACHE)
def terms(text: str) -> frozenset[str]:
    return frozenset(chain.from_iterable(map(_run_terms, text.split())))


@lru_cache(_CACHE)
def specifics(text: str) -> frozenset[str]:
    """The numbers and names, which no rewording may change."""
    return frozenset([token.term for token in tokens(text) if token.is_number or token.is_name])


@lru_cache(_CACHE)
def numbers(text: str) -> frozenset[str]:
    return frozenset([token.term for token in tokens(text) if token.is_number])


def share_known(text: str, known: frozenset[str]) -> float:
    """The share of the text's terms that are among the known ones."""
    own = terms(text)
    return len(own & known) / len(own) if own else 1.0


@lru_cache(_CACHE)
def spans(text: str, phrase: str) -> tuple[tuple[int, int], ...]:
    """Each place where the text has the phrase's terms in a row."""
    if not terms(phrase):  # a value such as "No" or "A" is all function words
        matches = re.finditer(rf"(?<!\w){re.escape(phrase)}(?!\w)", text, re.IGNORECASE)
        return tuple(match.span() for match in matches)
    if not terms(phrase) <= terms(text):
        return ()
    wanted, found = [token.term for token in tokens(phrase)], tokens(text)
    runs = [found[at : at + len(wanted)] for at, t in enumerate(found) if t.term == wanted[0]]
    return tuple(
        (min([token.start for token in run]), max([token.end for token in run]))
        for run in runs
        if [token.term for token in run] == wanted
    )


def holds(text: str, value: str) -> bool:
    """Whether the text has the value: a short one exactly, a clause with a few words changed."""
    if spans(text, value):
        return True
    if not terms(value) or share_known(value, terms(text)) < 0.75:
        return False
    return value_type(value) not in ("date", "number") and specifics(value) <= terms(text)


def loops(sentence: str) -> bool:
    """Whether a run of six words comes twice."""
    words = sentence.casefold().split()
    runs = list(zip(*[words[start:] for start in range(6)], strict=False))
    return len(set(runs)) < len(runs)


@lru_cache(_CACHE)
def mentions(text: str) -> tuple[str, ...]:
    """The dates, numbers and names in a text, as they are written there."""
    runs: list[tuple[int, int]] = []
    specific = [token for token in tokens(text) if token.is_number or token.is_name]
    for token in sorted(specific, key=lambda token: token.start):
        gap = text[runs[-1][1] : token.start] if runs else None
        if gap in ("", " ", "-", "–", ".", " of ") or (gap == ", " and _YEAR.fullmatch(token.term)):
            runs[-1] = (runs[-1][0], token.end)
        else:
            runs.append((token.start, token.end))
    return tuple(text[start:end] for start, end in runs)


@lru_cache(_CACHE)
def value_type(value: str) -> ValueType:
    found = tokens(value)
    dated = [
        t for t in found if t.term in english.MONTHS or _YEAR.fullmatch(value[t.start : t.end])
    ]
    words = [t for t in found if not t.is_number and t.term not in english.DATE_WORDS]
    counted = len(words) < len(found)
    if counted and not words and (dated or terms(value) & english.DATE_WORDS):
        return "date"
    if found and found[0].is_number and len(words) <= 3 and not any(t.is_name for t in words[1:]):
        return "number"
    if words and all(token.is_name for token in words):
        return "name"
    return "number" if counted and len(words) <= 1 else "text"


@lru_cache(_RUNS)
def _pieces(run: str) -> tuple[_Piece, ...]:
    """No token holds a space, and most runs have been seen before, so this is what is cached."""
    found = []
    for match in _TOKEN.finditer(run):
        span = match.span()
        if match["iso"]:
            year, month, day = map(int, match["iso"].split("-"))
            found.append(_Piece(str(day), *span, is_number=True))
            found.append(_Piece(english.MONTHS[month - 1], *span, is_name=True))
            found.append(_Piece(str(year), *span, is_number=True))
        elif match["number"]:
            term = _number(match["number"])
            found.append(_Piece(term, *span, is_number=True, may_be_day=len(term) <= 2))
        elif word := _word(match[0]):
            is_name = match[0][0].isupper() and not word.isdecimal()
            may_open = is_name and english.can_open(match[0])
            found.append(_Piece(word, *span, word.isdecimal(), is_name, may_open=may_open))
    return tuple(found)


@lru_cache(_RUNS)
def _run_terms(run: str) -> tuple[str, ...]:
    return tuple(piece.term for piece in _pieces(run))


def _number(written: str) -> str:
    plain = _THOUSANDS.sub("", written).replace("−", "-")
    return (plain.lstrip("0") or "0") if plain.isdecimal() else plain


@lru_cache(_CACHE)
def _word(written: str) -> str | None:
    word = _ACCENTS.sub("", unicodedata.normalize("NFD", written.casefold())).replace("’", "'")
    if written.isupper() and len(written) > 1:
        return word  # "US" is not "us"
    return "may" if written == "May" else english.stem(word)


def _follows_its_month(before: list[Token], number: Token) -> bool:
    if not before or before[-1].term not in english.MONTHS:
        return False
    has_day = len(before) > 1 and before[-2].is_number and len(before[-2].term) <= 2
    is_adjacent = number.start - before[-1].end <= 2
    return is_adjacent and not (has_day and before[-1].start - before[-2].end == 1)


def under_heading(heading: str, text: str) -> str:
    """A text that never names what it is about gets that above it, so that it reads alone."""
    return text if holds(text, heading) else f"{heading}\n{text}".strip()
