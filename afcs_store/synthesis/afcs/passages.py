"""Passages: verified statements that code joins, and the same facts in the model's own words."""

from collections.abc import Iterator, Sequence
from math import ceil, factorial
from random import Random

from msgspec.structs import replace

from afcs_store.document.sentences import sentences
from afcs_store.synthesis.afcs import alignment
from afcs_store.synthesis.afcs.options import AfcsOptions
from afcs_store.synthesis.afcs.verifier import Claim, judge_all
from afcs_store.synthesis.afcs.writing import Style, new_sample
from afcs_store.synthesis.ledger import Ledger, grouped
from afcs_store.synthesis.model import tokens_in
from afcs_store.synthesis.options import PassageFormat
from afcs_store.synthesis.records import Fact, Result, Sample
from afcs_store.synthesis.session import ModelSession
from afcs_store.synthesis.terms import holds

FACTS_PER_PASSAGE = 6
ORDERS = 3
"""In each realization. They cost no call, and keep questions under half of the tokens."""


def in_passages(facts: Sequence[Fact]) -> Iterator[list[Fact]]:
    """Neighbours, splitting a segment's facts only where they are too many for one passage."""
    passage: list[Fact] = []
    for own in grouped(facts, lambda fact: fact.segment_id).values():
        if passage and len(passage) + len(own) > FACTS_PER_PASSAGE:
            yield passage
            passage = []
        if len(own) <= FACTS_PER_PASSAGE:
            passage += own
            continue
        size = ceil(len(own) / ceil(len(own) / FACTS_PER_PASSAGE))
        yield from (own[at : at + size] for at in range(0, len(own), size))
    if passage:
        yield passage


def style_of(order: int) -> Style:
    return "shuffled" if order else "statements"


def join_statements(
    facts: list[Fact], order: int, tries: int, ledger: Ledger, format: PassageFormat
) -> Sample:
    """Order 0 is the document's, and each other differs. No word is put between statements."""
    lots, orders = Random(facts[0].dedup_key), {tuple(range(len(facts))): None}
    wanted = (order + ORDERS * tries) % factorial(len(facts))
    while len(orders) <= wanted:
        orders[tuple(lots.sample(range(len(facts)), len(facts)))] = None
    text = " ".join(dict.fromkeys(facts[at].statement for at in list(orders)[wanted]))
    return new_sample(ledger, style_of(order), order, format, text, facts, filled=True)


async def write_fluently(
    facts: list[Fact],
    turn: int,
    format: PassageFormat,
    ledger: Ledger,
    options: AfcsOptions,
    session: ModelSession,
) -> list[Result]:
    """The writer and the verifier see only the statements, so the passage rests on nothing else."""
    statements = [fact.statement for fact in facts]
    said = " ".join(statements)
    values: dict[str, object] = {"title": ledger.title, "format": format, "facts": statements}
    budget = 60 + 2 * tokens_in(said)
    answer = (await session.ask("passage", values, max_tokens=budget, variant=turn)).or_fail()
    text = " ".join(answer.text.split())
    if format == "continuation" and not text.startswith(statements[0]):
        text = f"{statements[0]} {text}"
    parts = [sentence for _, sentence in sentences(text, ledger.language)]
    stated = tuple(fact.id for fact in facts if holds(text, fact.value))
    fault = answer.fault or _fault(text, parts, facts, ledger.title)
    if not fault:
        source, claims = f"Article: {ledger.title}\n> {said}", [Claim(text, said, parts)]
        [verdict] = await judge_all(session, source, claims, options.passage_threshold)
        fault = None if verdict.status == "supported" else verdict.reason or "not supported"
    sample = new_sample(ledger, "passage", turn, format, text, facts, dropped=fault)
    return [sample if fault else replace(sample, states=stated)]


def _fault(text: str, parts: list[str], facts: list[Fact], title: str) -> str | None:
    said = " ".join(fact.statement for fact in facts)
    if len(set(parts)) < len(parts) or any(alignment.is_looping(part, said) for part in parts):
        return "loops"
    if alignment.adds_number(text, (said, title)):
        return "number not in source"
    if not any(holds(text, fact.value) for fact in facts):
        return "states none of its facts"
    is_named = any(alignment.is_in(fact.subject, parts[0]) for fact in facts)
    return None if is_named else "does not name its subject"
