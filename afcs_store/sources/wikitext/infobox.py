"""Renders an infobox, with each field under the office, candidate or career that it is about."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from afcs_store.document.fields import named_cells
from afcs_store.document.holes import hole, without_holes
from afcs_store.document.text import names
from afcs_store.sources.wikitext.arguments import (
    Arguments,
    Name,
    is_cryptic,
    join_dates,
    numbered_labels,
    shown_arguments,
    take_labels,
)
from afcs_store.sources.wikitext.call import Call, Renderer
from afcs_store.sources.wikitext.phrases import as_lines

MOST_ARGUMENTS = 2000
"""Pairing them takes time for each two, and the largest real infoboxes have a few hundred."""

_OFFICES = ("office", "succession", "order", "title")
_SEATS = {
    "jr/sr": "{}",
    "state senate": "Member of the {} Senate",
    "state house": "Member of the {} House of Representatives",
    "state assembly": "Member of the {} Assembly",
    "constituency mp": "Member of Parliament for {}",
    "riding": "Member of Parliament for {}",
    "parliament": "Member of the {} Parliament",
    "assembly": "Member of the {} Assembly",
    "state": "Representative of {}",
}
_TERM = ("term start", "term end", "term", "reign")
_OF_AN_OFFICE = frozenset([*_TERM, *_SEATS]) | names(
    """order, predecessor, successor, preceded, succeeded, president, monarch, prime minister,
    vice president, deputy, chancellor, governor, governor general, lieutenant, leader, premier,
    constituency, district, majority, alongside, appointer, nominator, coronation, regent,
    1namedata, 2namedata, 3namedata"""
)
_RIVALS = ("nominee", "candidate", "leader", "party")
_CAREERS = {
    "": "Senior career",
    "youth ": "Youth career",
    "college ": "College career",
    "national ": "International career",
    "manager ": "Managerial career",
}
_OF_A_SPELL = {"clubs": "Team", "team": "Team", "caps": "Apps", "apps": "Apps", "goals": "Goals"}
_CONFLICT_SIDES = names("combatant, commander, strength, casualties, units")
_YEAR = re.compile(r"[0-9]{4}")


class _Field(NamedTuple):
    group: str
    label: str
    value: str


def _render(call: Call) -> str | None:
    if len(call.named) > MOST_ARGUMENTS:
        return None
    arguments = shown_arguments({k: as_lines(v) for k, v in call.named.items() if v}, call.name)
    title = arguments.pop(Name("name"), "") or arguments.pop(Name("above"), "")
    if "/" in call.name:  # A part of a larger box, such as one film of a series.
        title = title or arguments.get(Name("title")) or arguments.get(Name("type"), "")
    join_dates(arguments)
    labels = take_labels(arguments)
    cryptic = [n for n, value in arguments.items() if n not in labels and is_cryptic(n, value)]
    for name in cryptic:
        del arguments[name]
    rows = []
    above = ""
    for group, label, value in _fields(arguments, labels, call.name):
        if group != above:
            rows.append(f'<tr><th class="infobox-header">{group}')
        above = group
        own, opening, inner = value.partition("<table")
        rows.append(f"<tr><th>{label}<td>{own}" * bool(own.strip()))
        rows.append(f"<tr><td>{opening}{inner}" * bool(opening))
    is_embedded = call["embed"] or call["child"]
    caption = "" if is_embedded else f"<caption>{title or call.page.title}</caption>"
    counted = "".join(hole(f"infobox argument {name.words}") for name in cryptic)
    return f'\n<table class="infobox">{caption}{"".join(rows)}</table>\n{counted}\n'


def _fields(arguments: Arguments, labels: dict[Name, str], kind: str) -> Iterator[_Field]:
    """Yield the fields in their order, but each group's together."""
    spells = _take_spells(arguments)
    groups = _groups(arguments, labels, kind)
    numbered = numbered_labels(arguments)
    header = ""
    runs: dict[object, list[_Field]] = {}
    for name, value in arguments.items():
        if name.words == "header":
            header = value
            continue
        group = groups.get(name, "")
        label = labels.get(name) or name.words.removeprefix("stat ")
        if name in numbered and name not in labels and name not in groups:
            label += f" {name.number}"
        field = _Field(group or header, label[:1].upper() + label[1:], value)
        runs.setdefault(name.number if name in groups else name, []).append(field)
    yield from (field for run in runs.values() for field in run)
    yield from spells


