"""The source as the model sees it: a stretch of a unit, under all that explains it."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import groupby
from typing import Literal

from afcs_store.document.context import SENTENCES_BEFORE
from afcs_store.document.rows import write_row
from afcs_store.synthesis.ledger import Ledger, Place, grouped
from afcs_store.synthesis.terms import terms

BEFORE, AFTER = 1000, 400
"""How many characters are shown around the segments that a call is about."""
AFTER_A_FIELD = 2000
"""A note at the end of an infobox can qualify any field."""
LONGEST_ABOUT = 500

View = Literal["alone", "close", "wide"]
"""Segments with only their context; with what lies between them; or among their neighbours."""


class Run:
    """Segments that are read together: a section's prose, or one table, list or infobox."""

    def __init__(self, places: list[Place]) -> None:
        self.places = places
        self.indexes = {place.id: index for index, place in enumerate(places)}

    def around(self, places: Sequence[Place], margins: bool) -> set[int]:
        """The indexes of these segments and of what explains them. `margins` adds neighbours."""
        own = [self.indexes[place.id] for place in places if place.id in self.indexes]
        first, last, found = min(own), max(own), set(own)
        kind = self.places[0].unit
        if kind.is_prose:
            found.update(at for end in own for at in range(max(end - SENTENCES_BEFORE, 0), end))
        if self.places[last].position - self.places[first].position < 2 * BEFORE:
            found.update(range(first, last))
        before, after = (BEFORE, AFTER) if margins else (0, 0)
        if kind.section_type == "infobox":
            after = AFTER_A_FIELD
        found.update(self._within(range(first - 1, -1, -1), before))
        return found.union(self._within(range(last + 1, len(self.places)), after))

    def nearest_with(self, term: str, place: Place) -> Place | None:
        """The last segment before this one that has a term, or else the first after it."""
        indexes = self._indexes_by_term.get(term)
        if not indexes:
            return None
        return self.places[indexes[max(bisect(indexes, self.indexes[place.id]) - 1, 0)]]

    def _within(self, indexes: range, room: int) -> Iterator[int]:
        for index in indexes:
            room -= len(self.places[index].segment.text)
            if room < 0:
                return
            yield index

    @cached_property
    def _indexes_by_term(self) -> dict[str, list[int]]:
        found = defaultdict(list)
        for index, place in enumerate(self.places):
            for term in terms(place.segment.text):
                found[term].append(index)
        return found


class Source:
    """A document's segments in their runs."""

    def __init__(self, ledger: Ledger) -> None:
        runs: list[list[Place]] = []
        for _, section in groupby(ledger.places.values(), lambda place: place.context.section_path):
            runs += grouped(section, lambda p: None if p.unit.is_prose else p.unit.start).values()
        self._run_of = {id: run for run in map(Run, runs) for id in run.indexes}
        self.about = next((run[0] for run in runs if run[0].unit.is_prose), None)
        """The first sentence, which says what the document is about."""

    def run(self, place: Place) -> Run:
        return self._run_of[place.id]

    def around(self, places: Sequence[Place]) -> list[Place]:
        """These segments of one run among their neighbours, as the wide view has them."""
        run = self.run(places[0])
        return [run.places[index] for index in sorted(run.around(places, margins=True))]

    def suppliers(self, text: str, place: Place) -> list[Place]:
        """The segments outside a place's context that a text takes words from."""
        run, found = self.run(place), {}
        for term in terms(text) - terms(place.source):
            supplier = run.nearest_with(term, place)
            if supplier is None and self.about and term in terms(self.about.segment.text):
                supplier = self.about
            if supplier:
                found[supplier.position] = supplier
        return [found[position] for position in sorted(found)]

    def show(self, places: Sequence[Place], view: View = "wide", *, numbered: bool = False) -> str:
        """These segments of one run, under their heading."""
        first, run = places[0], self.run(places[0])
        numbers = {place.id: number for number, place in enumerate(places, 1) if numbered}
        if view == "alone":
            shown = sorted({run.indexes[place.id] for place in places if place.id in run.indexes})
        else:
            shown = sorted(run.around(places, margins=view == "wide"))
        has_about = view == "alone" or run.places[shown[0]] is self.about
        lines = self.heading(first, with_about=not has_about)
        if view == "alone" and first.context.before:
            lines.append(f"Before: {' '.join(first.context.before)}")
        for previous, index in zip([shown[0], *shown], shown, strict=False):
            if index > previous + 1:
                lines.append("> …")
            place = run.places[index]
            lines.append(f"{numbers.get(place.id, '>')} {spelled_out(place)}")
        return "\n".join(lines)

    def heading(self, place: Place, *, with_about: bool = True) -> list[str]:
        context = place.context
        about = self.about.segment.text if self.about and with_about else ""
        kind = place.unit.section_type.capitalize()
        parts = {
            "Article": context.title,
            "About": about[:LONGEST_ABOUT],
            "Section": " > ".join(context.section_path),
            "Introduced by": context.lead_in,
            "Key": "; ".join(context.legend),
        }
        lines = [f"{name}: {text}" for name, text in parts.items() if text]
        return lines if place.unit.is_prose else [*lines, f"{kind}: {context.caption}".strip()]


def spelled_out(place: Place) -> str:
    """A segment under its labels, with each cell after its header, so that none need be counted."""
    text, cells, header = place.segment.text, place.cells, place.context.header
    if place.unit.section_type == "infobox":
        text = ": ".join(filter(None, cells))
    elif any(header):
        named = zip(header, cells, strict=False)
        text = " | ".join(f"{name}: {cell}" if name else cell for name, cell in named if cell)
    elif place.unit.section_type == "table":
        text = write_row(cells)
    labels = " > ".join(place.segment.labels)
    return f"({labels}) {text}" if labels else text
