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
from afcs_store.values.agreement import Extent

Pair = tuple[TypedFact, TypedFact]
Embed = Callable[[Sequence[str]], NDArray[np.float32]]

LEAST_LIKENESS = 0.2
MARGIN = 0.05
"""A fact's partners are those within this of the one that is most like it."""
MOST_VALUES = 2
"""A fact whose partners have more other values is one of a series, such as a list of wins."""


def candidates(facts: Sequence[TypedFact], documents: set[int], embed: Embed | None) -> list[Pair]:
    """The pairs that have a fact of these documents. With no `embed`, words alone tell likeness."""
    near = (pair for group in _groups(facts) for pair in _pairs(group, documents))
    pairs = list({(a.id, b.id): (a, b) for a, b in near if _are_comparable(a, b)}.values())
    scored = defaultdict(list)
    for (one, other), likeness in zip(pairs, _likenesses(pairs, embed), strict=True):
        if likeness >= LEAST_LIKENESS:
            scored[one.id].append((likeness, other))
            scored[other.id].append((likeness, one))
    partners = {id: _closest(own) for id, own in scored.items()}
    return [pair for pair in pairs if _is_candidate(*pair, partners)]


def _closest(scored: list[tuple[float, TypedFact]]) -> dict[int, Extent]:
    best = max(likeness for likeness, _ in scored)
    return {fact.id: fact.extent for likeness, fact in scored if likeness >= best - MARGIN}


def _is_candidate(one: TypedFact, other: TypedFact, partners: dict[int, dict[int, Extent]]) -> bool:
    """Whether one is among the other's partners, with a value that disagrees."""
    own, others = partners.get(one.id, {}), partners.get(other.id, {})
    is_series = any(
        len(set(filter(fact.extent.disagrees, closest.values()))) > MOST_VALUES
        for fact, closest in ((one, own), (other, others))
    )
    are_partners = other.id in own or one.id in others
    return are_partners and not is_series and one.extent.disagrees(other.extent)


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


def _are_comparable(one: TypedFact, other: TypedFact) -> bool:
    """Whether two facts are about one thing at one time, whatever they say of it."""
    if one.place == other.place:
        return False
    if one.entity and other.entity:
        is_one_thing = one.entity == other.entity
    else:  # "[the population of Ormby] is" and "[Ormby] has a population of"
        is_one_thing = one.subject <= other.words or other.subject <= one.words
    return is_one_thing and (_is_as_wide(one, other) or _is_as_wide(other, one))


def _is_as_wide(one: TypedFact, other: TypedFact) -> bool:
    """Whether `one` names no year or number that `other` lacks. A row is only about its own."""
    return one.numbers == other.numbers or (one.numbers < other.numbers and not other.is_row)


def _likenesses(pairs: list[Pair], embed: Embed | None) -> Iterator[float]:
    """The share of words that two facts have in common, averaged with their predicates' cosine."""
    texts = list({fact.predicate for pair in pairs for fact in pair})
    vectors = dict(zip(texts, embed(texts), strict=True)) if embed and texts else {}
    for one, other in pairs:
        shared = 2 * len(one.said & other.said) / (len(one.said) + len(other.said) or 1)
        cosine = float(vectors[one.predicate] @ vectors[other.predicate]) if vectors else shared
        yield (shared + cosine) / 2
