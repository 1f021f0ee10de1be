"""EntiGraph (Yang et al. 2024): a summary, and a document retold around its entities in groups."""

from collections.abc import Iterator
from functools import partial
from heapq import nsmallest
from itertools import combinations
from random import Random
from typing import Annotated

from msgspec import Meta
from msgspec.structs import replace

from afcs_store.synthesis.baselines.entities import Lister
from afcs_store.synthesis.baselines.orders import Attempt, Draft, Order, recipe
from afcs_store.synthesis.baselines.styles import as_prose
from afcs_store.synthesis.ledger import Ledger
from afcs_store.synthesis.options import ExcerptOptions
from afcs_store.synthesis.records import Format, Listing

LISTER = Lister("entigraph_entities", excerpt_tokens=3000, most=40)
SUMMARY, RELATIONS = "entigraph_summary", "entigraph_relations"
PROMPTS = (LISTER.prompt, SUMMARY, RELATIONS)
TOKENS_PER_SECTION = 300

_DECODING = {"temperature": 0.7, "top_p": 0.9}


class EntigraphOptions(ExcerptOptions, frozen=True, kw_only=True):
    pairs: Annotated[int, Meta(ge=0, le=10_000)] = 30
    """The most pairs of entities that are written about in one excerpt."""
    triples: Annotated[int, Meta(ge=0, le=10_000)] = 10
    """The same for triples of entities."""


def orders(ledger: Ledger, options: EntigraphOptions) -> Iterator[Order]:
    for excerpt, listing in LISTER.listed(ledger, options):
        if listing:
            yield Order(SUMMARY, excerpt, (), partial(_write, "summary", []))
            for group in (
                *_groups(listing, 2, options.pairs),
                *_groups(listing, 3, options.triples),
            ):
                names = [listing.entities[index] for index in group]
                yield Order(RELATIONS, excerpt, group, partial(_write, "rewrite", names))


def _groups(listing: Listing, size: int, most: int) -> list[tuple[int, ...]]:
    """Groups that give every entity a turn come first. A higher cap only adds to a lower one's."""
    lots = Random(listing.input_hash)
    order = lots.sample(range(len(listing.entities)), len(listing.entities))
    turns = {tuple(sorted((order * 2)[at : at + size])) for at in range(0, len(order), size)}
    groups = combinations(range(len(order)), size)
    return nsmallest(most, groups, key=lambda group: (group not in turns, lots.random()))


async def _write(format: Format, entities: list[str], attempt: Attempt) -> list[Draft]:
    section = min(TOKENS_PER_SECTION, 80 + attempt.order.excerpt.tokens // 2)
    most = section * (len(entities) + 1)
    answer = await attempt.ask(attempt.order.style, most, _DECODING, entities=entities)
    return await as_prose(format, answer, attempt)


RECIPE = replace(
    recipe(orders, PROMPTS, EntigraphOptions(), LISTER.extract), extensions=("listings",)
)
