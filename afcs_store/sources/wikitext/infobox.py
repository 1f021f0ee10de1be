"""Renders an infobox from its arguments, whose names have to serve as its labels."""

import re
from collections import Counter
from collections.abc import Iterator

from afcs_store.document.text import names
from afcs_store.sources.wikitext.call import Call, Renderer
from afcs_store.sources.wikitext.phrases import as_lines

_PRESENTATION = re.compile(
    r"""\b(?:image|img|photo|logo|caption|alt|map|pushpin|signature|size|imagesize|mapsize|upright
    |style|class|colou?r|bgcolou?r|background|border|footnotes?|refs?|embed|child|flag|flagsize
    |shield|seal|coat|cover|symbol\ type|display|align|noerror|collapsed?|float|link|unit\ pref
    |nocat|wikidata|fetchwikidata|\w+style|\w+class)\b
    |^width$|^(?:lat|long)\ ?(?:[dms]|ns|ew)$|^coordinates\ """,
    re.VERBOSE,
)
_MEASURED_SIZE = re.compile(r"^(?:fleet|army|class|campus) size$")
_FILE = re.compile(r"\.(?:jpe?g|png|svg|gif|tiff?|ogg|webm)$|^[0-9x]+px$", re.IGNORECASE)
_NUMBERED = re.compile(r"(.*?[^0-9])([0-9]{0,2})")
_UNIT_ENDING = re.compile(r"\b(?:km|m|co)$")
_CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z][a-z])")
_PAIRS = (
    ("type", "name"),
    ("title", "name"),
    ("title", "date"),
    ("event", "date"),
    ("name", "info"),
    ("title", "info"),
    ("label", "data"),
    ("label", "text"),
    ("label", ""),
    ("title", ""),
)
"""`leader_title` is the label of `leader_name`, and so on."""

_OF_AN_OFFICE = names(
    """order, term, termstart, termend, predecessor, successor, preceded, succeeded, president,
    monarch, primeminister, vicepresident, deputy, chancellor, governor, lieutenant, leader,
    constituency, majority"""
)
_LEADS = ("office", "order", "nominee", "candidate", "leader", "years", "title")


def _render(call: Call) -> str:
    arguments = {
        _CAMEL.sub(" ", key).replace("_", " ").replace("-", " ").lower(): as_lines(value)
        for key, value in call.named.items()
        if value
    }
    title = arguments.pop("name", "") or arguments.pop("above", "") or call.page.title
    is_embedded = "embed" in arguments or "child" in arguments
    shown = {key: value for key, value in arguments.items() if _is_shown(key, value)}
    rows = []
    above = ""
    for group, label, value in _fields(shown):
        if group != above:
            rows.append(f'<tr><th class="infobox-header">{group}')
        above = group
        rows.append(f"<tr><td>{value}" if "<table" in value else f"<tr><th>{label}<td>{value}")
    caption = "" if is_embedded else f"<caption>{title}</caption>"
    return f'\n<table class="infobox">{caption}{"".join(rows)}</table>\n'


def _is_shown(key: str, value: str) -> bool:
    is_presentation = _PRESENTATION.search(key.rstrip("0123456789")) or _FILE.search(value)
    return bool(key) and (not is_presentation or bool(_MEASURED_SIZE.match(key)))


def _split(key: str) -> tuple[str, str]:
    """`office2` is the second office, but `area km2` is no second area."""
    parts = _NUMBERED.fullmatch(key)
    if not parts or _UNIT_ENDING.search(parts[1]) or len(key) - len(key.rstrip("0123456789")) > 2:
        return key, ""
    return parts[1].strip(), parts[2]


def _fields(arguments: dict[str, str]) -> Iterator[tuple[str, str, str]]:
    """Each field's group, label and value. Fields with one number belong together."""
    values = {_split(key): value for key, value in arguments.items()}
    labels = _take_labels(values)
    sizes = Counter(number for name, number in values if (name, number) not in labels)
    header = ""
    for (name, number), value in values.items():
        if name == "header":
            header = value
        elif (name, number) in labels:
            yield header, labels[name, number], value
        else:
            belongs = sizes[number] > 1 if number else name.replace(" ", "") in _OF_AN_OFFICE
            lead = _lead(values, name, number) if belongs else ""
            yield lead or header, name[:1].upper() + name[1:], value


def _lead(values: dict[tuple[str, str], str], name: str, number: str) -> str:
    """The office, candidate or years that the fields with this number are about."""
    leads = ("youthyears", "nationalyears", "manageryears")
    own = [lead for lead in leads if name.startswith(lead.removesuffix("years"))]
    lead = next((lead for lead in own or _LEADS if (lead, number) in values), name)
    return "" if lead == name or (not number and lead not in _LEADS[:2]) else values[lead, number]


def _take_labels(values: dict[tuple[str, str], str]) -> dict[tuple[str, str], str]:
    """Remove the arguments that only label another, and return them by what they label."""
    labels = {}
    for name, number in list(values):
        stem, _, ending = name.rpartition(" ")
        for label, labelled in _PAIRS:
            if ending != label or not (stem or label == "label"):
                continue
            partner = (f"{stem} {labelled}".strip(), number)
            if partner in values and partner not in labels and (name, number) not in labels:
                labels[partner] = values.pop((name, number))
                break
    return labels


FAMILIES: list[tuple[str, Renderer]] = [
    (r"infobox.*|.* infobox|(?:automatic )?taxobox|speciesbox|geobox|drugbox|chembox.*", _render)
]
