"""What a value's header or predicate says of it, and the words beside it in its statement."""

import re
from functools import cache, lru_cache
from typing import Literal, NamedTuple

from afcs_store.values.language import Language, any_of, whole
from afcs_store.values.quantities import patterns, read_scale, read_unit
from afcs_store.values.words import DURATIONS, NAMES, SCORES

Kind = Literal["year", "count", "name", "event"]

YEAR = re.compile(r"(?:1\d|20)\d\d")
"""A number that can be a year as well as a count."""

_POWER = re.compile(
    r"(?:[×x] ?|\b)10\^(\d\d?)\b|(?<![\d,])(?:[×x] ?1,?000|['’]?000s?|1,?000s)(?![\d,])"
)
_OTHER_QUANTITY = re.compile(
    r"(?<![\w,.^])(?!1?,?000\b|1?,?000s|10\^|(?:1\d|20)\d\d\b)\d[\d,.]*(?: ?[^\s()]+)?"
)
"""In a predicate such as "has towers of 20 m", whose unit is not the value's."""
_ALSO_A_WORD = re.compile(r"[A-Za-ln-z]|in|st|min|day|week|month|year")
"""At the end of a header, W is more likely wins than watts."""
_PLURAL = re.compile(r" [a-z]{2,}[^\Wsui]s\b")
_DETERMINER = re.compile(r"(?:\b(?:the|its|his|her|their|by|from|and|to)|['’]s) $", re.IGNORECASE)
_PER = ("per", "pro", "par", "por")
_SEASON = re.compile(r"season|saison|temporada|stagione|year", re.IGNORECASE)
_IN_A_NUMBER = re.compile(r"(?<=\d)[.,]?\d|(?<=\d[.,])\d")
_PERCENT = re.compile(r"%|\bper ?cent(?:age)?\b|\bpct\b", re.IGNORECASE)
_REACH = 24
"""How many characters beside a value are looked at."""


class Hints(NamedTuple):
    kind: Kind | None = None
    """What a bare number such as 1912 is here."""
    scale: int | None = None
    unit: str | None = None
    is_approximate: bool = False
    is_score: bool = False
    is_duration: bool = False
    is_season: bool = False
    is_after_when: bool = False
    """Whether a word such as "in" or "since" stands right before it."""
    is_last: bool = True
    """Whether it ends a clause, as it does in a cell."""


class _Patterns(NamedTuple):
    kinds: list[tuple[re.Pattern[str], Kind]]
    counts: re.Pattern[str]
    when: re.Pattern[str]
    about: re.Pattern[str]
    currency: re.Pattern[str]


@cache
def _patterns(language: Language) -> _Patterns:
    words = language.words
    kinds: dict[str, Kind] = {
        f"{words.years}|^{re.escape(language.year_name)}$": "year",
        NAMES: "name",
        words.counts: "count",
        words.events: "event",
    }
    return _Patterns(
        kinds=[(re.compile(pattern, re.IGNORECASE), kind) for pattern, kind in kinds.items()],
        counts=re.compile(words.counts, re.IGNORECASE),
        when=re.compile(rf"{whole(words.when)}[ -]$", re.IGNORECASE),
        about=re.compile(rf"{whole(f'{words.about}|{words.bound}')} ?$", re.IGNORECASE),
        currency=re.compile(rf"({any_of(language.currencies)}) ?$"),
    )


def counts(words: str, language: Language) -> bool:
    """Whether these words name something that is counted or measured."""
    return words in language.units.values() or bool(_patterns(language).counts.search(words))


def hints(value: str, label: str, statement: str, language: Language) -> Hints:
    """The statement's words stand closer to the value, so they win over the label."""
    found = _of_label(label, language)
    if not (span := _only_place(value, statement)):
        return found
    start, end = span
    before, after = statement[max(start - _REACH, 0) : start], statement[end : end + _REACH]
    own = _patterns(language)
    scale, rest = read_scale(after, language)
    unit, _ = read_unit(rest, language) if rest[:1] in " %°" else (None, rest)
    if currency := own.currency.search(before):
        unit, before = language.currencies[currency[1]], before[: currency.start()]
    is_after_when = bool(own.when.search(before)) and not scale
    is_last = after[:1] in ".,;"
    is_since = is_last and before.endswith((" from ", " before ", " after "))
    is_plural = language.code == "en" and _PLURAL.match(after) and not _DETERMINER.search(before)
    is_count = scale or unit or is_plural or counts(after.lstrip().partition(" ")[0], language)
    return found._replace(
        kind="count" if is_count else found.kind or ("event" if is_since else None),
        scale=scale or found.scale,
        unit=unit or found.unit,
        is_approximate=bool(own.about.search(before)),
        is_after_when=is_after_when,
        is_last=is_last,
    )


def _only_place(value: str, statement: str) -> tuple[int, int] | None:
    """Where a statement has the value, if it has it once and not as part of a longer number."""
    places, start = [], -1
    while (start := statement.find(value, start + 1)) >= 0:
        end = start + len(value)
        if not (_IN_A_NUMBER.match(statement, start) or _IN_A_NUMBER.match(statement, end)):
            places.append((start, end))
    return places[0] if len(places) == 1 else None


@lru_cache(maxsize=4096)
def _of_label(label: str, language: Language) -> Hints:
    scale, unit = _measure(label, language)
    kinds = (kind for pattern, kind in _patterns(language).kinds if pattern.search(label))
    is_under_a_year = bool(YEAR.fullmatch(label))
    return Hints(
        kind="count" if scale or unit or is_under_a_year else next(kinds, None),
        scale=scale,
        unit=unit,
        is_score=is_under_a_year or bool(re.search(SCORES, label, re.IGNORECASE)),
        is_season=bool(_SEASON.search(label)),
        is_duration=bool(re.search(DURATIONS, label, re.IGNORECASE)),
    )


def _measure(label: str, language: Language) -> tuple[int | None, str | None]:
    """The scale and unit of "Area (km²)", "Revenue (US$ millions)" or "Mean °C (°F)"."""
    label = _OTHER_QUANTITY.sub("", label.replace("(s)", "").replace("US $", "US$"))
    head, _, aside = label.partition("(")
    aside = aside.partition(")")[0].replace(".", "").strip().removeprefix("in ")
    words = head.split()
    for last in (" ".join(words[-2:]), *words[1:][-1:]):
        if last in language.units.values() and not _ALSO_A_WORD.fullmatch(last):
            return None, "/" * (len(words) > 1 and words[-2] in _PER) + last
    if not aside and words and words[-1].islower() and read_scale(words[-1], language)[0]:
        aside = words[-1]
    scale, aside = _without_scale(aside, language)
    return scale, _unit(aside, language) or ("%" if _PERCENT.search(label) else None)


def _without_scale(aside: str, language: Language) -> tuple[int | None, str]:
    if power := _POWER.search(aside):
        return int(power[1] or 3), _POWER.sub("", aside).strip()
    if found := patterns(language).scale.search(aside):
        scale, rest = read_scale(aside[found.start() :], language)
        return scale, f"{aside[: found.start()]} {rest.removeprefix(' of')}".strip()
    return None, aside


def _unit(aside: str, language: Language) -> str | None:
    per = re.match("/ ?|per ", aside)
    unit, rest = read_unit(f" {aside[per.end() if per else 0 :]}", language)
    if unit and (not rest or rest.startswith(("/", " per "))):
        return "/" * bool(per) + unit + rest
    return None
