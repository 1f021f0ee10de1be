"""Plain wording: entries as sentences that only restate their headers, and so are true."""

import re
from collections.abc import Sequence

from afcs_store.document.rows import LINE_BREAK
from afcs_store.synthesis.afcs.entries import Anchor, Entry
from afcs_store.synthesis.ledger import grouped
from afcs_store.synthesis.terms import numbers

OWN_WORDS = "is listed under, include"
"""The only words of meaning that plain wording adds to those of its source."""

_VERB = re.compile(
    r"(?:\w+[^e]ed|born|written|known|built|made)(?: (?:by|for|in|at|on|as|to))?|in \w+"
)
_AUXILIARY = {"died": "", "known": "is ", "located": "is ", "based": "is "}


def statement(entry: Entry) -> str:
    """One entry in a sentence that can be read alone."""
    where, row = entry.place.heading, _row(entry.anchors)
    if entry.place.unit.section_type == "infobox" and entry.label:
        return _sentence(_opening(entry.anchors), _field(entry.label, [entry.value], where))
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
        fields = grouped(told, lambda entry: entry.label).items()
        title = place.context.title
        clauses = [_field(label, [e.value for e in same], title) for label, same in fields]
    else:
        clauses = [f"the {_header(entry.label) or 'entry'} is {_value(entry)}" for entry in told]
    return _sentence(_opening(fullest.anchors), _series(clauses))


def _field(label: str, values: Sequence[str], owner: str) -> str:
    label = label.replace("(s)", "").rstrip("*")
    label = label.lower() if label[1:].islower() else label
    if _VERB.fullmatch(label):
        return f"{owner} {_AUXILIARY.get(label.split()[0], 'was ')}{label} {_series(values)}"
    is_plural = re.search(r"[^sui]s$", label) and not values[0][0].isdigit()
    return f"the {label} of {owner} {'include' if is_plural else 'is'} {_series(values)}"


def _listed(entry: Entry, where: str) -> str:
    under = ", ".join(filter(None, (where, _row(entry.anchors), entry.label)))
    return f"{entry.value.removesuffix('.')} is listed under {under}."


def _value(entry: Entry) -> str:
    return _series(entry.value.split(LINE_BREAK))


def _header(label: str) -> str:
    return label.replace(" / ", " ")


def _opening(anchors: Sequence[Anchor]) -> str:
    if not anchors:
        return ""
    is_group = not anchors[0].label and not numbers(anchors[0].text)
    return f"{'under' if is_group else 'for'} {_row(anchors)}"


def _row(anchors: Sequence[Anchor]) -> str:
    return _series([_header(str(anchor)).rstrip("*") for anchor in anchors])


def _series(parts: Sequence[str]) -> str:
    return " and ".join(filter(None, (", ".join(parts[:-1]), *parts[-1:])))


def _sentence(opening: str, clause: str) -> str:
    text = ", ".join(filter(None, (opening, clause))).removesuffix(".")
    is_ours = opening or text.startswith("the ")  # a name such as "iPod" keeps its case
    return f"{text[0].upper() if is_ours else text[0]}{text[1:]}."
