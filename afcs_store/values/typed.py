"""A fact's value as a number or a date."""

from datetime import date
from decimal import Decimal
from typing import Literal, NamedTuple

Precision = Literal["day", "month", "year", "decade", "century"]
Day = int
"""Days since 2000-01-01, as Postgres counts them. Python's `date` has no years before Christ."""

_EPOCH = date(2000, 1, 1).toordinal()
_DAYS_IN_400_YEARS = 146_097
_MONTHS = {"month": 1, "year": 12, "decade": 120, "century": 1200}


class Typed(NamedTuple):
    """The typed columns of the facts view, in order. Only a range or a span has an end."""

    value_number: Decimal | None = None
    value_number_max: Decimal | None = None
    value_unit: str | None = None
    value_date: Day | None = None
    value_date_end: Day | None = None
    date_precision: Precision | None = None
    is_approximate: bool | None = None

    @property
    def value_type(self) -> Literal["date", "number"] | None:
        if self.value_date is not None:
            return "date"
        return None if self.value_number is None else "number"


UNTYPED = Typed()


def day_of(year: int, month: int = 1, day: int = 1) -> Day:
    """Count the days to a date, in which 1 BC is the year 0. Raises `ValueError` if it is none."""
    cycles, rest = divmod(year - 1, 400)  # the calendar repeats every 400 years
    return date(rest + 1, month, day).toordinal() + cycles * _DAYS_IN_400_YEARS - _EPOCH


def last_day(first: Day, precision: Precision) -> Day:
    """The last day of the month, year, decade or century that starts on a day."""
    if precision == "day":
        return first
    cycles, rest = divmod(first, _DAYS_IN_400_YEARS)
    start = date.fromordinal(_EPOCH + rest)
    years, month = divmod(start.month - 1 + _MONTHS[precision], 12)
    return day_of(start.year + 400 * cycles + years, month + 1) - 1
