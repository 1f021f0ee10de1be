"""The source text itself, a sample a document, with no model call."""

from collections.abc import Iterator

from msgspec.structs import replace

from afcs_store.document.holes import without_holes
from afcs_store.hashing import number
from afcs_store.synthesis.baselines.excerpts import Excerpt
from afcs_store.synthesis.baselines.orders import Attempt, Draft, Order, recipe
from afcs_store.synthesis.currency import InputHashes
from afcs_store.synthesis.ledger import Ledger
from afcs_store.synthesis.options import Options


def orders(ledger: Ledger, options: Options) -> Iterator[Order]:
    text = _without_holes(ledger)

    async def copy(attempt: Attempt) -> list[Draft]:
        return [Draft("source", text)]

    if places := list(ledger.places.values()):
        # The text can change outside every segment, as in a block of code.
        part = tuple(number(text).to_bytes(8))
        yield Order("raw", Excerpt(places, InputHashes(ledger).of_text(places)), part, copy)


def _without_holes(ledger: Ledger) -> str:
    """A segment with a hole goes whole, since what is left of it can be false."""
    text, parts, at = ledger.inputs["text"], [], 0
    for place in ledger.places.values():
        if place.segment.hole:
            parts.append(text[at : place.position])
            at = place.segment.end
    return "\n".join(map(without_holes, "".join([*parts, text[at:]]).split("\n")))


RECIPE = replace(recipe(orders, (), Options()), extensions=("text",))
