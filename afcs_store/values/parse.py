"""Strips a value of its asides, and decides whether to read it as a date or as a number."""

import re
import unicodedata
from decimal import Decimal
from functools import cache

from afcs_store.values.dates import read_date
from afcs_store.values.hints import YEAR, Hints, counts, hints
from afcs_store.values.language import Language, any_of, language_of, whole
from afcs_store.values.numerals import CARDINALS, ORDINALS
from afcs_store.values.quantities import (
    Quantity,
    read_ordinal,
    read_quantity,
    read_range,
    read_seconds,
)
from afcs_store.values.typed import UNTYPED, Typed
from afcs_store.values.words import BETWEEN

MAX_CHARACTERS = 200
"""A longer value is text, and a longer label is read this far."""

_NUMBER_WORDS = {*CARDINALS, *ORDINALS}
_WORD = re.compile(r"\w+")
_PLAIN = str.maketrans(
    dict.fromkeys("−‐‑", "-")
    | dict.fromkeys("—‒―", "–")
    | {chr(c): " " + unicodedata.normalize("NFKC", chr(c)) for c in map(ord, "¼½¾⅓⅔⅛⅜⅝⅞⅕")}
    | dict.fromkeys("\u200b\u200e\u200f\u2060\ufeff", "")
    | {"（": "(", "）": ")", "～": "~"}
)
_EXPONENT = re.compile(r"(?<=\d)[⁻⁰¹²³⁴-⁹]+")
_SQUARE = re.compile(r"(?:\b|(?<=\d))(k?m|mi|ft)\^?([23])\b")
_ASIDE = re.compile(
    r"(?<!10\^)\^?\((?:[^()]|\([^()]*\))*\)|\[[^\[\]]*\]"  # in brackets
    r"|; \d+ (?:years?|months?|days?) ago|, including .*"
    r"|(?<=\d) (?:out )?of \d+$|(?<=\.\d)/(?:5|10)$"  # 21 of 50, 6.1/10
    r"|[▲▼△▽↑↓†‡§]|\*+(?= |$)"  # a trend or a footnote
    r"|^(?:T-?|=)(?=\d)|(?<=[\da-z])=$|^from "  # a tie, or what opens a range
)
_DOUBT = re.compile(r" ?(?:±|\+/-) ?[\d.,]+|\?|(?<=\d)\+(?!\d)|\b(?:est|approx)\b\.?|頃|ごろ")
_PLACE = re.compile(r"(?: · |[,;] | in | at )\D*$|^\D* · (?=.*\d{3})|(?<=\d{4}) {2,}\D*$")
_BETWEEN = re.compile(BETWEEN, re.IGNORECASE)
_DIGITS = re.compile(r"\+?[\d .–-]+")
_CIRCA = re.compile(r"(?:c|ca|circa|um|vers)\b", re.IGNORECASE)
_BARE_YEARS = re.compile(r"(\d{1,4})(?: ?(?:[-–/]|to) ?\d{0,4})?")


def typed_value(value: str, label: str, language: str, statement: str = "") -> Typed:
    """Read a value. `label` is its header or predicate, and `statement` the sentence it is in."""
    if len(value) > MAX_CHARACTERS or not _may_be_typed(value):
        return UNTYPED
    known = language_of(language)
    text = _plain(value)
    around = hints(text, _plain(label[:MAX_CHARACTERS]), _plain(statement), known)
    if _CIRCA.match(text):
        around = around._replace(kind=around.kind or "year")
    text, doubts = _DOUBT.subn("", text)
    text = _ASIDE.sub(" ", _BETWEEN.sub(r"\1 – ", text)).strip()
    about, bound = _qualifiers(known)
    text, abouts = about.subn("", text)
    text, bounds = bound.subn("", text)
    found = None if bounds else _date(text, around, known)
    found = found or _number(" ".join(text.split()), around, known)
    if not found:
        return UNTYPED
    return found._replace(is_approximate=bool(doubts or abouts or bounds or around.is_approximate))


