"""The source as the paper's prompts show it, and the way back from a quoted span to a segment."""

from collections.abc import Iterable, Iterator, Sequence

from rapidfuzz import fuzz

from afcs_store.document.rows import write_row
from afcs_store.synthesis.ledger import Place, grouped
from afcs_store.synthesis.terms import holds, terms

CHUNK_CHARACTERS = 600
CHUNK_VALUES = 12
"""Cells, fields or items. With the characters, this keeps a whole reply within its cap."""
LOOSE_QUOTE = 85
"""The similarity, out of 100, from which a misquoted span still points to its segment."""


def chunks(places: Iterable[Place]) -> Iterator[list[Place]]:
    """Runs of neighbouring segments within a unit, and under one header."""
    for unit in grouped(places, lambda place: place.unit.start).values():
        chunk = unit[:1]
        for place in unit[1:]:
            if not _fits(chunk, place):
                yield chunk
                chunk = []
            chunk.append(place)
        yield chunk


def _fits(chunk: list[Place], place: Place) -> bool:
    if sum(len(each.segment.text) for each in (*chunk, place)) > CHUNK_CHARACTERS:
        return False
    if place.unit.is_prose:
        return place.context.before[-1:] == (chunk[-1].segment.text,)
    return place.context == chunk[-1].context and values_in([*chunk, place]) <= CHUNK_VALUES


def values_in(places: Sequence[Place]) -> int:
    return sum(len(p.cells) if p.unit.section_type == "table" else 1 for p in places)


def shown(places: Sequence[Place], *, with_lead_in: bool = True) -> str:
    """Sentences as a paragraph; rows and items as Markdown, under what introduces them."""
    first = places[0]
    if first.unit.is_prose:
        return " ".join(place.segment.text for place in places)
    header = first.context.header
    lines = [
        first.context.lead_in if with_lead_in else "",
        write_row(header) if any(header) else "",
    ]
    bullet = "- " if first.unit.section_type == "list" else ""
    labels: tuple[str, ...] = ()
    for place in places:
        if place.segment.labels != labels:
            labels = place.segment.labels
            lines.append(f"{' > '.join(labels) or 'Other'}:")
        lines.append(bullet + place.segment.text)
    return "\n".join(filter(None, lines))


def origin(places: Sequence[Place], span: str, value: str, statement: str) -> Place | None:
    """The one segment that a record came from, or `None` where that is unknown or in doubt."""

    def fit(place: Place) -> tuple[int, ...]:
        text = place.segment.text
        has_value = holds(text, value)
        is_quoted = fuzz.partial_ratio(span, text) >= LOOSE_QUOTE
        quote = (is_quoted, is_quoted and span in text)
        named = len(terms(" ".join((*place.segment.labels, text))) & terms(statement))
        # Rows differ in a few characters, so the cells that a record names outweigh its quote.
        signs = (*quote, has_value, named) if place.unit.is_prose else (has_value, named, *quote)
        return has_value or is_quoted, *signs

    ranked = grouped(places, fit)
    best = max(ranked)
    is_clear = len({(p.segment.labels, p.segment.text) for p in ranked[best]}) == 1
    return ranked[best][0] if best[0] and is_clear else None
