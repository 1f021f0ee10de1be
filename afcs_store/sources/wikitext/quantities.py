"""Renders measures, numbers, money, coordinates and formulas. Nothing is converted."""

import re

from afcs_store.sources.wikitext.call import PIPE, Call, Renderer, each

_NUMBER = re.compile(r"[-−+]?[0-9.][0-9.,+/e-]*")
_WHOLE = re.compile(r"([-−]?)([0-9]{4,30})(\.[0-9]+)?")
_SCALED = re.compile(r"e(3|6|9|12)(\D.*)")
_SCALES = {"3": "thousand", "6": "million", "9": "billion", "12": "trillion"}
_POWER = re.compile(r"(?<=[a-z])[23]\b")
_RANGES = {"-": "–", "–": "–", "to(-)": " to ", "and(-)": " and ", "x": " × ", "+/-": " ± "} | {
    word: f" {word} " for word in ("to", "and", "or", "by", "×", "±")
}
_UNITS = {
    "C": "°C",
    "F": "°F",
    "C-change": "°C",
    "F-change": "°F",
    "sqmi": "sq mi",
    "sqft": "sq ft",
    "sqkm": "km2",
    "sqm": "m2",
    "cuft": "cu ft",
    "cumi": "cu mi",
    "cuin": "cu in",
    "cuyd": "cu yd",
    "cuft/s": "cu ft/s",
    "acre": "acres",
    "kmh": "km/h",
    "kph": "km/h",
    "kn": "knots",
    "LT": "long tons",
    "ST": "short tons",
    "MT": "tonnes",
    "USgal": "US gal",
    "impgal": "imp gal",
    "oilbbl": "barrels",
    "oilbbl/d": "barrels per day",
    "Moilbbl": "million barrels",
    "Goilbbl": "billion barrels",
    "PD/km2": "per km2",
    "PD/sqkm": "per km2",
    "PD/sqmi": "per sq mi",
}
_CURRENCIES = {"us$": "US$", "usd": "US$", "gbp": "£", "eur": "€", "euro": "€", "inr": "₹"}
_CURRENCIES |= {"aud": "A$", "cad": "CA$", "jpy": "¥", "cny": "CN¥"}
_INDIAN_SCALES = {"": "", "l": "lakh", "c": "crore", "m": "million", "b": "billion"}
_CHARGE = re.compile(r"[0-9]*[-+−]")
_COUNT = re.compile(r"(?<=[A-Za-z)\]])[0-9]+")


def _grouped(number: str) -> str:
    parts = _WHOLE.fullmatch(number)
    return f"{parts[1]}{int(parts[2]):,}{parts[3] or ''}" if parts else number


def _unit(code: str) -> str:
    scaled = _SCALED.fullmatch(code)
    scale, code = (f"{_SCALES[scaled[1]]} ", scaled[2]) if scaled else ("", code)
    return scale + _POWER.sub(r"<sup>\g<0></sup>", _UNITS.get(code, code))


def _convert(call: Call) -> str | None:
    """The measure as its author gave it, such as `5 to 8 km` or `6 ft 2 in`."""
    words = [word.replace("&minus;", "−") for word in call.values]
    if len(words) < 2 or "number" in call["disp"] or call["abbr"] == "values":
        return None  # The words around it name a unit that only the conversion would be in.
    text, at = _grouped(words[0]), 1
    while at + 2 < len(words) and words[at] in _RANGES:
        text += _RANGES[words[at]] + _grouped(words[at + 1])
        at += 2
    text += " " + _unit(words[at])
    has_part = at + 2 < len(words) and words[at + 2] in ("in", "lb", "oz", "ft", "yd", "ch")
    if has_part and _NUMBER.fullmatch(words[at + 1]):
        text += f" {words[at + 1]} {words[at + 2]}"
    return text + 2 * PIPE if call["disp"].startswith("table") else text


def _value(call: Call) -> str:
    error = call[2] if call[2].startswith("(") else f"±{call[2]}" if call[2] else ""
    error = f" (+{call[2].lstrip('+')}/{call[3]})" if call[3] else error
    power = f"×10<sup>{call['e']}</sup>" if call["e"] else ""
    unit = "/".join(filter(None, (call.first("u", "ul"), call.first("up", "upl"))))
    return f"{call['p']}{call[1]}{error}{power} {_unit(unit)}".rstrip() + call["s"]


def _fraction(call: Call) -> str | None:
    match call.values:
        case [whole, top, bottom]:
            pass
        case [top, bottom]:
            whole = ""
        case [bottom]:
            whole, top = "", "1"
        case _:
            return None
    parts = f'<span class="num">{top}</span>/<span class="den">{bottom}</span>'
    return f'<span class="frac">{whole} {parts}</span>'


def _coordinates(call: Call) -> str | None:
    if call["display"] in ("title", "t"):
        return ""
    words = [word for word in call.values if ":" not in word]
    if len(words) == 2:
        return ", ".join(words)
    text, marks = "", iter("°′″")
    for word in words:
        if word.upper() in ("N", "S", "E", "W"):
            text, marks = f"{text}{word.upper()} ", iter("°′″")
        else:
            text += word + next(marks, "")
    return text.strip() or None


def _chemical(call: Call) -> str:
    def part(text: str) -> str:
        if _CHARGE.fullmatch(text):
            return f"<sup>{text}</sup>"
        return f"<sub>{text}</sub>" if text.isdecimal() else text

    return "".join(map(part, call.values))


def _height(call: Call) -> str | None:
    units = ("m", "cm", "ft", "in")
    return " ".join(f"{call[unit]} {unit}" for unit in units if call[unit]) or None


RENDERERS: dict[str, Renderer] = {
    **each("convert, cvt", _convert),
    **each("frac, sfrac, fraction", _fraction),
    **each("formatnum, nts, number table sorting, commas", lambda call: _grouped(call[1])),
    **each("coord, coordinates", _coordinates),
    **each("e, x10^", lambda call: f"×10<sup>{call[1]}</sup>"),
    **each("nuclide, nuclide2, simplenuclide, simplenuclide2", lambda c: f"{c[1]}-{c[2]}{c[3]}"),
    **each(",".join(_CURRENCIES), lambda call: _CURRENCIES[call.name] + _grouped(call[1])),
    **each("formatprice, format price", lambda call: _grouped(call[1])),
    "10^": lambda call: f"10<sup>{call[1]}</sup>",
    "val": _value,
    "height": _height,
    "chem": _chemical,
    "chem2": lambda call: _COUNT.sub(r"<sub>\g<0></sub>", call[1]),
    "co2": lambda call: "CO<sub>2</sub>",
    "h2o": lambda call: "H<sub>2</sub>O",
    "su": lambda call: f"<sub>{call['b']}</sub><sup>{call['p']}</sup>",
    "gaps": lambda call: " ".join(call.values),
    "bartable": lambda call: call[1] + call[2],
    "inrconvert": lambda c: f"₹{c[1]} {_INDIAN_SCALES[c[2]]}" if c[2] in _INDIAN_SCALES else None,
}
