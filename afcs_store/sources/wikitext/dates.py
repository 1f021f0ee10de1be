"""Renders the date templates. An age that depends on today's date is left out."""

from datetime import date

from afcs_store.sources.wikitext.call import Call, Renderer, each

MONTHS = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)
_BY_NUMBER = {str(number): month for number, month in enumerate(MONTHS, 1)}


def _month(text: str) -> str:
    return _BY_NUMBER.get(text.lstrip("0"), text)


def _written(year: str, month: str, day: str, day_first: bool) -> str:
    month, day = _month(month), day.lstrip("0")
    if month and day:
        return f"{day} {month} {year}" if day_first else f"{month} {day}, {year}"
    return f"{month} {year}".strip()


def _date(call: Call) -> str | None:
    year = call.first(1, "year")
    if not year.isdecimal():
        return _iso_date(call)
    day_first = call["df"][:1].lower() in ("y", "1", "t") or call["format"] == "dmy"
    return _written(year, call.first(2, "month"), call.first(3, "day"), day_first)


def _iso_date(call: Call) -> str | None:
    parts = call[1].split("-")
    if len(parts) == 3 and all(map(str.isdecimal, parts)):
        return _written(parts[0], parts[1], parts[2], day_first=call[2].lower() != "mdy")
    return call[1] or None


def _years_between(call: Call, earlier: int, later: int) -> int | None:
    """The two dates start at these positions among the arguments."""
    try:
        start, end = (date(*(int(call[at + n]) for n in range(3))) for at in (earlier, later))
    except (ValueError, OverflowError):
        return None
    return end.year - start.year - ((end.month, end.day) < (start.month, start.day))


def _death(call: Call) -> str | None:
    age = _years_between(call, 4, 1)
    return _date(call) if age is None else f"{_date(call)} (aged {age})"


def _age(call: Call) -> str | None:
    age = _years_between(call, 1, 4)
    return None if age is None else str(age)


def _as_of(call: Call) -> str:
    when = _written(call[1], call[2], call[3], day_first=call["df"].lower() != "us")
    opening = "" if call["bare"] else "Since" if call["since"] else "As of"
    words = (opening.lower() if call["lc"] else opening, call["pre"], when)
    return call["alt"] or " ".join(filter(None, words)) + call["post"]


def _marriage(call: Call) -> str:
    reason = call.first("end", "reason")
    ending = {"d": "died", "d.": "died", "div": "div.", "divorced": "div."}.get(reason, reason)
    events = [f"m. {call[2]}"] * bool(call[2]) + [f"{ending or 'until'} {call[3]}"] * bool(call[3])
    return f"{call[1]} ({'; '.join(events)})<br>" if events else call[1]


def _abbreviated(mark: str) -> Renderer:
    return lambda call: f"{mark} {'–'.join(call.values[:2])}".strip()


RENDERERS: dict[str, Renderer] = {
    **each(
        """birth date, birth date and age, bda, dob, birthdate, death date, start date, end date,
        start date and age, end date and age, start date and years ago,
        film date, release date, dts, date table sorting""",
        _date,
    ),
    **each(
        "start-date, end-date, birth-date, death-date, birth-date and age",
        lambda call: call.first(2, 1) or None,
    ),
    "death-date and age": lambda call: call.first(3, 1) or None,
    **each(
        """date, birth year, death year, birth year and age, death year and age""",
        _iso_date,
    ),
    **each("death date and age, dda", _death),
    **each("as of, asof", _as_of),
    **each("marriage, married", _marriage),
    **each("circa, c., ca", _abbreviated("c.")),
    **each("floruit, fl, fl.", _abbreviated("fl.")),
    **each("reign, r.", _abbreviated("r.")),
    **each("bce, bc, ce", lambda call: f"{call[1]} {call.name.upper()}".strip()),
    "age": _age,
    "oldstyledateny": lambda call: f"{call[1]} (O.S. {call[2]})",
    "oldstyledate": lambda call: f"{call[1]} (O.S. {call[3]}) {call[2]}",
}
