"""Passages: verified statements that code joins, and the same facts in the model's own words."""

from collections.abc import Iterator, Sequence
from math import ceil
from random import Random

from msgspec.structs import replace

from afcs_store.document.sentences import sentences
from afcs_store.hashing import number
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


def join_statements(
    facts: list[Fact], style: Style, turn: int, tries: int, ledger: Ledger, format: PassageFormat
) -> Sample:
    """In the document's order at first, and then in others. No word is put between statements."""
    order = facts
    if turn or tries or style == "shuffled":
        order = Random(number(facts[0].dedup_key, style, turn, tries)).sample(facts, len(facts))
        order = order[::-1] if order == facts else order
    text = " ".join(dict.fromkeys(fact.statement for fact in order))
    return new_sample(ledger, style, turn, format, text, facts, filled=True)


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
