"""Finds what an edit renamed: the title, a heading, a caption or a table's header."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from afcs_store.document.rows import write_row
from afcs_store.document.tree import Unit


class Rename(NamedTuple):
    kind: str
    old: str
    new: str


class Labelled(NamedTuple):
    title: str
    units: Sequence[Unit]


def renames(old: Labelled, new: Labelled) -> list[Rename]:
    """Compare the labels of each text that both versions have once."""
    was, now = _labels(old.units), _labels(new.units)
    found = [Rename("title", old.title, new.title)] if old.units and new.units else []
    for text in filter(was.__contains__, now):
        found += _pairs(was[text], now[text])
    return [each for each in dict.fromkeys(found) if each.old != each.new]


class _Labels(NamedTuple):
    path: tuple[str, ...]
    caption: str
    header: str


def _labels(units: Sequence[Unit]) -> dict[str, _Labels]:
    placed = [(unit, segment) for unit in units for segment in unit.segments]
    uses = Counter(segment.text for _, segment in placed)
    return {
        segment.text: _Labels(unit.section_path, unit.caption, write_row(header) * any(header))
        for unit, segment in placed
        if uses[segment.text] == 1
        for header in [segment.header or unit.header]
    }


def _pairs(was: _Labels, now: _Labels) -> Iterator[Rename]:
    if len(was.path) == len(now.path):
        yield from (Rename("heading", *pair) for pair in zip(was.path, now.path, strict=True))
    else:
        yield Rename("heading", " > ".join(was.path), " > ".join(now.path))
    yield Rename("caption", was.caption, now.caption)
    yield Rename("header", was.header, now.header)
