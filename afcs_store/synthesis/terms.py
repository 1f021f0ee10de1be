"""Text as comparable terms, so that "3 May 1921" matches "May 3, 1921" and 12 never matches 120."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from typing import Literal, NamedTuple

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


class Token(NamedTuple):
    """A word or number in its comparable form, and where it stands in the text."""

    term: str
    start: int
    end: int
    is_number: bool = False
    is_name: bool = False


@lru_cache(_CACHE)
def tokens(text: str) -> tuple[Token, ...]:
    """The words that carry meaning, with every date in the order day, month, year."""
    found: list[Token] = []
    for match in _TOKEN.finditer(text):
        start, end = match.span()
        if match["iso"]:
            year, month, day = map(int, match["iso"].split("-"))
            found.append(Token(str(day), start, end, is_number=True))
            found.append(Token(english.MONTHS[month - 1], start, end, is_name=True))
            found.append(Token(str(year), start, end, is_number=True))
        elif match["number"]:
            number = Token(_number(match["number"]), start, end, is_number=True)
            found.insert(len(found) - _follows_its_month(found, number), number)
        elif term := _word(match[0]):
            is_name = match[0][0].isupper() and not _is_opener(text, start, match[0])
            is_number = term.isdecimal()
            found.append(Token(term, start, end, is_number, is_name and not is_number))
    return tuple(found)


@lru_cache(_CACHE)
def terms(text: str) -> frozenset[str]:
    return frozenset(token.term for token in tokens(text))


def specifics(text: str) -> frozenset[str]:
    """The numbers and names, which no rewording may change."""
    return frozenset(token.term for token in tokens(text) if token.is_number or token.is_name)


def numbers(text: str) -> frozenset[str]:
    return frozenset(token.term for token in tokens(text) if token.is_number)


def share_known(text: str, known: frozenset[str]) -> float:
    """The share of the text's terms that are among the known ones."""
    return len(terms(text) & known) / len(terms(text)) if terms(text) else 1.0


def share_named(label: str, text: str) -> float:
    """The share of a header's words that the text has. "Apps" is there in "appearances"."""
    wanted, found = terms(re.sub(r" ?\(.*\)", "", label)), terms(text)

    def is_named(term: str) -> bool:
        alike = (word for word in found if min(len(word), len(term)) > 2 and term.isalpha())
        return term in found or any(w.startswith(term) or term.startswith(w) for w in alike)

    return sum(map(is_named, wanted)) / len(wanted) if wanted else 1.0


def spans(text: str, phrase: str) -> Iterator[tuple[int, int]]:
    """Each place where the text has the phrase's terms in a row."""
    wanted = [token.term for token in tokens(phrase)]
    if not wanted:  # a value such as "No" or "A" is all function words
        for match in re.finditer(rf"(?<!\w){re.escape(phrase)}(?!\w)", text, re.IGNORECASE):
            yield match.span()
        return
    found = tokens(text)
    for index, token in enumerate(found):
        if token.term == wanted[0]:
            run = found[index : index + len(wanted)]
            if [token.term for token in run] == wanted:
                yield min(token.start for token in run), max(token.end for token in run)


def holds(text: str, value: str) -> bool:
    """Whether the text has the value: a short one exactly, a clause with a few words changed."""
    if any(spans(text, value)):
        return True
    if not terms(value) or value_type(value) in ("date", "number"):
        return False
    return specifics(value) <= terms(text) and share_known(value, terms(text)) >= 0.75


def loops(sentence: str) -> bool:
    """Whether a run of six words comes twice."""
    words = sentence.casefold().split()
    runs = [tuple(words[start : start + 6]) for start in range(len(words) - 5)]
    return len(set(runs)) < len(runs)


def mentions(text: str) -> list[str]:
    """The dates, numbers and names in a text, as they are written there."""
    runs: list[tuple[int, int]] = []
    for token in sorted(tokens(text), key=lambda token: token.start):
        if not (token.is_number or token.is_name):
            continue
        gap = text[runs[-1][1] : token.start] if runs else None
        if gap in ("", " ", "-", "–", " of ") or (gap == ", " and _YEAR.fullmatch(token.term)):
            runs[-1] = (runs[-1][0], token.end)
        else:
            runs.append((token.start, token.end))
    return [text[start:end] for start, end in runs]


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


def year_of(value: str) -> str | None:
    """The year of a value that is one date with a month."""
    years = [term for term in numbers(value) if _YEAR.fullmatch(term)]
    has_month = len(terms(value) & set(english.MONTHS)) == 1
    return years[0] if value_type(value) == "date" and has_month and len(years) == 1 else None


def _number(written: str) -> str:
    plain = _THOUSANDS.sub("", written).replace("−", "-")
    return (plain.lstrip("0") or "0") if plain.isdecimal() else plain


@lru_cache(_CACHE)
def _word(written: str) -> str | None:
    word = _ACCENTS.sub("", unicodedata.normalize("NFD", written.casefold())).replace("’", "'")
    if written.isupper() and len(written) > 1:
        return word  # "US" is not "us"
    return "may" if written == "May" else english.stem(word)


def _is_opener(text: str, start: int, word: str) -> bool:
    """Whether a word has its capital only because it opens a sentence."""
    return english.can_open(word) and bool(_SENTENCE_END.search(text[max(0, start - 4) : start]))


def _follows_its_month(before: list[Token], number: Token) -> bool:
    if not before or len(number.term) > 2 or before[-1].term not in english.MONTHS:
        return False
    has_day = len(before) > 1 and before[-2].is_number and len(before[-2].term) <= 2
    is_adjacent = number.start - before[-1].end <= 2
    return is_adjacent and not (has_day and before[-1].start - before[-2].end == 1)
