"""Plain wording: entries as sentences that only restate their headers, and so are true."""

import re
from collections.abc import Sequence

from afcs_store.synthesis.entries import Anchor, Entry

LISTED = "is listed under"
"""The only words of meaning that plain wording adds to those of its source."""

_PARTICIPLE = re.compile(r"(?:\w+ed|Written|Known|Built|Made) (?:by|for|in|at|on|as|after|to)")


def statement(entry: Entry) -> str:
    """One entry in a sentence that can be read alone."""
    where, row = entry.place.heading, _row(entry.anchors)
    if entry.place.unit.section_type == "infobox" and entry.label:
        return _sentence(row and f"for {row}", _field(entry, where))
    if entry.label and row:
        return _sentence(f"in {where}", f"the {_header(entry.label)} for {row} is {entry.value}")
    return _listed(entry, where)


def line(entries: Sequence[Entry]) -> str:
    """The entries of one row, field or item in a sentence that is read under their heading."""
    fullest = max(entries, key=lambda entry: len(entry.anchors))
    place, keys = fullest.place, {anchor.text for anchor in fullest.anchors}
    told = [e for e in entries if e.value not in keys or e.anchors == fullest.anchors]
    if not fullest.label:
        where = (place.context.section_path or (place.context.title,))[-1]
        return " ".join(_listed(entry, where) for entry in told)
    if place.unit.section_type == "infobox":
        clauses = [_field(entry, place.context.title) for entry in told]
    else:
        clauses = [f"the {_header(entry.label) or 'entry'} is {entry.value}" for entry in told]
    row = _row(fullest.anchors)
    return _sentence(row and f"for {row}", _series(clauses))


def _field(entry: Entry, owner: str) -> str:
    label = entry.label.replace("(s)", "").rstrip("*")
    label = label.lower() if label[1:].islower() else label
    if _PARTICIPLE.fullmatch(entry.label):
        return f"{owner} is {label} {entry.value}"
    return f"the {label} of {owner} is {entry.value}"


def _listed(entry: Entry, where: str) -> str:
    under = ", ".join(filter(None, (where, _row(entry.anchors), entry.label)))
    return f"{entry.value.removesuffix('.')} {LISTED} {under}."


def _header(label: str) -> str:
    return label.replace(" / ", " ")


def _row(anchors: Sequence[Anchor]) -> str:
    return _series([_header(str(anchor)).rstrip("*") for anchor in anchors])


def _series(parts: Sequence[str]) -> str:
    return " and ".join(filter(None, (", ".join(parts[:-1]), *parts[-1:])))


def _sentence(opening: str, clause: str) -> str:
    text = ", ".join(filter(None, (opening, clause))).removesuffix(".")
    return f"{text[0].upper()}{text[1:]}."
