"""The source text itself, a sample a document, with no model call."""

from collections.abc import Iterator

from msgspec.structs import replace

from afcs_store.hashing import number
from afcs_store.synthesis.baselines.excerpts import Excerpt
from afcs_store.synthesis.baselines.orders import Attempt, Draft, Order, recipe
from afcs_store.synthesis.currency import InputHashes
from afcs_store.synthesis.ledger import Ledger
from afcs_store.synthesis.options import Options


def orders(ledger: Ledger, options: Options) -> Iterator[Order]:
    async def copy(attempt: Attempt) -> list[Draft]:
        return [Draft("source", ledger.inputs["text"])]

    if places := list(ledger.places.values()):
        # The text can change outside every segment, as in a block of code.
        part = tuple(number(ledger.inputs["text"]).to_bytes(8))
        yield Order("raw", Excerpt(places, InputHashes(ledger).of_text(places)), part, copy)


RECIPE = replace(recipe(orders, (), Options()), extensions=("text",))
