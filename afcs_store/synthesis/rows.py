"""Finds the rows of a table that agree with one in some of its parts.

A row's parts are what a text can name to pick it out: its labels, as part 0, and then each cell.
"""

from functools import cached_property

from afcs_store.synthesis.ledger import Ledger, Place, grouped
from afcs_store.synthesis.terms import terms

MOST_PARTS_SEARCHED = 50


def parts_named(text: str, place: Place) -> tuple[int, ...]:
    """The leading parts of a row whose words a text has."""
    parts = (
        terms(_part(place, at)) for at in range(min(len(place.cells) + 1, MOST_PARTS_SEARCHED))
    )
    return tuple(at for at, words in enumerate(parts) if words and words <= terms(text))


class Rows:
    def __init__(self, ledger: Ledger) -> None:
        self._places = ledger.places
        self._indexes: dict[tuple[bytes, int], dict[str, list[Place]]] = {}
        self._found: dict[object, list[Place]] = {}

    def fitting(self, place: Place, parts: tuple[int, ...]) -> list[Place]:
        """In document order, and with the row itself."""
        values = tuple(_part(place, at) for at in parts)
        key = (place.context_hash, parts, values)
        if key not in self._found:
            candidates = (self._index(place, at)[_part(place, at)] for at in parts)
            rows = min(candidates, key=len, default=self._tables[place.context_hash])
            self._found[key] = [r for r in rows if tuple(_part(r, at) for at in parts) == values]
        return self._found[key]

    def agree(self, place: Place, parts: tuple[int, ...], other: int) -> bool:
        """Whether the rows that fit in these parts are equal in another too."""
        return len(self.fitting(place, parts)) == len(self.fitting(place, (*parts, other)))

    @cached_property
    def _tables(self) -> dict[bytes, list[Place]]:
        return grouped(self._places.values(), lambda place: place.context_hash)

    def _index(self, place: Place, at: int) -> dict[str, list[Place]]:
        key = (place.context_hash, at)
        if key not in self._indexes:
            self._indexes[key] = grouped(self._tables[key[0]], lambda row: _part(row, at))
        return self._indexes[key]


def _part(row: Place, at: int) -> str:
    if not at:
        return " ".join(row.segment.labels)
    return row.cells[at - 1] if at <= len(row.cells) else ""