def _groups(arguments: Arguments, labels: dict[Name, str], kind: str) -> dict[Name, str]:
    """Group arguments by number only where they are of a family that works so."""
    if any(name.words in (*_TERM, "office") for name in arguments):
        return _offices(arguments, labels)
    if "conflict" in kind:
        sides = (name for name in arguments if name.words in _CONFLICT_SIDES and name.number)
        return {n: "Overall" if n == ("casualties", "3") else f"Side {n.number}" for n in sides}
    if "election" in kind or "legislature" in kind:
        members = ("party", "election") if "legislature" in kind else None
        groups: dict[Name, str] = {}
        for name in arguments:
            leads = (Name(words, name.number) for words in _RIVALS)
            lead = next((lead for lead in leads if lead in arguments), None)
            if lead and name.number and (not members or name.words in members or name == lead):
                groups[name] = "" if name == lead else arguments[lead]
        return groups
    return {}


def _offices(arguments: Arguments, labels: dict[Name, str]) -> dict[Name, str]:
    """Group each term under its office. One that names none is in the office before it."""
    terms: dict[str, list[Name]] = {}
    for name in arguments:
        if name.number.isdecimal() or name.words in _OF_AN_OFFICE or name.words in _OFFICES:
            terms.setdefault(name.number, []).append(name)
    groups: dict[Name, str] = {}
    office = ""
    for number in sorted(terms, key=lambda number: int(number or -1)):
        own = {name.words: arguments[name] for name in terms[number]}
        if own.keys().isdisjoint([*_TERM, *_OFFICES[:-1], "predecessor", "successor"]):
            continue
        lead = next((words for words in (*_OFFICES, *_SEATS) if words in own), None)
        if lead:
            arguments[Name(lead, number)] = _SEATS.get(lead, "{}").format(own[lead])
            labels[Name(lead, number)] = "Title" if lead in ("succession", "title") else "Office"
            office = group = without_holes(arguments[Name(lead, number)])
        else:
            # An argument that is not known here may be what names its office.
            office = office if _OF_AN_OFFICE.issuperset(own) else ""
            years = _YEAR.findall(" ".join(own.get(words, "") for words in _TERM))
            group = f"{office or 'Term'} ({'–'.join(years[:2])})" if years and number else office
        groups |= {name: "" if name.words == lead else group for name in terms[number]}
    return groups


def _take_spells(arguments: Arguments) -> list[_Field]:
    """Take out a player's spells at clubs, each as one field under its years, as the page shows."""
    spells = []
    for prefix, career in _CAREERS.items():
        for years in [name for name in arguments if name.words == f"{prefix}years"]:
            parts = [
                (Name(prefix + words, years.number), label) for words, label in _OF_A_SPELL.items()
            ]
            found = {label: arguments[name] for name, label in parts if name in arguments}
            # Older boxes list all the years in one argument, and all the clubs in another.
            columns = [value.split("<br>") for value in (arguments[years], *found.values())]
            if found and len(set(map(len, columns))) == 1:
                for when, *cells in zip(*columns, strict=True):
                    spells.append(_Field(career, when, named_cells(list(found), cells)))
                for name in (years, *(name for name, _ in parts)):
                    arguments.pop(name, None)
    return spells


FAMILIES: list[tuple[str, Renderer]] = [
    (
        r"infobox.*|.* infobox|(?:automatic )?taxobox|speciesbox|geobox|drugbox|chembox.*"
        r"|(?:ficha de|карточка|基礎情報|صندوق معلومات) .*|info/.*",
        _render,
    )
]
