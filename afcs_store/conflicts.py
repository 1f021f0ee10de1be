"""Picks the pairs of facts that may conflict, for a verifier to read.

Such a pair is about one thing, says something alike of it for the same time, and has typed values
that cannot both hold.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from afcs_store.db.conflicts import TypedFact
from afcs_store.synthesis.ledger import grouped

Pair = tuple[TypedFact, TypedFact]
Embed = Callable[[Sequence[str]], NDArray[np.float32]]

LEAST_SHARED_WORDS = 0.6
LEAST_COSINE = 0.6
MOST_VALUES = 2
"""A fact that is like more other values than this is one of a series, such as a list of wins."""


def candidates(facts: Sequence[TypedFact], documents: set[int], embed: Embed | None) -> list[Pair]:
    """The pairs that have a fact of these documents. With no `embed`, words alone tell likeness."""
    near = (pair for group in _groups(facts) for pair in _pairs(group, documents))
    pairs = {(one.id, other.id): (one, other) for one, other in near if _clash(one, other)}
    alike = list(_alike(list(pairs.values()), embed))
    rivals = defaultdict(set)
    for one, other in alike:
        rivals[one.id].add(other.extent)
        rivals[other.id].add(one.extent)
    return [pair for pair in alike if all(len(rivals[fact.id]) <= MOST_VALUES for fact in pair)]


def _groups(facts: Sequence[TypedFact]) -> Iterator[list[TypedFact]]:
    """Facts with values of one kind: about one entity, or in one document."""
    named = (fact for fact in facts if fact.entity)
    yield from grouped(named, lambda f: (f.recipe, f.extent.dimension, f.source, f.entity)).values()
    yield from grouped(facts, lambda f: (f.recipe, f.extent.dimension, f.document_id)).values()


def _pairs(group: list[TypedFact], documents: set[int]) -> Iterator[Pair]:
    """Pair a row only with the rows that have its subject and numbers, since tables are long."""
    others = [fact for fact in group if not fact.is_row]
    rows = grouped((fact for fact in group if fact.is_row), _row_key)
    tables = {key: grouped(own, lambda fact: fact.place) for key, own in rows.items()}
    for one in (fact for fact in group if fact.document_id in documents):
        like = tables[_row_key(one)].items() if one.is_row else ()
        elsewhere = (own for place, own in like if place != one.place)
        for other in chain(others, *elsewhere) if one.is_row else group:
            yield (one, other) if one.id < other.id else (other, one)


def _row_key(fact: TypedFact) -> object:
    return fact.entity or fact.subject, fact.numbers


def _clash(one: TypedFact, other: TypedFact) -> bool:
    """Whether two facts give one thing different values at one time, whatever they say of it."""
    if one.place == other.place or not one.extent.disagrees(other.extent):
        return False
    if one.entity and other.entity:
        is_one_thing = one.entity == other.entity
    else:  # "[the population of Ormby] is" and "[Ormby] has a population of"
        is_one_thing = one.subject <= other.words and other.subject <= one.words
    return is_one_thing and (_is_as_wide(one, other) or _is_as_wide(other, one))


def _is_as_wide(one: TypedFact, other: TypedFact) -> bool:
    """Whether `one` names no year or number that `other` lacks. A row is only about its own."""
    return one.numbers == other.numbers or (one.numbers < other.numbers and not other.is_row)


def _alike(pairs: list[Pair], embed: Embed | None) -> Iterator[Pair]:
    unlike = []
    for one, other in pairs:
        shared = len(one.said & other.said)
        if shared and 2 * shared / (len(one.said) + len(other.said)) >= LEAST_SHARED_WORDS:
            yield one, other
        else:
            unlike.append((one, other))
    if embed and unlike:
        texts = list({fact.predicate for pair in unlike for fact in pair})
        vectors = dict(zip(texts, embed(texts), strict=True))
        for one, other in unlike:
            if vectors[one.predicate] @ vectors[other.predicate] >= LEAST_COSINE:
                yield one, other
