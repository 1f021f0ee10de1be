"""Reads a number with its sign, scale word and unit, or a range of two."""

import re
from decimal import Decimal
from functools import cache
from typing import NamedTuple

from afcs_store.values.language import LETTER, Language, any_of, whole
from afcs_store.values.numerals import ORDINAL_ENDING, ORDINALS, read_numeral
from afcs_store.values.units import UNITS

MOST_WORDS = 4
"""After a number, more than this are a sentence and not what it counts."""

_AND_A_HALF = " and a half"
_MONEY_SCALES = {"k": 3, "m": 6, "b": 9}
_MONEY_SCALE = re.compile(rf" ?([kmb])(?!{LETTER})", re.IGNORECASE)
_ORDINAL = re.compile(rf"(?:(?:no\.?|nr\.?|number|#|№) ?(\d+)|(\d+)(?:{ORDINAL_ENDING}|\.$))", re.I)
_IN_WORDS = re.compile(any_of(ORDINALS), re.IGNORECASE)
_TIME = re.compile(r"(?:(\d{1,3}):)?(\d{1,3}):([0-5]\d(?:\.\d{1,3})?)")
_RATE = re.compile(r" ?/| per ")


class Quantity(NamedTuple):
    number: Decimal
    scale: int | None = None
    """The power of ten that its scale word stands for."""
    unit: str | None = None
    """A unit's symbol, or else the words for what is counted."""

    @property
    def amount(self) -> Decimal:
        return self.number.scaleb(self.scale) if self.scale else self.number


class Patterns(NamedTuple):
    start: re.Pattern[str]
    scale: re.Pattern[str]
    unit: re.Pattern[str]
    to: re.Pattern[str]
    month: re.Pattern[str]


@cache
def patterns(language: Language) -> Patterns:
    currency = any_of(language.currencies)
    return Patterns(
        start=re.compile(rf"([-+–])? ?(?:({currency}) ?)?(-)?"),
        scale=re.compile(
            rf"({any_of([*language.scales, *(s + 's' for s in language.scales)])})\.?", re.I
        ),
        unit=re.compile(rf"(?:de |d['’])?({any_of(language.units)})"),
        to=re.compile(rf"(?<=[^\s^(])(?<!\d[eE]) ?(?:[-–~〜]|{whole(language.words.to)}) ?(?=\S)"),
        month=re.compile(any_of(language.months), re.IGNORECASE),
    )


def read_quantity(text: str, language: Language) -> Quantity | None:
    """Read a text that is wholly one quantity."""
    start = patterns(language).start.match(text)
    assert start  # all of the pattern is optional
    if not (numeral := read_numeral(text[start.end() :], language)):
        return None
    number, rest = numeral
    if rest.startswith(_AND_A_HALF):
        number, rest = number + Decimal("0.5"), rest.removeprefix(_AND_A_HALF)
    currency = language.currencies.get(start[2])
    scale, rest = read_scale(rest, language)
    if currency and not scale and (letter := _MONEY_SCALE.match(rest)):
        scale, rest = _MONEY_SCALES[letter[1].lower()], rest[letter.end() :]
    found = _with_unit(Quantity(number, scale, currency), rest, language)
    is_negative = start[1] in ("-", "–") or start[3]
    return found._replace(number=-found.number) if found and is_negative else found


def read_scale(text: str, language: Language) -> tuple[int | None, str]:
    """The power of ten of the scale words that a text starts with, and the rest of the text."""
    power = 0
    while found := patterns(language).scale.match(text.lstrip()):
        word = found[1].lower()
        power += language.scales.get(word) or language.scales.get(word[:-1], 0)
        text = text.lstrip()[found.end() :]
    return power or None, text


def read_unit(text: str, language: Language) -> tuple[str | None, str]:
    """The symbol of the unit that a text starts with, and the rest of the text."""
    words = text.lstrip(" -")
    if found := patterns(language).unit.match(words):
        symbol, rest = language.units[found[1]], words[found.end() :]
        is_preposition = found[1] == "in" and rest.strip(" .")
        is_abbreviation = found[1] in ("K", "s", "st") and words == text  # 5K, 1920s, 21st
        if not (is_preposition or is_abbreviation):
            return symbol, rest
    return None, text


def _with_unit(quantity: Quantity, text: str, language: Language) -> Quantity | None:
    if not text:
        return quantity
    unit, rest = read_unit(text, language)
    if any(map(str.isdecimal, rest)):
        return _compound(quantity._replace(unit=unit or quantity.unit), rest, language)
    if unit := unit or quantity.unit:
        if _RATE.match(rest):
            return quantity._replace(unit=unit + rest)
        return quantity._replace(unit=unit) if rest[:1] in " ." else None
    words = text.split()
    if len(words) > MOST_WORDS or patterns(language).month.fullmatch(words[0].strip(".,")):
        return None
    is_attached = re.match(rf"{LETTER}|[^\w /]", text)
    has_capital_nouns = language.code == "de" and len(words) == 1
    is_name = words[0][0].isupper() and words[-1][0].isupper() and not has_capital_nouns
    if is_attached or is_name or not re.match(r"/? ?[^\W\d_]", text.lstrip()):
        return None
    return quantity._replace(unit=text.strip())


def _compound(first: Quantity, rest: str, language: Language) -> Quantity | None:
    """Add up "5 ft 11 in" in its last unit, or "1億2000万"."""
    if not (last := read_quantity(rest.lstrip(" ,").removeprefix("and "), language)):
        return None
    if first.scale and not first.unit and 0 < last.amount < 10**first.scale:
        return Quantity(first.amount + last.amount, 0, last.unit)
    large, small = UNITS.get(first.unit or ""), UNITS.get(last.unit or "")
    if large and small and large.size and small.size and large.dimension == small.dimension:
        ratio = large.size / small.size
        if ratio == int(ratio) and 0 <= last.amount < ratio:
            return Quantity(first.amount * int(ratio) + last.amount, 0, last.unit)
    return None


def read_range(text: str, language: Language) -> tuple[Quantity, Quantity] | None:
    """Read "5–10 km" or "$5 to 10 million". The ends share a unit, and may share a scale word."""
    for joint in patterns(language).to.finditer(text):
        low = read_quantity(text[: joint.start()], language)
        high = read_quantity(text[joint.end() :], language)
        if not low or not high or (low.unit and high.unit and low.unit != high.unit):
            continue
        unit = low.unit or high.unit
        scale = high.scale if low.scale is None and low.number < high.number else low.scale
        low, high = Quantity(low.number, scale, unit), high._replace(unit=unit)
        if low.amount < high.amount:
            return low, high
    return None


def read_ordinal(text: str) -> Decimal | None:
    """Read "3rd", "third place" or "No. 3", but not "3rd Earl of Leeds" or "Third Reich"."""
    if found := _ORDINAL.match(text):
        number = int(found[1] or found[2])
    elif found := _IN_WORDS.match(text):
        number = ORDINALS.get(found[0].lower(), 0)
    else:
        return None
    is_alone = re.fullmatch(r"(?: [a-z]+){0,2}| Place", text[found.end() :])
    return Decimal(number) if number and is_alone else None


def read_seconds(text: str, is_duration: bool) -> Decimal | None:
    """Read 2:02.02 or 2:03:59. 3:45 and 13:41:41 can be times of day, unless it `is_duration`."""
    found = _TIME.fullmatch(text)
    if not found or not (is_duration or "." in text or len(found[1] or "") == 1):
        return None
    return int(found[1] or 0) * 3600 + int(found[2]) * 60 + Decimal(found[3])
