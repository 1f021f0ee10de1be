"""Cuts a document into excerpts for a model to read, and keeps the cuts steady under edits."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

from afcs_store.synthesis.currency import InputHashes
from afcs_store.synthesis.ledger import Ledger, Place
from afcs_store.synthesis.model import tokens_in
from afcs_store.synthesis.paper.chunks import shown
from afcs_store.synthesis.records import Listing, Sample

SCRAP = 0.25
"""New text under this share of an excerpt is too little to be read alone."""

Run = list[Place]


@dataclass(frozen=True)
class Excerpt:
    """A run of neighbouring segments."""

    places: Run
    input_hash: bytes

    @property
    def title(self) -> str:
        return self.places[0].context.title

    @property
    def segment_ids(self) -> tuple[int, ...]:
        return _ids(self.places)

    @property
    def tokens(self) -> int:
        return _size(self.places)

    @cached_property
    def text(self) -> str:
        """With its headings, and each part of a table under its caption and header."""
        blocks, section, last = [], [""], ""
        for _, group in groupby(
            self.places, lambda place: (place.unit.start, place.context.header)
        ):
            places = list(group)
            context = places[0].context
            if context.section_path and (path := list(context.section_path)) != section:
                blocks.append(f"## {', '.join(section := path)}")
            body = shown(places, with_lead_in=context.lead_in != last)
            blocks.append(f"{context.caption}\n{body}".lstrip())
            last = places[-1].segment.text
        return "\n\n".join(blocks)


def cut(
    ledger: Ledger, most: int, earlier: Iterable[Sample | Listing], *, by_unit: bool = False
) -> list[Excerpt]:
    """Excerpts of at most `most` tokens, unless one segment is longer.

    What `earlier` results were written from is kept wherever it is still whole, the oldest first.
    So an edit moves no cut elsewhere, and a revert finds the cuts that it had.
    """
    input_hashes = InputHashes(ledger)
    places = [place for place in ledger.places.values() if not place.segment.hole]
    kept = _still_whole(places, earlier, input_hashes)
    runs: list[Run] = []
    gap: Run = []
    index = 0
    while index < len(places):
        if run := kept.get(places[index].id):
            runs += [*_packed(gap, most, by_unit), run]
            gap = []
        else:
            gap.append(places[index])
        index += len(run) if run else 1
    runs += _packed(gap, most, by_unit)

    def is_scrap(run: Run) -> bool:
        return run is not kept.get(run[0].id) and _size(run) < SCRAP * most

    joined: list[Run] = []
    for before, run in zip([[], *runs], runs, strict=False):
        is_wanted = joined and (is_scrap(run) or (joined[-1] is before and is_scrap(before)))
        if is_wanted and _fits(joined[-1], run, most, by_unit):
            run = joined.pop() + run
        joined.append(run)
    return [Excerpt(run, input_hashes.of_text(run)) for run in joined]


def _still_whole(
    places: Run, earlier: Iterable[Sample | Listing], input_hashes: InputHashes
) -> dict[int, Run]:
    """By the id of the first segment."""
    indexes = {place.id: index for index, place in enumerate(places)}
    read = {each.input_hash: each.segment_ids for each in sorted(earlier, key=lambda each: each.id)}
    whole: dict[int, Run] = {}
    for input_hash, ids in read.items():
        start = indexes.get(ids[0], len(places))
        run = places[start : start + len(ids)]
        if _ids(run) == ids and input_hashes.of_text(run) == input_hash:
            whole.setdefault(ids[0], run)
    return whole


def _packed(places: Run, most: int, by_unit: bool) -> Iterator[Run]:
    """Whole units where they fit, and otherwise whole segments."""
    units = (group for _, group in groupby(places, lambda place: place.unit.start))
    parts = (part for unit in units for part in _filled(([place] for place in unit), most))
    return parts if by_unit else _filled(parts, most)


def _filled(parts: Iterable[Run], most: int) -> Iterator[Run]:
    run: Run = []
    size = 0
    for part in parts:
        if run and size + _size(part) > most:
            yield run
            run, size = [], 0
        run += part
        size += _size(part)
    if run:
        yield run


def _fits(run: Run, following: Run, most: int, by_unit: bool) -> bool:
    is_apart = by_unit and run[-1].unit.start != following[0].unit.start
    return not is_apart and _size(run) + _size(following) <= most


def _size(run: Run) -> int:
    return sum(tokens_in(place.segment.text) for place in run)


def _ids(run: Run) -> tuple[int, ...]:
    return tuple(place.id for place in run)
