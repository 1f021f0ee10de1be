"""Finds the subject, predicate and value in a one-sentence fact.

Models write better sentences than records, and in fewer tokens. So the prompt asks for a sentence
that opens with its subject and ends with its value, and code makes the cuts.
"""

from collections.abc import Iterator
from typing import NamedTuple

from afcs_store.synthesis.afcs import grammar
from afcs_store.synthesis.terms import holds, mentions, numbers, spans, specifics, terms, value_type

SHORT_VALUE = 8
"""In words. A longer ending gives way to a date, name or number within it."""


class Triple(NamedTuple):
    subject: str
    predicate: str
    value: str


def triple_of(statement: str, evidence: str) -> Triple | None:
    """`None` if no part of the statement that could be its value is in the evidence."""
    opening, clause = grammar.split_opening(statement.rstrip(".。"))
    subject = grammar.before_verb(clause) or _first_name_or_word(clause)
    said = clause.removeprefix(subject).strip(" ,")
    for value in _values(said, opening):
        before, _, after = f"{said} {opening}".rpartition(value)
        predicate = " ".join(f"{before} {after}".split()).strip(" ,")
        if predicate and terms(value) - terms(subject) and holds(evidence, value):
            has_lone_quote = value.count('"') % 2
            return Triple(subject, predicate, value.strip('"') if has_lone_quote else value)
    return None


def _first_name_or_word(clause: str) -> str:
    for name in mentions(clause)[:1]:
        if (start := clause.index(name)) < 5 and f"{name}-" not in clause:
            return clause[: start + len(name)]
    return " ".join(clause.split()[:2][: clause.count(" ") // 2]) or clause[: len(clause) // 4]


def _values(said: str, opening: str) -> Iterator[str]:
    """The candidates, best first."""
    endings = _endings(said)
    short = [ending for ending in endings[:1] if len(ending.split()) <= SHORT_VALUE]
    named = [_with_unit(mention, said) for mention in reversed(mentions(said))]
    yield from (mention for mention in mentions(opening) if value_type(mention) == "date")
    yield from filter(specifics, short)
    yield from filter(numbers, named)
    yield from (*short, *named, *endings)


def _endings(said: str) -> list[str]:
    """Ever longer ends: after each preposition that is no part of a name, then after the verb."""
    names = [span for name in mentions(said) for span in spans(said, name)]
    cuts = [cut for cut in grammar.phrase_starts(said) if not any(a < cut < b for a, b in names)]
    return [said[cut:] for cut in cuts or [len(said) // 2] if said[cut:]]


def _with_unit(mention: str, said: str) -> str:
    """A number with its currency and unit."""
    if value_type(mention) != "number":
        return mention
    before, _, after = said.rpartition(mention)
    currency = before[-1:] if before.endswith(tuple("$€£¥")) else ""
    return currency + mention + grammar.unit_opening(after)
