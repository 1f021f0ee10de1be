"""The units that have one symbol in `value_unit`, however a text spells them."""

from decimal import Decimal
from typing import NamedTuple


class Unit(NamedTuple):
    cldr: str
    """Its name in CLDR, which starts with what it measures."""
    size: Decimal | None = None
    """In the base unit of what it measures, where a factor converts it."""
    spellings: tuple[str, ...] = ()
    """Those that CLDR lacks."""

    @property
    def dimension(self) -> str:
        return self.cldr.partition("-")[0]


def _unit(cldr: str, size: str | None = None, *spellings: str) -> Unit:
    return Unit(cldr, Decimal(size) if size else None, spellings)


UNITS = {
    "mm": _unit("length-millimeter", "0.001"),
    "cm": _unit("length-centimeter", "0.01"),
    "m": _unit("length-meter", "1"),
    "km": _unit("length-kilometer", "1000"),
    "in": _unit("length-inch", "0.0254", '"', "″"),
    "ft": _unit("length-foot", "0.3048", "'", "′"),
    "yd": _unit("length-yard", "0.9144", "yds"),
    "mi": _unit("length-mile", "1609.344"),
    "nmi": _unit("length-nautical-mile", "1852"),
    "m²": _unit("area-square-meter", "1", "sq m"),
    "km²": _unit("area-square-kilometer", "1000000", "sq km", "square km"),
    "ha": _unit("area-hectare", "10000"),
    "acre": _unit("area-acre", "4046.8564224"),
    "sq ft": _unit("area-square-foot", "0.09290304", "ft²"),
    "sq mi": _unit("area-square-mile", "2589988.110336", "mi²"),
    "L": _unit("volume-liter", "0.001", "l"),
    "m³": _unit("volume-cubic-meter", "1"),
    "g": _unit("mass-gram", "0.001"),
    "kg": _unit("mass-kilogram", "1"),
    "t": _unit("mass-tonne", "1000", "tonne", "tonnes"),
    "oz": _unit("mass-ounce", "0.028349523125"),
    "lb": _unit("mass-pound", "0.45359237", "lbs"),
    "st": _unit("mass-stone", "6.35029318"),
    "s": _unit("duration-second", "1"),
    "min": _unit("duration-minute", "60", "mins"),
    "h": _unit("duration-hour", "3600", "hrs"),
    "day": _unit("duration-day", "86400"),
    "week": _unit("duration-week", "604800"),
    "month": _unit("duration-month", "2629800"),
    "year": _unit("duration-year", "31557600"),
    "km/h": _unit("speed-kilometer-per-hour", "1", "kph"),
    "mph": _unit("speed-mile-per-hour", "1.609344"),
    "m/s": _unit("speed-meter-per-second", "3.6"),
    "kn": _unit("speed-knot", "1.852"),
    "W": _unit("power-watt", "1"),
    "kW": _unit("power-kilowatt", "1000"),
    "MW": _unit("power-megawatt", "1000000"),
    "GW": _unit("power-gigawatt", "1000000000"),
    "Hz": _unit("frequency-hertz", "1"),
    "kHz": _unit("frequency-kilohertz", "1000"),
    "MHz": _unit("frequency-megahertz", "1000000"),
    "GHz": _unit("frequency-gigahertz", "1000000000"),
    "MB": _unit("digital-megabyte"),
    "GB": _unit("digital-gigabyte"),
    "TB": _unit("digital-terabyte"),
    "V": _unit("electric-volt"),
    "°C": _unit("temperature-celsius", None, "℃", "° C"),
    "°F": _unit("temperature-fahrenheit", None, "℉", "° F"),
    "K": _unit("temperature-kelvin"),
    "°": _unit("angle-degree"),
    "%": _unit("concentr-percent", None, "per cent", "％", "٪"),
    "‰": _unit("concentr-permille"),
}

CURRENCIES = {
    "US$": "USD", "$US": "USD", "U.S.$": "USD", "A$": "AUD", "AU$": "AUD", "C$": "CAD",
    "CA$": "CAD", "NZ$": "NZD", "HK$": "HKD", "S$": "SGD", "R$": "BRL", "€": "EUR", "£": "GBP",
    "₹": "INR", "₩": "KRW", "₽": "RUB", "₺": "TRY", "₱": "PHP", "₪": "ILS", "₦": "NGN",
    "$": "$", "dollar": "$", "dollars": "$", "¥": "¥", "Rs": "Rs", "Rs.": "Rs",
}  # fmt: skip
"""A sign that several currencies share stays as it is."""
CURRENCY_CODES = (
    "USD", "EUR", "GBP", "JPY", "CNY", "INR", "CHF", "CAD", "AUD", "NZD", "RUB", "BRL", "MXN",
    "SEK", "NOK", "DKK", "PLN", "CZK", "KRW", "HKD", "SGD", "ZAR",
)  # fmt: skip
"""Known by their codes and their names."""
