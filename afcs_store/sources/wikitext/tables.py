"""Renders the templates that stand for a table or one of its rows."""

from collections.abc import Iterable

from afcs_store.sources.wikitext.call import PIPE, Call, Renderer, each
from afcs_store.sources.wikitext.dates import MONTHS

_CLOSING = PIPE + "}"
_RESULT = ("votes", "percentage", "change")
_SQUAD = ("No.", "Position", "Nation", "Player", "Note")
_TRACK = {"title": "Title", "note": "Note", "writer": "Writer(s)", "lyrics": "Lyrics"}
_TRACK |= {"music": "Music", "extra": "", "length": "Length"}
_MONTHS = (*(month[:3] for month in MONTHS), "year")
_WEATHER_UNITS = {"C": "(°C)", "F": "(°F)", "mm": "(mm)", "cm": "(cm)", "inch": "(inches)"}
_WEATHER_NAMES = {
    "high": "mean daily maximum",
    "low": "mean daily minimum",
    "sun": "sunshine hours",
}


def _opening(caption: str, header: Iterable[str]) -> str:
    return f"\n{{{PIPE}\n{PIPE}+ {caption}\n! {' !! '.join(header)}"


def _row(cells: Iterable[str]) -> str:
    return f"\n{PIPE}-\n{PIPE} " + f" {2 * PIPE} ".join(cells)


def _table(caption: str, header: Iterable[str], rows: Iterable[Iterable[str]]) -> str:
    return f"{_opening(caption, header)}{''.join(map(_row, rows))}\n{_CLOSING}\n"


def _populations(call: Call) -> str:
    rows = zip(call.values[::2], call.values[1::2], strict=False)
    return _table(call["title"] or "Historical population", ("Year", "Population"), rows)


def _census(call: Call) -> str:
    rows = [(year, count) for year, count in call.named.items() if year.isdecimal() and count]
    rows += [(f"{call['estyear']} (estimate)", call["estimate"])] * bool(call["estimate"])
    return _table("Historical population", ("Census", "Population"), rows)


def _weather(call: Call) -> str:
    measures = [key[4:] for key, value in call.named.items() if key.startswith("Jan ") and value]
    rows = ([_measure(name), *(call[f"{month} {name}"] for month in _MONTHS)] for name in measures)
    header = ("Measure", *map(str.capitalize, _MONTHS))
    return _table(f"Climate data for {call['location'] or call.page.title}", header, rows)


def _measure(name: str) -> str:
    """`high C` is the mean daily maximum in °C, and `record high C` just what it says."""
    first, *rest = name.split() or [""]
    words = " ".join(_WEATHER_UNITS.get(word, word) for word in rest)
    return f"{_WEATHER_NAMES.get(first, first).capitalize()} {words}"


def _election(call: Call) -> str:
    return _opening(call["title"], ("Party", "Candidate", "Votes", "%", "±%"))


def _candidate(call: Call) -> str:
    return _row(call[key] for key in ("party", "candidate", *_RESULT))


def _total(call: Call) -> str:
    name = call.name.removeprefix("election box ").removesuffix(" no change").capitalize()
    return _row((name, name, *(call[key] for key in _RESULT)))


def _outcome(call: Call) -> str:
    outcome = f"gain from {call['loser']}" if " gain" in call.name else "hold"
    swing = f"Swing {call['swing']}" if call["swing"] else ""
    return _row((call["winner"], outcome, "", "", swing))


def _player(call: Call) -> str:
    return _row(call[key] for key in ("no", "pos", "nat", "name", "other"))


def _numbered_rows(call: Call, keys: Iterable[str]) -> list[list[str]]:
    """Collect the rows of a template whose arguments end in their row's number."""
    first, *others = keys
    numbers = [key[len(first) :] for key in call.named if key.startswith(first) and call[key]]
    rows = ([n, *(call[key + n] for key in (first, *others))] for n in numbers if n.isdecimal())
    return sorted(rows, key=lambda row: (len(row[0]), row[0]))


def _cities(call: Call) -> str:
    header = ("Rank", "Name", call["div_name"], "Population")
    caption = f"Largest cities or towns in {call['country']}"
    return _table(caption, header, _numbered_rows(call, ("city_", "div_", "pop_")))


def _tracks(call: Call) -> str:
    columns = {key: label for key, label in _TRACK.items() if _numbered_rows(call, [key])}
    header = ("No.", *(label or call["extra_column"] for label in columns.values()))
    return _table(call["headline"], header, _numbered_rows(call, columns)) if columns else ""


RENDERERS: dict[str, Renderer] = {
    **each("election box end, fs end, football squad end", lambda call: f"\n{_CLOSING}"),
    **each("fs start, football squad start", lambda call: _opening("", _SQUAD)),
    **each("fs mid, football squad mid", lambda call: ""),
    **each("fs player, football squad player", _player),
    **each("historical populations, historical population", _populations),
    **each("us census population, uscensuspop", _census),
    **each("track listing, tracklist", _tracks),
    "largest cities": _cities,
    "weather box": _weather,
}

FAMILIES: list[tuple[str, Renderer]] = [
    (r"election box begin.*", _election),
    (r"election box (?:winning )?candidate.*", _candidate),
    (r"election box (?:majority|turnout|total|registered electors).*", _total),
    (r"election box (?:hold|gain).*", _outcome),
]
