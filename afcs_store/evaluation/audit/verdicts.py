"""Audits a recipe's work on the drawn parts: one verdict for each source fact, fact and sample."""

import asyncio
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Literal, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from afcs_store.db.read.comparison import FinishedDocument
from afcs_store.evaluation.audit.coverage import search
from afcs_store.evaluation.audit.judge import NO_SAMPLE, Graded, Judge
from afcs_store.evaluation.audit.source import Part, packed, shown, size
from afcs_store.evaluation.gold import SourceFact
from afcs_store.evaluation.recall import current_samples
from afcs_store.hashing import number
from afcs_store.synthesis.ledger import grouped

ITEMS_PER_CALL = 40
CALL_BYTES = 8000
"""Of the items and of the segments that they rest on."""

Kind = Literal["source_fact", "fact", "refused_fact", "sample"]
_FACT_KINDS: dict[str, Kind] = {"supported": "fact", "unsupported": "refused_fact"}


class Verdict(Struct, frozen=True, kw_only=True):
    document_id: int
    title: str
    recipe: str
    kind: Kind
    text: str
    section_type: str | None
    format: str | None = None
    fact_id: int | None = None
    sample_id: int | None = None
    """For a source fact, a sample that states it."""
    verdict: str | None = None
    """`None` where the judge gave no answer."""


class Drawn(NamedTuple):
    """A document, with the parts of it that are audited."""

    document: FinishedDocument
    parts: list[Part]


class _Item(NamedTuple):
    """A fact or sample that is yet to be graded, and the segments that it rests on."""

    blank: Verdict
    segment_ids: Sequence[int]


async def source_facts(judge: Judge, drawn: Drawn) -> tuple[list[SourceFact], int]:
    """List the facts of a document's parts, and count the parts that got no usable list."""
    document = drawn.document
    sources = (shown(document, {place.id for place in part}, marked=True) for part in drawn.parts)
    lists = await asyncio.gather(*map(judge.list_facts, sources))
    fact = partial(SourceFact, title=document.title, source_id=document.source_id)
    facts = [
        fact(kind=part[0].unit.section_type, statement=statement)
        for part, statements in zip(drawn.parts, lists, strict=True)
        for statement in statements or ()
    ]
    return facts, lists.count(None)


async def coverage(
    judge: Judge, document: FinishedDocument, recipe: str, facts: Sequence[SourceFact]
) -> list[Verdict]:
    """Look for a document's source facts in all of a recipe's samples of it."""
    samples = current_samples(document.ledgers[recipe])
    statements = [fact.statement for fact in facts]
    found = await search(judge, statements, [sample.text for sample in samples])
    verdicts = []
    for fact, at in zip(facts, found, strict=True):
        verdict = _blank(document, recipe, "source_fact", fact.statement, fact.kind)
        if at == NO_SAMPLE:
            verdict = replace(verdict, verdict="missed")
        elif at is not None:
            verdict = replace(verdict, verdict="covered", sample_id=samples[at].id)
        verdicts.append(verdict)
    return verdicts


async def grades(
    judge: Judge, what: Graded, drawn: Sequence[Drawn], recipe: str, most: int, seed: int
) -> list[Verdict]:
    """Grade a seeded draw of a recipe's facts or samples from the drawn parts."""
    items = [item for each in drawn for item in _ITEMS[what](each, recipe)]
    chosen = sorted(items, key=lambda item: number(seed, item.blank.text))[:most]
    by_document = grouped(chosen, lambda item: item.blank.document_id)
    calls = [
        _grade(judge, what, document, batch)
        for document, _ in drawn
        for batch in _batches(document, by_document[document.id])
    ]
    return [verdict for call in await asyncio.gather(*calls) for verdict in call]


def _facts(drawn: Drawn, recipe: str) -> Iterator[_Item]:
    """The judge is not told which of them the verifier refused."""
    ledger = drawn.document.ledgers[recipe]
    for place in (place for part in drawn.parts for place in part):
        for fact in ledger.facts_by_segment[place.id]:
            if kind := _FACT_KINDS.get(fact.status):
                text = f"{fact.statement} [{fact.subject} | {fact.predicate} | {fact.value}]"
                blank = _blank(drawn.document, recipe, kind, text, place.unit.section_type)
                yield _Item(replace(blank, fact_id=fact.id), [place.id])


def _samples(drawn: Drawn, recipe: str) -> Iterator[_Item]:
    """A sample belongs to the part of its last segment, so a long one is no likelier drawn."""
    ledger = drawn.document.ledgers[recipe]
    drawn_ids = {place.id for part in drawn.parts for place in part}
    for sample in current_samples(ledger):
        if sample.format == "source" or sample.id in drawn.document.crossing_sample_ids:
            continue  # a copy needs no grade, and one document cannot confirm a text about several
        last = max((ledger.places[id] for id in sample.segment_ids), key=lambda p: p.position)
        if last.id in drawn_ids:
            blank = _blank(drawn.document, recipe, "sample", sample.text, last.unit.section_type)
            blank = replace(blank, format=sample.format, sample_id=sample.id)
            yield _Item(blank, sample.segment_ids)


_ITEMS = {"facts": _facts, "samples": _samples}


def _batches(document: FinishedDocument, items: list[_Item]) -> Iterator[list[_Item]]:
    """In the document's order, so that the items of a call share their source."""
    segments = {place.id: place.segment for place in document.places}

    def fits(batch: list[_Item]) -> bool:
        sources = {segments[id].text for item in batch for id in item.segment_ids}
        texts = (item.blank.text for item in batch)
        return len(batch) <= ITEMS_PER_CALL and size(sources) + size(texts) <= CALL_BYTES

    return packed(sorted(items, key=lambda item: segments[item.segment_ids[0]].start), fits)


async def _grade(
    judge: Judge, what: Graded, document: FinishedDocument, batch: list[_Item]
) -> list[Verdict]:
    source = shown(document, {id for item in batch for id in item.segment_ids})
    found = await judge.grade(what, source, [item.blank.text for item in batch])
    return [replace(item.blank, verdict=grade) for item, grade in zip(batch, found, strict=True)]


def _blank(
    document: FinishedDocument, recipe: str, kind: Kind, text: str, section_type: str | None
) -> Verdict:
    return Verdict(
        document_id=document.id,
        title=document.title,
        recipe=recipe,
        kind=kind,
        text=text,
        section_type=section_type or None,
    )
