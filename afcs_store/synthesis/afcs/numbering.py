"""Finds the segment that a line of a reply is about, whatever number the model gave it.

A model may count its own lines, or repeat one number. But a fact retires with its segment, so a
line that is moved wrongly outlives the text that stated it. A line therefore stays if in doubt.
"""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from afcs_store.synthesis.afcs.lines import Marked
from afcs_store.synthesis.ledger import Place
from afcs_store.synthesis.records import folded
from afcs_store.synthesis.terms import holds, terms


class Line(NamedTuple):
    number: int
    """Counted from 0. It may be past the last segment."""
    named: Place
    """The segment with that number, or the last."""
    marked: Marked | None

    @property
    def has_its_value(self) -> bool:
        return self.marked is not None and holds(self.named.segment.text, self.marked.value)


def renumbered(
    lines: Sequence[Line], asked: Sequence[Place], shown: Sequence[Place], unread: set[int]
) -> list[int | None]:
    """For each line, its index among the segments that were asked for, if it is about one.

    `unread` has the ids of those with no fact yet. A segment that would be left with no line keeps
    the ones that name it, which have probably put its value in other words.
    """
    indexes = {place.id: index for index, place in enumerate(asked)}
    lineless = unread - {line.named.id for line in lines if line.has_its_value}
    others = [place for place in shown if place.id not in indexes]

    def index_of(line: Line) -> int | None:
        if line.marked is None:
            return line.number if line.number < len(asked) else None
        if line.has_its_value:
            return indexes[line.named.id]
        value = folded(line.marked.value)
        echoed = {place.id for place in others if folded(place.cells[-1]) == value}
        home = _home(line.marked, line.named, [*asked, *others], lineless | echoed)
        return indexes.get(home.id) if home else index_of(line._replace(marked=None))

    found = list(map(index_of, lines))
    left = set(range(len(asked))).difference(found)
    return [
        each.number if each.number in left else at for each, at in zip(lines, found, strict=True)
    ]


def _home(
    marked: Marked, named: Place, shown: Sequence[Place], likely: Collection[int]
) -> Place | None:
    """The segment that has a line's value, and no less of its words than the one that it names.

    The value alone proves nothing, so it must also have more of the predicate, or be `likely`.
    Where a pronoun or a code may stand for the value, one word that only the named segment has is
    enough to keep the line there.
    """
    may_be_implied = named.unit.section_type == "table" or holds(named.source, marked.value)
    predicate = terms(marked.predicate)
    words = terms(marked.statement) if may_be_implied else predicate

    def shared(place: Place) -> frozenset[str]:
        return words & terms(place.segment.text)

    def fits(place: Place) -> bool:
        own, other = shared(named), shared(place)
        has_sign = place.id in likely or len(other & predicate) > len(own & predicate)
        is_no_worse = own <= other if may_be_implied else len(own) <= len(other)
        return has_sign and is_no_worse and holds(place.segment.text, marked.value)

    return max(filter(fits, shown), key=lambda place: len(shared(place)), default=None)
