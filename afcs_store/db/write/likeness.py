"""Tells which fact of a new reading makes the same claim as a rejected one.

A model words a fact anew at each reading, so this goes by the document: the fact must come from the
same segment or from what an edit made of it, and give the same value. It knows no language. In
doubt it finds a match, since a user sees a rejected fact and can restore it.
"""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from rapidfuzz import fuzz
from rapidfuzz.utils import default_process

SAME_SEGMENT = 60
"""The similarity, out of 100, from which a segment counts as an edited form of another."""
SAME_STATEMENT = 85
"""From here on two statements make one claim, however much their segment has changed."""

_WORD = re.compile(r"\d+(?:[.,]\d+)*|[^\W\d]+")


class Claim(NamedTuple):
    """A fact, with the text that it was read from."""

    id: int
    segment_id: int
    source: str
    subject: str
    value: str
    statement: str


def repeats(
    rejected: Claim, siblings: Sequence[Claim], new: Sequence[Claim], segments: Mapping[int, str]
) -> list[Claim]:
    """Those of the `new` facts that repeat a rejected one.

    `siblings` are the other facts of its segment, which may have the same value and must not be
    taken for it. `segments` holds the text of the document's current segments.
    """
    heir = _heir(rejected, segments)
    rivals = [each for each in siblings if _has_same_value(each, rejected)]
    scores = {
        each: _similarity(each.statement, rejected.statement)
        for each in new
        if each.segment_id == heir and each not in rivals and _has_same_value(each, rejected)
    }
    found = [
        each
        for each, score in scores.items()
        if all(score >= _similarity(each.statement, rival.statement) for rival in rivals)
        and (score >= SAME_STATEMENT or _similarity(each.source, rejected.source) >= SAME_SEGMENT)
    ]
    best = max(map(scores.__getitem__, found), default=0)
    return [each for each in found if scores[each] == best]


def _heir(claim: Claim, segments: Mapping[int, str]) -> int | None:
    """The claim's own segment, or else the most similar one among those that give its value."""
    if claim.segment_id in segments:
        return claim.segment_id
    value = _words(claim.value)

    def rank(id: int) -> tuple[bool, float]:
        return value <= _words(segments[id]), _similarity(segments[id], claim.source)

    return max(segments, key=rank, default=None)


def _has_same_value(one: Claim, other: Claim) -> bool:
    """Whether two readings differ only in where they cut the value, or in which part leads."""
    first, second = _words(one.value), _words(other.value)
    if (first, _words(one.subject)) == (_words(other.subject), second):
        return True
    is_nested = first <= second or second <= first
    # "3" and "3 million" are one value only if both texts say "million".
    return is_nested and first ^ second <= _words(one.source) & _words(other.source)


def _words(text: str) -> set[str]:
    return set(_WORD.findall(text.casefold())) or {text}


def _similarity(one: str, other: str) -> float:
    """Mostly by shared words, so that a sentence that grew or was split is still recognised."""
    shared = fuzz.token_set_ratio(one, other, processor=default_process)
    return 0.9 * shared + 0.1 * fuzz.ratio(one, other, processor=default_process)
