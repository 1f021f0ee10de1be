"""Reads a number at the start of a text: in digits, as a fraction or a power, or in English."""

import re
from decimal import Decimal
from functools import cache

from afcs_store.values.language import LETTER, Language, any_of

ORDINAL_ENDING = rf"(?:st|nd|rd|th|er|re|e|ème|\.?[ºª]|-?(?:й|я|го|е))(?!{LETTER})"


def _numbered(ones: str, tens: str) -> dict[str, int]:
    """The words for 1 to 99, from those for 1 to 19 and for the tens."""
    found = {word: number for number, word in enumerate(ones.split(), 1)}
    for number, (round_, stem) in enumerate(zip(tens.split(), _TENS.split(), strict=True), 2):
        found[round_] = number * 10
        for last, word in enumerate(ones.split()[:9], 1):
            found[f"{stem}-{word}"] = found[f"{stem} {word}"] = number * 10 + last
    return found


_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
CARDINALS = {"zero": 0} | _numbered(
    "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen "
    "sixteen seventeen eighteen nineteen",
    _TENS,
)
ORDINALS = _numbered(
    "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth "
    "fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth",
    _TENS.replace("ty", "tieth"),
)
_PARTS = {"half": 2, "third": 3, "quarter": 4, "fourth": 4, "fifth": 5, "sixth": 6, "tenth": 10}
_IN_WORDS = re.compile(
    rf"(?P<count>{any_of(CARDINALS)})(?:[- ](?P<part>{'|'.join(_PARTS)})s?\b)?", re.IGNORECASE
)
# A slash also writes dates, seasons and "12 of 30", so only the usual denominators count with it.
_FRACTION = re.compile(r"(?:(\d{1,9})[ +])?(\d{1,2})(?:⁄(\d{1,4})|/(16|[2348]))(?![\d/])")
_POWER = re.compile(r" ?[×x·*] ?10\^\(?([-+]?\d\d?)\)?(?!\d)|[eE]([-+]?\d\d?)(?!\w)")
_POWER_OF_TEN = re.compile(r"10\^\(?([-+]?\d\d?)\)?(?!\d)")
_PLACES = Decimal("0.000001")


def read_numeral(text: str, language: Language) -> tuple[Decimal, str] | None:
    """The unsigned number that a text starts with, and the rest of the text."""
    if found := _FRACTION.match(text):
        top, bottom = int(found[2]), int(found[3] or found[4])
        is_proper = 0 < top < bottom
        return (
            (int(found[1] or 0) + _ratio(top, bottom), text[found.end() :]) if is_proper else None
        )
    if found := _POWER_OF_TEN.match(text):
        return Decimal(1).scaleb(int(found[1])), text[found.end() :]
    if found := _in_digits(language).match(text):
        digits = re.sub(r"\D", "", found["whole"] or "0")
        number = Decimal(f"{digits}.{found['part']}" if found["part"] else digits)
        if power := _POWER.match(text, found.end()):
            return number.scaleb(int(power[1] or power[2])), text[power.end() :]
        return number, text[found.end() :]
    if language.code == "en" and (found := _IN_WORDS.match(text)):
        count = CARDINALS.get(found["count"].lower())
        part = _PARTS.get((found["part"] or "").lower(), 1)
        return None if count is None else (_ratio(count, part), text[found.end() :])
    return None


def _ratio(top: int, bottom: int) -> Decimal:
    exact = Decimal(top) / bottom
    return exact if exact == exact.quantize(_PLACES) else exact.quantize(_PLACES)


@cache
def _in_digits(language: Language) -> re.Pattern[str]:
    """Groups must have three digits, or two in the Indian way. 007 and 01234 are codes."""
    group = f"[{re.escape(language.group)} ’٬]"
    point = f"[{re.escape(language.decimal or '')}٫]"
    grouped = rf"(?!0)\d{{1,3}}(?:{group}\d{{3}}){{1,7}}|(?!0)\d\d?(?:,\d\d){{1,4}},\d{{3}}"
    whole = rf"{grouped}|0\d?|(?!0)\d{{1,24}}"
    return re.compile(
        rf"(?={point}?\d)(?P<whole>{whole})?(?:{point}(?P<part>\d{{1,24}}))?(?![.,]?\d)"
    )
