"""How a language writes numbers and dates, from the Unicode CLDR data that Babel ships."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache

from babel import Locale, UnknownLocaleError
from babel.numbers import get_currency_name, get_decimal_symbol, get_group_symbol
from babel.units import format_unit

from afcs_store.values.units import CURRENCIES, CURRENCY_CODES, UNITS
from afcs_store.values.words import ENGLISH, OTHERS, Words

LETTER = r"[^\W\d_\u2e80-\u9fff\uac00-\ud7af]"
"""Of a script that puts spaces between words."""

_ENGLISH = Locale("en")
_PLURAL_FORMS = (1, 2, 5, 100)
_SCALES = {"hundred": 2, "lakh": 5, "lakhs": 5, "crore": 7, "crores": 7, "mn": 6, "bn": 9}
_SCALES |= {"mln": 6, "bln": 9}


def whole(pattern: str) -> str:
    """Match a pattern only where it is not part of a longer word."""
    return rf"(?:(?<!{LETTER})|(?!{LETTER}))(?:{pattern})(?:(?!{LETTER})|(?<!{LETTER}))"


def any_of(phrases: Iterable[str]) -> str:
    """Match the longest of some phrases, as whole words."""
    longest_first = sorted(filter(None, phrases), key=len, reverse=True)
    return whole("|".join(map(re.escape, longest_first)))


class Language:
    """A language's own spellings, with the English ones where it has no other use for them."""

    def __init__(self, locale: Locale | None) -> None:
        self._locales = [_ENGLISH, locale] if locale else [_ENGLISH]
        self.code = locale.language if locale else ""
        # With no known separators, 1,234 and 1.234 are both ambiguous.
        self.decimal = get_decimal_symbol(locale) if locale else None
        self.group = _spaced(get_group_symbol(locale)) if locale else " "
        own = OTHERS.get(self.code)
        self.words = Words(*map("|".join, zip(own, ENGLISH, strict=True))) if own else ENGLISH

    @cached_property
    def is_day_first(self) -> bool:
        """Whether 12/03/1931 can only be in March. English is written both ways."""
        return str(self._locales[-1].date_formats["short"]).startswith("d")

    @cached_property
    def months(self) -> dict[str, int]:
        found = {
            _folded(name): number
            for locale in self._locales
            for widths in locale.months.values()
            for width in ("wide", "abbreviated")
            for number, name in widths[width].items()
        }
        # Hebrew writes a preposition as one word with the month.
        prefixes = re.findall(r"(\w+)%\(MMMM", self._locales[-1].date_formats["long"].format)
        return {"sept": 9} | found | {p + name: found[name] for p in prefixes for name in found}

    @cached_property
    def eras(self) -> dict[str, bool]:
        """Whether each name is of the era before Christ."""
        named = {
            _folded(name): era == 0
            for locale in self._locales
            for era, name in locale.eras["abbreviated"].items()
        }
        return named | {"bce": True, "b.c": True, "b.c.e": True, "ce": False, "a.d": False}

    @cached_property
    def date_fillers(self) -> set[str]:
        """Weekdays, and the words in a date's pattern, such as the "de" of "3 de mayo de 1921"."""
        found: set[str] = set()
        for locale in self._locales:
            found.update(map(_folded, locale.days["format"]["wide"].values()))
            literals = re.sub(r"%\(\w+\)s", " ", locale.date_formats["long"].format)
            found.update(re.findall(r"[^\W\d]+", literals.lower()))
        return found

    @cached_property
    def centuries(self) -> set[str]:
        return {name.lower() for name in self._unit_names("duration-century")}

    @cached_property
    def year_name(self) -> str:
        return _without_number(format_unit(1, "duration-year", locale=self._locales[-1])).lower()

    @cached_property
    def scales(self) -> dict[str, int]:
        """Words such as "million", each with its power of ten."""
        found = dict(_SCALES)
        for locale in self._locales:
            for forms in locale.compact_decimal_formats.values():
                for patterns in forms.values():
                    for size, pattern in patterns.items():
                        word = _folded(pattern.pattern.replace("'", "").lstrip("0"))
                        is_word = len(word) > 1 or not re.match(f"{LETTER}|$", word)
                        if is_word and pattern.pattern.startswith("0"):
                            found[word] = len(size) - pattern.pattern.count("0")
        return found

    @cached_property
    def currencies(self) -> dict[str, str]:
        found = {code: code for code in CURRENCY_CODES}
        for code in CURRENCY_CODES:
            for locale in self._locales:
                found |= {get_currency_name(code, n, locale): code for n in _PLURAL_FORMS}
        return found | CURRENCIES

    @cached_property
    def units(self) -> dict[str, str]:
        """The symbol for each spelling of a unit or a currency."""
        found = {}
        for symbol, unit in UNITS.items():
            for name in (*self._unit_names(unit.cldr), *unit.spellings):
                british = name.replace("meter", "metre").replace("liter", "litre")
                found[name] = found[british] = symbol
        return found | {symbol: symbol for symbol in UNITS} | self.currencies

    def _unit_names(self, unit: str) -> Iterator[str]:
        for locale in self._locales:
            for count in _PLURAL_FORMS:
                yield _without_number(format_unit(count, unit, "long", locale=locale))
            yield _without_number(format_unit(5, unit, "short", locale=locale))


@lru_cache(maxsize=512)
def language_of(code: str) -> Language:
    """Look up a wiki's or a BCP 47 code, such as `de` or `pt-BR`."""
    name = "en" if code == "simple" else code.replace("_", "-")
    for candidate in (name, name.partition("-")[0]):
        try:
            return Language(Locale.parse(candidate, sep="-", resolve_likely_subtags=False))
        except (UnknownLocaleError, ValueError):
            continue
    return Language(None)


def _spaced(text: str) -> str:
    return re.sub(r"\s", " ", text)


def _folded(name: str) -> str:
    return _spaced(name).lower().strip(" .")


def _without_number(text: str) -> str:
    return re.sub(r"\d", "", _spaced(text)).strip(" .")
