"""The source as a judge reads it: the parts that are drawn, and the text around them."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import chain, groupby
from typing import TypeVar

from afcs_store.db.read.comparison import FinishedDocument
from afcs_store.document.rows import write_row
from afcs_store.hashing import number
from afcs_store.synthesis.ledger import Place, grouped

PART_BYTES = 1200
PART_CELLS = 48
"""With `PART_BYTES`, this keeps the facts of a part within one reply."""
CONTEXT_BYTES = 2500
"""Of the segments that are shown only to explain the others."""
OPENING_SENTENCES = 2
MARK = "* "

Item = TypeVar("Item")
Part = list[Place]
"""A unit, or a run of a long unit's segments."""


def size(texts: Iterable[str]) -> int:
    """The length in UTF-8, which follows tokens more closely than characters do."""
    return sum(len(text.encode()) for text in texts)


def packed(items: Iterable[Item], fits: Callable[[list[Item]], bool]) -> Iterator[list[Item]]:
    """Cut items into runs that fit. An item that does not fit alone is a run of its own."""
    batch: list[Item] = []
    for item in items:
        if batch and not fits([*batch, item]):
            yield batch
            batch = []
        batch.append(item)
    if batch:
        yield batch


def draw(documents: Sequence[FinishedDocument], count: int, seed: int) -> dict[int, list[Part]]:
    """Draw parts, by document id. They are drawn by content, so any store gives the same."""
    keyed = [
        (number(seed, document.title, [place.segment.text for place in part]), document.id, part)
        for document in documents
        for unit in grouped(document.places, lambda place: place.unit.start).values()
        for part in packed(unit, _is_small)
    ]
    drawn = sorted(keyed, key=lambda each: each[0])[:count]
    by_document = grouped(sorted(drawn, key=lambda each: each[2][0].position), lambda each: each[1])
    return {each.id: [part for *_, part in by_document[each.id]] for each in documents}


def _is_small(part: Part) -> bool:
    cells = sum(len(place.cells) for place in part)
    return cells <= PART_CELLS and size(place.segment.text for place in part) <= PART_BYTES


def shown(document: FinishedDocument, segment_ids: Collection[int], *, marked: bool = False) -> str:
    """These segments under their headings and headers, with the opening and their neighbours."""
    lines = [f"# {document.title}"]
    chosen = _with_neighbours(document.places, segment_ids)
    for _, run in groupby(chosen, lambda place: (place.unit.start, place.context.header)):
        places = list(run)
        lines += ["", *_above(places[0])]
        for place in places:
            mark = MARK if marked and place.id in segment_ids else ""
            labels = "".join(f"{label} > " for label in place.segment.labels)
            lines.append(mark + labels + place.segment.text)
    return "\n".join(lines)


def _above(place: Place) -> list[str]:
    context = place.context
    heading = f"## {' > '.join(context.section_path)}" if context.section_path else ""
    header = write_row(context.header) if any(context.header) else ""
    return list(filter(None, (heading, context.lead_in, context.caption, *context.legend, header)))


def _with_neighbours(places: Sequence[Place], segment_ids: Collection[int]) -> list[Place]:
    """Add the opening, and then the nearest segments, as far as they fit."""
    own = [at for at, place in enumerate(places) if place.id in segment_ids]
    opening = [at for at, place in enumerate(places) if place.unit.is_prose][:OPENING_SENTENCES]
    near = (at + side * away for away in range(1, len(places)) for at in own for side in (-1, 1))
    chosen, room = set(own), CONTEXT_BYTES
    for at in chain(opening, near):
        if at in chosen or not 0 <= at < len(places):
            continue
        room -= size([places[at].segment.text])
        if room < 0:
            break
        chosen.add(at)
    return [places[at] for at in sorted(chosen)]
