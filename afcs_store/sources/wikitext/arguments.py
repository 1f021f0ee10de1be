"""Makes fields of an infobox's arguments: drops its switches, and joins what belongs together.

Without the template's own code, an argument's name has to serve as its label.
"""

import re
from collections import Counter
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple, TypeAlias

from afcs_store.document.marks import unmarked
from afcs_store.document.text import names


class Name(NamedTuple):
    """An argument's name as words, and the number that tells it from others of those words."""

    words: str
    number: str = ""


Arguments: TypeAlias = dict[Name, str]

_PRESENTATION = re.compile(
    r"""\b(?:image|img|photo|logo|alt|map|mapframe|pushpin|signature|upright|class|background|border
    |footnotes?|refs?|embed|child|flag|shield|seal|coat|cover|symbol\ type|display|align|noerror
    |collapsed?|float|unit\ pref|nocat|zoom|hex|expand|apsis|pattern|width\ px|cianame|insignia
    |bild|légende|taille|imagen|画像|صورة|изображение)\b
    |(?:caption|size|style|class|colou?r|link|wikidata|refname|colorcode)\b
    |^(?:lat|long)\ ?(?:[dms]|ns|ew)$|^coordinates\ |(?:name|native)\ lang$
    |\ (?:change|direct\ url)$|^status\ system$""",
    re.VERBOSE,
)
_NOT_PRESENTATION = re.compile(
    r"(?:fleet|army|class|campus|crew|team|sample) size|(?:architectural|fighting|ship) \w+"
    r"|(?:eye|hair) colou?r"
)
_SWITCH = re.compile(
    r"(?i:y(?:es)?|no?|on|off|auto|true|false|#[0-9a-f]{3,6}|_\w+|[0-9x]+ ?px"
    r"|[^<>]*\.(?:jpe?g|png|svg|gif|tiff?|ogg|webm))|(?=.*[A-F])[0-9A-F]{6}"
)
_KIT = names("leftarm, rightarm, body, shorts, socks, sleeves")
_COLOUR = re.compile(r"[0-9a-fA-F]{6}|[a-z]+")
_CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z][a-z])")
_NUMBER = re.compile(r"(?<=[^\W\d])(?<!\bkm)(?<!\bm)(?<!\bco)([0-9]{1,2})(?![0-9])(?= |$|[a-z]{4})")
_GLUED = re.compile(
    r"^(?:youth|national|manager|total|career|draft|term|other|past|service|stat|highest"
    r"|debut|final|current|area|number)"
    r"(?=years?|date|league|rank|clubs?|team|caps|goals|start|end|party|round|pick"
    r"|label|value|prize|singles|doubles)"
    r"|^(?:birth|death|full|native|club)(?=name|date|place)"
    r"|(?<=\w\w\w)(?=(?:result|record|titles|ranking)$)"
)
_SPELLED_OUT = dict(
    entry.split("=")
    for entry in names(
        """primeminister=prime minister, vicepresident=vice president, mp=member of parliament,
        rr=revised romanization, mr=McCune–Reischauer, subsid=subsidiaries, coords=coordinates,
        num employees=number of employees, num locations=number of locations,
        placeofburial=place of burial, turnedpro=turned pro, namedafter=named after,
        europarl=European Parliament group, glotto=Glottolog code, cctld=internet domain,
        edbr=ease of doing business rank, organs=trade organisations, elects howmany=members,
        pop est as of=population est as of, cor type=coronation type, suc type=successor type,
        reg type=regent type, termlength=term length, incumbentsince=incumbent since,
        stat year=stat as of, stat pop=stat population"""
    )
)
_BY_KIND = {
    "country|former|subdivision": {"p": "preceded by", "s": "succeeded by"},
    "settlement": {"p": "parts"},
    "economy": {"year": "fiscal year", "group": "country group"},
    "award": {"year": "first awarded", "year2": "last awarded"},
    "constituency": {"year": "created", "parliament": "", "party": "party of its member"},
    "election": {"type": "", "ongoing": ""},
    "language": {
        "date": "speakers as of",
        "iso": "ISO 639 code",
        "nation": "official in",
        "fam": "language family",
    },
    "royalty|monarch": {"type": ""},
    "nrhp": {"added": "added to the National Register of Historic Places"},
    "grapheme": {"fam": "developed from"},
    "commune": {"term": "mayor's term", "party": "mayor's party", "date": "population as of"},
    "building|skyscraper": {
        "highest start": "tallest from",
        "highest end": "tallest until",
        "highest prev": "tallest before it",
        "highest next": "tallest after it",
        "highest region": "tallest in",
    },
    "album|song|single": {"prev title": "previous release", "next title": "next release"}
    | {"prev year": "previous release year", "next year": "next release year", "this album": ""},
    "season": {"continentalcup": "continental cup that teams qualified for"},
    "styles": {"reference": "reference style", "spoken": "spoken style"},
    "german": {"votes": "votes in the Bundesrat"},
    "book": {"congress": "Library of Congress class", "dewey": "Dewey class"},
    "taxobox|speciesbox": {
        "status": "conservation status",
        "subdivision ranks": "subdivision title",
    },
    "party": {"european": "European affiliation", "international": "international affiliation"},
    "military": {"amount": "budget", "active": "active personnel", "imports": "foreign suppliers"},
    "demographics": {"birth": "birth rate", "death": "death rate", "life": "life expectancy"},
    "animanga": {"first": "first released", "last": "last released"},
}
"""Names that mean something else in each kind of infobox. An empty one is a switch."""

