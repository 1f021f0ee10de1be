"""Reads a date, or a span of two, with its precision."""

import re
from collections.abc import Iterator, Mapping
from functools import cache
from typing import NamedTuple

from afcs_store.values.language import Language, any_of, whole
from afcs_store.values.numerals import ORDINAL_ENDING, ORDINALS
from afcs_store.values.typed import Day, Precision, Typed, day_of, last_day

_YEARS = range(-4712, 3000)
"""Postgres has no earlier date, and a later one is more likely a code."""
_ISO = re.compile(r"(\d{4})([-/.])(\d\d?)\2(\d\d?)")
_NUMERIC = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4})")
_YEAR_AND_NEXT = re.compile(r"(\d{4}) ?([-/]) ?(\d{1,4})")
_CLOCK = re.compile(r"(?:,? at |,? |t)\d\d?:\d\d(?::\d\d)?(?: ?[ap]\.?m\.?)?(?: ?[a-z]{1,4})?$")
_OPEN_END = re.compile(r"(?:present|current|now|today|date|ongoing|incumbent|heute)?")


class _Date(NamedTuple):
    """One end of a span can lack what the other says: "3–5 May 1921", "384–322 BC"."""

    year: int | None = None
    month: int | None = None
    day: int | None = None
    is_bc: bool | None = None
    years: int = 1
    """10 for a decade, and 100 for a century, whose number is then in `year`."""

    @property
    def precision(self) -> Precision:
        if self.years > 1:
            return "decade" if self.years == 10 else "century"
        return "day" if self.day else "month" if self.month else "year"

    def period(self) -> tuple[Day, Day]:
        """Its first day and its last. Raises `ValueError` if it is no date."""
        if not self.year or self.day == 0 or (self.day and not self.month):
            raise ValueError
        first = (self.year - 1) * 100 + 1 if self.years == 100 else self.year
        if self.is_bc:
            first = 2 - first - self.years
        if first not in _YEARS:
            raise ValueError
        start = day_of(first, self.month or 1, self.day or 1)
        return start, last_day(start, self.precision)


def read_date(text: str, language: Language) -> Typed | None:
    """Read a text that is wholly a date or a span. A bare number is taken for a year."""
    text = _CLOCK.sub("", text.lower())
    try:
        ends = _ends(text, language)
        periods = [end.period() for end in ends]
    except ValueError:
        return None
    (first, _), (start_of_last, last) = periods[0], periods[-1]
    if start_of_last < first:
        return None
    coarsest = max(zip(periods, ends, strict=True), key=lambda end: end[0][1] - end[0][0])[1]
    end = last if len(ends) > 1 else None
    return Typed(None, None, None, first, end, coarsest.precision, False)


def _ends(text: str, language: Language) -> list[_Date]:
    if found := _in_digits(text, language):
        return [found]
    if joined := _YEAR_AND_NEXT.fullmatch(text):
        return _year_and_next(joined[1], joined[2], joined[3])
    patterns = _patterns(language)
    sides = patterns.to.split(patterns.two_months.sub(r"\1–", text))
    if len(sides) == 1:
        sides = patterns.hyphen.split(text)
    match [side.strip() for side in sides]:
        case [only]:
            return [_whole(_side(only, language))]
        case [start, end] if _OPEN_END.fullmatch(end):
            return [_whole(_side(start, language))]
        case [start, end]:
            return _span(_side(start, language), _side(end, language))
    raise ValueError


def _year_and_next(year: str, mark: str, other: str) -> list[_Date]:
    """1927/28 is a season, 1921-05 a month, and 2011-12 either."""
    start, end = int(year), _completed(int(year), other)
    if mark == "-" and len(other) == 2 and int(other) <= 12:
        if 0 < end - start <= 12:
            raise ValueError
        return [_Date(start, int(other))]
    if mark == "/" and end != start + 1:
        raise ValueError
    return [_Date(start), _Date(end)]


def _completed(year: int, ending: str) -> int:
    """The year that the 25 of 1921–25 stands for, or the 00 of 1999–00."""
    if len(ending) > 2:
        return int(ending)
    step = 10 if len(ending) == 1 and int(ending) > year % 10 else 100
    return year + (int(ending) - year) % step


def _whole(date: _Date) -> _Date:
    """Refuse "May 21" and "3 May 21", whose small numbers need not be years."""
    if date.month and date.is_bc is None and (date.year or 0) < 100:
        raise ValueError
    return date


