"""Looks for facts in a document's samples, showing the judge those most likely to state them."""

import asyncio
from collections import defaultdict
from collections.abc import Iterator, Sequence
from heapq import nlargest
from math import log

from afcs_store.evaluation.audit.judge import NO_SAMPLE, Judge
from afcs_store.evaluation.audit.source import packed, size
from afcs_store.synthesis.terms import terms

LOOKS = (3, 24)
"""The samples shown for a fact: a few at first, and many more if it was not in those."""
FACTS_PER_CALL = 30
CALL_BYTES = 10_000
PIECE_BYTES = 3000
HEADING_CHARACTERS = 200


async def search(judge: Judge, facts: Sequence[str], samples: Sequence[str]) -> list[int | None]:
    """For each fact, the index of a sample that states it, `NO_SAMPLE`, or `None` if unjudged."""
    owners = {piece: at for at, sample in enumerate(samples) for piece in _pieces(sample)}
    unread = dict(enumerate(_likeliest(facts, sorted(owners))))
    found: list[int | None] = [NO_SAMPLE] * len(facts)

    async def look(batch: list[int], shown: dict[int, list[str]]) -> None:
        pieces = sorted({piece for at in batch for piece in shown[at]})
        replies = await judge.find([facts[at] for at in batch], pieces)
        for at, reply in zip(batch, replies, strict=True):
            found[at] = reply if reply is None or reply == NO_SAMPLE else owners[pieces[reply]]
            unread[at] = [piece for piece in unread[at] if piece not in pieces]

    for most in LOOKS:
        missed = (at for at, pieces in unread.items() if pieces and found[at] == NO_SAMPLE)
        shown = {at: next(packed(unread[at][:most], _fits)) for at in missed}
        await asyncio.gather(*(look(batch, shown) for batch in _calls(shown)))
    return found


def _fits(texts: Sequence[str]) -> bool:
    return size(set(texts)) <= CALL_BYTES


def _calls(shown: dict[int, list[str]]) -> Iterator[list[int]]:
    def fits(batch: list[int]) -> bool:
        return len(batch) <= FACTS_PER_CALL and _fits([text for at in batch for text in shown[at]])

    return packed(shown, fits)


def _pieces(sample: str) -> Iterator[str]:
    """Cut a long sample, such as a whole article, between lines. Each piece keeps its heading."""
    lines = sample.split("\n")
    heading = lines[0][:HEADING_CHARACTERS]
    for at, run in enumerate(packed(lines, lambda run: size(run) + len(run) <= PIECE_BYTES)):
        yield "\n".join([heading, *run] if at else run)


def _likeliest(facts: Sequence[str], pieces: Sequence[str]) -> Iterator[list[str]]:
    """For each fact, the pieces that share most of its rare words, best first."""
    having = defaultdict(list)
    for at, piece in enumerate(pieces):
        for term in terms(piece):
            having[term].append(at)
    # A long piece shares words with anything, so length counts a little against it.
    weights = [(len(terms(piece)) + 1) ** -0.25 for piece in pieces]
    for fact in facts:
        scores = [0.0] * len(pieces)
        for term in sorted(terms(fact).intersection(having)):
            rarity = log(1 + len(pieces) / len(having[term]))
            for at in having[term]:
                scores[at] += rarity * weights[at]
        yield [pieces[at] for at in nlargest(LOOKS[-1], range(len(pieces)), scores.__getitem__)]