_PAIRS = (
    *(("type", value) for value in ("name", "")),
    *(("title", value) for value in ("name", "date", "info", "")),
    *(("label", value) for value in ("data", "text", "value", "")),
    ("event", "date"),
    ("name", "info"),
)
"""`leader_title` is the label of `leader_name`, and so on."""

_SLOT = re.compile(r"([0-9])(?:blank|blankname)")
_ONLY_LABELS = re.compile(
    r"[0-9]blank\w*|blank\w* name.*|(?:leader|subdivision|established|total"
    r"|sovereignty|seats?|parts|\w+ code|languages|demographics\w*"
    r"|successor|regent|coronation) (?:type|title)"
)
_ONLY_VALUES = re.compile(r"[0-9]?(?:name)?data|.*\bblank.*|.* (?:info|value)(?: sec)?|\w{1,2}")
_MEASURE = re.compile(
    r"(?:(?:total|land|water|mean|highest|lowest|max|min) )?"
    r"(?:length|width|height|depth|weight|area|elev|elevation|\d*density)(?:us)?"
)
_BARE_NUMBER = re.compile(r"[-−]?[0-9][0-9,.]*")
_DATES = (" as of", " year", " date")
_DATES_A_FAMILY = re.compile(r".* as of|(?:gdp|hdi|population)\b.* year")
_HAS_YEAR = re.compile(r"[0-9]{3}")


def shown_arguments(named: dict[str, str], kind: str) -> Arguments:
    """Return the arguments that can state something, under readable names."""
    arguments = {}
    for key, value in named.items():
        name = _name(key, kind)
        is_kit = name.words in _KIT and _COLOUR.fullmatch(value)
        if value and name.words and not is_kit and not _SWITCH.fullmatch(value):
            arguments[name] = value
    for name, value in arguments.items():
        if value == "capital":  # The largest city is that same one.
            arguments[name] = arguments.get(Name(value), "")
    return arguments


@lru_cache(maxsize=8192)
def _name(key: str, kind: str) -> Name:
    words = " ".join(_CAMEL.sub(" ", key).replace("_", " ").replace("-", " ").lower().split())
    *_, last = None, *_NUMBER.finditer(words)
    number = last[1] if last else ""
    if last:
        words = " ".join(f"{words[: last.start()]} {words[last.end() :]}".split())
    if _PRESENTATION.search(words) and not _NOT_PRESENTATION.fullmatch(words):
        return Name("")
    for kinds, meanings in _BY_KIND.items():
        if words in meanings and re.search(kinds, kind):
            return Name(meanings.get(words + number, meanings[words]), number)
    words = _GLUED.sub(r"\g<0> ", words)
    # Some boxes put a label or a year first: `title_leader`, `year_leader`, `date_event`.
    first, _, rest = words.partition(" ")
    if first in ("title", "year", "date") and rest in (
        "leader",
        "deputy",
        "representative",
        "event",
        "population",
    ):
        words = f"{rest} {first}"
    return Name(_SPELLED_OUT.get(words, words), number)