def _span(start: _Date, end: _Date) -> list[_Date]:
    is_bc = end.is_bc if start.is_bc is None else start.is_bc
    if start.precision == "year" and start.year and start.year < 100:
        if end.day:  # 3–5 May 1921
            start = _Date(None, end.month, start.year)
        elif end.years == 100:  # 5th–6th centuries
            start = start._replace(years=100)
        elif is_bc is None:
            raise ValueError
    elif start.precision == end.precision == "year" and start.year and not is_bc:
        end = end._replace(year=_completed(start.year, str(end.year)))
    if start.day and not end.month:  # May 3–5, 1921
        end = end._replace(month=start.month)
    end = _whole(end._replace(is_bc=is_bc if end.is_bc is None else end.is_bc))
    return [_whole(start._replace(year=start.year or end.year, is_bc=is_bc)), end]


def _in_digits(text: str, language: Language) -> _Date | None:
    if iso := _ISO.fullmatch(text):
        year, month, day = int(iso[1]), int(iso[3]), int(iso[4])
    elif numeric := _NUMERIC.fullmatch(text):
        day, month, year = int(numeric[1]), int(numeric[3]), int(numeric[4])
        if month > 12:
            day, month = month, day
        elif day <= 12 and day != month and not language.is_day_first:
            raise ValueError
    else:
        return None
    return _Date(year, month, day)


def _side(text: str, language: Language) -> _Date:
    """Read one date by the order of its parts."""
    if found := _in_digits(text, language):
        return found
    parts = list(_parts(text, language))
    is_bc = next((bool(value) for kind, value in parts if kind == "era"), None)
    match [part for part in parts if part[0] != "era"]:
        case [("number", year), ("month", month), ("number", day)] if year > 31:
            return _Date(year, month, day, is_bc)
        case [("number", day), ("month", month), ("number", year)]:
            return _Date(year, month, day, is_bc)
        case [("month", month), ("number", day), ("number", year)]:
            return _Date(year, month, day, is_bc)
        case [("number", day), ("number", year)] if year > 99:
            return _Date(year, None, day, is_bc)
        case [("number", number), ("month", month)] | [("month", month), ("number", number)]:
            is_day = number <= 31 and is_bc is None
            return _Date(None, month, number) if is_day else _Date(number, month, None, is_bc)
        case rest:
            return _lone(rest)._replace(is_bc=is_bc)


def _lone(parts: list[tuple[str, int]]) -> _Date:
    match parts:
        case [("number", year)]:
            return _Date(year)
        case [("month", month)]:
            return _Date(None, month)
        case [("decade", year)] if year % 100 or year == 2000:  # "the 1800s" can be a century
            return _Date(year, years=10)
        case [("number", century), ("century", _)]:
            return _Date(century, years=100)
    raise ValueError


def _parts(text: str, language: Language) -> Iterator[tuple[str, int]]:
    """Each month, number, era, decade and word for "century", with its value."""
    named: dict[str, Mapping[str, int]] = {"month": language.months, "era": language.eras}
    for token in _patterns(language).token.finditer(text):
        match token.lastgroup:
            case "month" | "era" as kind:
                yield kind, named[kind][token[kind]]
            case "number" | "decade" as kind:
                yield kind, int(token[kind])
            case "ordinal":
                yield "number", ORDINALS[token[0]]
            case str(kind):
                yield kind, 0


class _Patterns(NamedTuple):
    to: re.Pattern[str]
    hyphen: re.Pattern[str]
    two_months: re.Pattern[str]
    token: re.Pattern[str]


@cache
def _patterns(language: Language) -> _Patterns:
    words, month = language.words, any_of(language.months)
    token = (
        rf"(?P<month>(?<!\d){month})"
        rf"|(?P<era>{any_of(language.eras)})"
        rf"|(?P<century>{any_of(language.centuries)})"
        rf"|(?P<decade>\d{{2,3}}0)(?:['’]?s\b|er\b|年代)"
        rf"|(?P<number>\d{{1,4}})(?!\d)(?:{ORDINAL_ENDING})?"
        rf"|(?P<ordinal>{any_of(ORDINALS)})"
        rf"|{whole(words.filler)}|{any_of(language.date_fillers)}|[\s,،.·-]"
        r"|(?P<other>.)"
    )
    to = rf"[–~〜]| - |{whole(words.to)}(?!\.)"
    # A hyphen joins two dates only after a number: not in "mid-1920s" or "J.-C.".
    hyphen = r"(?<=\d)-(?!\D{3,9}-\d)|(?<=\d[a-z]{2})-(?=\d)|(?<=0s)-"
    two_months = rf"({month})-(?={month})"
    return _Patterns(*map(re.compile, (to, hyphen, two_months, token)))
