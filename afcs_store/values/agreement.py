"""Whether two typed values can both hold. Rounding and other units are no disagreement."""

from decimal import Decimal
from typing import NamedTuple

from afcs_store.values.typed import Day, Typed, last_day
from afcs_store.values.units import CURRENCIES, CURRENCY_CODES, UNITS

ROUGH_SHARE = Decimal("0.1")
"""How far off an approximate number may be."""
ROUGH_DAYS = 5 * 366

_OWN_DIMENSION = {*UNITS, *CURRENCIES.values(), *CURRENCY_CODES}


class Extent(NamedTuple):
    """All that a value may stand for. Only those of one dimension can be compared."""

    dimension: str
    least: float
    most: float
    slack: float | None = None
    """For a range or a span, how far each end may be off."""

    def disagrees(self, other: "Extent") -> bool:
        if self.dimension != other.dimension:
            return False
        if self.slack is None or other.slack is None:
            return self.most < other.least or other.most < self.least
        apart = max(abs(self.least - other.least), abs(self.most - other.most))
        return apart > 2 * max(self.slack, other.slack)


def extent(typed: Typed) -> Extent:
    if typed.value_date is not None:
        return _of_date(typed.value_date, typed)
    assert typed.value_number is not None
    unit = UNITS.get(typed.value_unit or "")
    if unit and unit.size:
        dimension, size = unit.dimension, unit.size
    else:  # what is counted can be named in many ways, or not at all
        dimension, size = typed.value_unit if typed.value_unit in _OWN_DIMENSION else "", Decimal(1)
    low, high = typed.value_number, typed.value_number_max
    slack = max(_slack(end, bool(typed.is_approximate)) for end in (low, high or low))
    least, most = low - slack, (low if high is None else high) + slack
    own = None if high is None else float(slack * size)
    return Extent(dimension or "", float(least * size), float(most * size), own)


def _of_date(start: Day, typed: Typed) -> Extent:
    last = last_day(start, typed.date_precision or "day")
    slack = ROUGH_DAYS * bool(typed.is_approximate)
    if typed.value_date_end is None:
        return Extent("date", start - slack, last + slack)
    return Extent("date", start - slack, typed.value_date_end + slack, (last - start) / 2 + slack)


def _slack(number: Decimal, is_approximate: bool) -> Decimal:
    """Just under half of the last digit that counts: 12,000 may be 12,400, but 20 is not 24."""
    is_round = abs(number) >= 100 and number == number.to_integral_value()
    exponent = (number.normalize() if is_round else number).as_tuple().exponent
    rounding = Decimal(1).scaleb(int(exponent)) * Decimal("0.49")
    if is_round:
        rounding = min(rounding, abs(number) / 4)
    return max(rounding, abs(number) * ROUGH_SHARE * is_approximate)