def join_dates(arguments: Arguments) -> None:
    """Move each argument that only dates others into their values: `904,000 (2014)`."""
    for year in [name for name in arguments if name.words.endswith(" year")]:
        day = Name(year.words.removesuffix("year") + "date", year.number)
        if day in arguments and not _HAS_YEAR.search(arguments[day]):
            arguments[day] += f", {arguments.pop(year)}"
    dated: set[Name] = set()
    dating = dict.fromkeys(name for name in arguments if name.words.endswith(_DATES))
    for name in sorted(dating, key=lambda name: -len(name.words)):
        stem = next(name.words.removesuffix(end) for end in _DATES if name.words.endswith(end))
        own = Name(stem, name.number)
        figures = [own] if own in arguments and stem != "event" else []
        if _DATES_A_FAMILY.fullmatch(name.words):
            family = [n for n in arguments if n.words.startswith(f"{stem} ") and n not in dating]
            same = (n for n in family if n.number == name.number or not name.number)
            figures += [n for n in same if _is_figure(n, arguments[n])]
        if figures:
            date = arguments.pop(name)
            for figure in set(figures) - dated:
                arguments[figure] += f" ({date})"
            dated.update(figures)


def _is_figure(name: Name, value: str) -> bool:
    return not name.words.endswith(" title") and any(map(str.isdigit, unmarked(value)))


def take_labels(arguments: Arguments) -> dict[Name, str]:
    """Remove the arguments that only label others, and return them by what they label."""
    labels: dict[Name, str] = {}
    for stage in ("pre", "start", "end", "post"):
        _join_event(arguments, stage)
    era = arguments.get(Name("sovereignty type"))
    for name in list(arguments):
        if name not in arguments or name in labels:
            continue
        labelled = {
            other: own for other, own in _labelled_by(name, arguments) if other not in labels
        }
        if labelled:
            label = arguments.pop(name)
            label = f"{era}: {label}" if era and name.words == "established event" else label
            labels |= {other: own.replace("\0", label) for other, own in labelled.items()}
        elif _ONLY_LABELS.fullmatch(name.words) or (name.number and name.words.endswith("label")):
            del arguments[name]
    return labels


def _join_event(arguments: Arguments, stage: str) -> None:
    """A former country gives the day, the year and the name of its first and last event apart."""
    day, year, event = (Name(f"{part} {stage}") for part in ("date", "year", "event"))
    if day in arguments and year in arguments and not _HAS_YEAR.search(arguments[day]):
        arguments[year] = f"{arguments.pop(day)} {arguments[year]}"
    when = day if day in arguments else year
    if event in arguments and when in arguments:
        arguments[Name("event", stage)] = arguments.pop(event)
        arguments[Name("event date", stage)] = arguments.pop(when)


def _labelled_by(name: Name, arguments: Arguments) -> list[tuple[Name, str]]:
    """Find what an argument labels, each with its new label, in which NUL stands for this one's."""
    words, number = name
    if words.endswith("blank title"):
        stem = words.removesuffix(" title")
        others = (n for n in arguments if n.number == number and n.words.startswith(stem))
        return [(n, n.words.replace("blank", "(\0)")) for n in others if n != name]
    for partner in _partners(words):
        if Name(partner, number) in arguments:
            return [(Name(partner, number), "\0 equivalent" if partner == "equivalent" else "\0")]
        # With no number of its own, it labels a whole series.
        if not number and (_SLOT.fullmatch(words) or words.endswith(" title")):
            series = [n for n in arguments if n.words == partner]
            if unlabelled := [n for n in series if Name(words, n.number) not in arguments]:
                return [(other, "\0") for other in unlabelled]
    return []


@lru_cache(maxsize=8192)
def _partners(words: str) -> tuple[str, ...]:
    if slot := _SLOT.fullmatch(words):
        return f"{slot[1]}namedata", f"{slot[1]}data"
    if words == "event":
        return ("event date",)
    base = words.removesuffix(" sec")
    stem, _, ending = base.rpartition(" ")
    endings = [value for label, value in _PAIRS if label == ending and (stem or label == "label")]
    return tuple(f"{stem} {value}".strip() + words[len(base) :] for value in endings)


def is_cryptic(name: Name, value: str) -> bool:
    """Whether a name leaves open what its value is, or in what unit the template shows it."""
    if _MEASURE.fullmatch(name.words) and _BARE_NUMBER.fullmatch(value):
        return True
    return name.words.isascii() and _ONLY_VALUES.fullmatch(name.words) is not None


def numbered_labels(arguments: Arguments) -> set[Name]:
    """Find the names whose number ties them to a neighbour, as `timezone2` to `utc_offset2`."""
    counts = Counter(name.words for name in arguments)
    order = list(arguments)
    pairs = [(a, b) for a, b in pairwise(order) if a.number == b.number != ""]
    return {name for pair in pairs for name in pair if counts[name.words] > 1}