def _may_be_typed(value: str) -> bool:
    words = _WORD.findall(value.lower())
    return not all(map(str.isalpha, words)) or not _NUMBER_WORDS.isdisjoint(words)


def _plain(text: str) -> str:
    """Spell each sign, space, fraction and power in one way."""
    if not text.isascii():
        text = _EXPONENT.sub(lambda found: "^" + unicodedata.normalize("NFKC", found[0]), text)
        text = text.translate(_PLAIN)
    return _SQUARE.sub(lambda found: found[1] + "²³"[found[2] == "3"], " ".join(text.split()))


@cache
def _qualifiers(language: Language) -> tuple[re.Pattern[str], re.Pattern[str]]:
    """For the words before an approximate value or either end of one, and before a limit."""
    word = whole(language.words.about)
    about = rf"^{word} ?|(?:(?<=[–-])|(?<=[–-] )){word} ?(?=\d)"
    return re.compile(about, re.I), re.compile(rf"^{whole(language.words.bound)} ?", re.I)


def _date(text: str, around: Hints, language: Language) -> Typed | None:
    text = " ".join(_PLACE.sub("", text).split())
    if bare := _BARE_YEARS.fullmatch(text):
        if not _is_year(bare[1], text != bare[1], around):
            return None
        text = text.replace("-", "–") if around.is_season else text  # 2003-04 is no month
    elif not _marks_a_date(language).search(text):
        return None
    return read_date(text, language)


def _is_year(digits: str, is_span: bool, around: Hints) -> bool:
    """Whether a bare number is a year, or starts a span of years."""
    is_dated = around.kind in ("year", "event")
    if YEAR.fullmatch(digits):
        return around.is_after_when or is_dated or (is_span and around.kind != "count")
    is_named = len(digits) == 3 and around.kind == "year"
    return len(digits) < 4 and around.is_last and (is_named or (is_dated and around.is_after_when))


@cache
def _marks_a_date(language: Language) -> re.Pattern[str]:
    """What a date has and "3rd" or "1.5" lacks: four digits, or a word of the calendar."""
    words = any_of([*language.months, *language.eras, *language.centuries])
    return re.compile(
        rf"(?<![\d.,])\d{{4}}(?![.,]?\d)|\d{{4}}\.\d+\.|\.\d+\.\d{{4}}|0s|{words}", re.I
    )


def _number(text: str, around: Hints, language: Language) -> Typed | None:
    if (around.kind == "name" and _DIGITS.fullmatch(text)) or (around.is_score and "/" in text):
        return None
    if ordinal := read_ordinal(text):
        return Typed(ordinal)
    if ":" in text:
        seconds = read_seconds(text, around.is_duration)
        return None if seconds is None else Typed(seconds, None, "s")
    if ends := read_range(text, language):
        return _range(*ends, around) if _is_range(text, ends[1], around) else None
    found = read_quantity(text, language)
    if not found or _may_be_a_year(text, found, around, language):
        return None
    amount, unit = _measured(found, around)
    return Typed(amount, None, unit)


def _may_be_a_year(text: str, found: Quantity, around: Hints, language: Language) -> bool:
    """As in 1912 under an unknown header, or in "1990 census"."""
    if found.scale or not YEAR.fullmatch(text.partition(" ")[0]):
        return False
    return around.kind != "count" and not (found.unit and counts(found.unit, language))


def _is_range(text: str, high: Quantity, around: Hints) -> bool:
    """Two small whole numbers with a dash between them are as often a score."""
    if not re.fullmatch(r"\d+ ?[-–] ?\d+", text):
        return not YEAR.match(text) or bool(high.unit or high.scale)
    return around.kind == "count" and not around.is_score


def _range(low: Quantity, high: Quantity, around: Hints) -> Typed:
    (least, unit), (most, _) = _measured(low, around), _measured(high, around)
    return Typed(least, most, unit)


def _measured(found: Quantity, around: Hints) -> tuple[Decimal, str | None]:
    """The amount and its unit, with what the text leaves to its label or statement."""
    if found.scale is None and found.unit != "%":
        found = found._replace(scale=around.scale)
    return found.amount + 0, found.unit or around.unit
