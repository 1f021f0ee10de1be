"""Aligns what a model wrote with the source, by rules that hold in any language."""

import re
from collections.abc import Iterable
from functools import lru_cache

from rapidfuzz import fuzz

from afcs_store.document.rows import read_row
from afcs_store.synthesis.afcs.lines import Marked
from afcs_store.synthesis.ledger import Place
from afcs_store.synthesis.records import Fact, folded, new_fact
from afcs_store.synthesis.terms import loops, mentions, numbers, terms

LOOSE_MATCH = 60
"""The similarity, out of 100, from which a value is in a text. Words change their endings."""

_NUMBER = re.compile(r"\d{1,30}(?:[.,]\d{1,30}){0,9}")
_SHORT_RANGE = re.compile(r"\b(\d\d)\d\d ?[-–—/] ?(\d\d)\b")
_HAS_VALUE = re.compile(r"[^\W_]|[✓✔✗✘]")


def has_value(cell: str) -> bool:
    return _HAS_VALUE.search(cell) is not None


@lru_cache(20_000)
def digits(text: str) -> frozenset[int]:
    """The numbers that a text writes in digits, without their separators."""
    return frozenset(int(re.sub("[.,]", "", number)) for number in _NUMBER.findall(text))


def adds_number(text: str, sources: Iterable[str]) -> bool:
    """Whether a text has a number that none of the sources has in any spelling."""
    missing = set(digits(text))
    for source in sources:
        missing -= digits(source)
        if missing:
            missing -= _other_readings(source)
    return bool(missing)


def _other_readings(source: str) -> set[int]:
    """ "3.5.1921" also holds 1921, "2012–13" 2013, and "two" 2."""
    parts = re.findall(r"\d{1,30}", source)
    range_ends = ["".join(match) for match in _SHORT_RANGE.findall(source)]
    return set(map(int, (*parts, *range_ends, *filter(str.isdecimal, numbers(source)))))


def is_in(value: str, text: str) -> bool:
    if value in text or terms(value) & terms(text):
        return True
    return fuzz.partial_ratio(value.casefold(), text.casefold()) >= LOOSE_MATCH


def is_looping(text: str, source: str) -> bool:
    return loops(text) and not loops(source)


def with_value_marked(line: str, place: Place) -> str:
    """Where a line marks no value, mark the last cell, name or number that it copies."""
    head, bracket, tail = line.rpartition("]")
    copies = mentions(place.segment.text) if place.unit.is_prose else place.cells[1:] or place.cells
    found = (re.search(rf"(?<!\w){re.escape(each)}(?!\w)", tail, re.I) for each in copies if each)
    last = max(filter(None, found), key=lambda match: (match.end(), len(match[0])), default=None)
    if last is None or "{" in line:
        return line
    return f"{head}{bracket}{tail[: last.start()]}{{{last[0]}}}{tail[last.end() :]}"


def column_of(value: str, place: Place) -> int | None:
    """The cell of a table's row that a value was taken from, if its words tell."""
    if place.unit.section_type != "table":
        return None
    wanted, words = folded(value), terms(value)

    def fit(column: int) -> tuple[bool, float]:
        own = terms(cells[column])
        return folded(cells[column]) == wanted, len(own & words) / (len(own | words) or 1)

    cells = place.cells
    best = max(range(len(cells)), key=fit)
    return best if any(fit(best)) else None


def fact_from(marked: Marked, place: Place, column: int | None, used: Iterable[int] = ()) -> Fact:
    """Its evidence is the segment, or the cells from the first to the last that it draws on."""
    evidence = (0, len(place.segment.text))
    if column is not None:
        cells, columns = _cells(place.segment.text), (column, *used)
        evidence = (cells[min(columns)].start, cells[max(columns)].end)
    triple = (marked.subject, marked.predicate, marked.value)
    return new_fact(place.id, evidence, triple, marked.statement, column)


_cells = lru_cache(1000)(read_row)
