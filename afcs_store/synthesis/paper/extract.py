"""Extraction as published: a prompt for each kind of content, and JSON that quotes its evidence."""

from collections.abc import Iterator
from functools import partial

from afcs_store.document.tree import SectionType
from afcs_store.synthesis.failures import extracting
from afcs_store.synthesis.ledger import Ledger, Place
from afcs_store.synthesis.model import UnusableReplyError
from afcs_store.synthesis.options import Extractor, FactOptions
from afcs_store.synthesis.paper.chunks import chunks, origin, shown, values_in
from afcs_store.synthesis.paper.replies import TEXT, array, objects, record
from afcs_store.synthesis.records import Drop, Extraction, Fact, Result, new_fact
from afcs_store.synthesis.session import Job, ModelSession, together
from afcs_store.synthesis.terms import holds

EXTRACTORS: dict[SectionType, tuple[str, ...]] = {
    "prose": ("paper_prose",),
    "numeric": ("paper_prose", "paper_numeric"),
    "list": ("paper_list",),
    "table": ("paper_table",),
    "infobox": ("paper_table",),
}
SINGLE_EXTRACTORS: dict[Extractor, tuple[str, ...]] = {
    "generic": ("paper_generic",),
    "triples": ("paper_triples",),
}
"""The ablations, which read every kind of content with one prompt."""
MAX_FACTS = 500
MAX_TOKENS = 1200

_SCHEMA = array(record(subj=TEXT, pred=TEXT, val=TEXT, source_span=TEXT), 0, MAX_FACTS)
_TRIPLES = array(record(subj=TEXT, pred=TEXT, val=TEXT), 0, MAX_FACTS)
_REPEAT = Drop("repeated record")


def extract(ledger: Ledger, options: FactOptions) -> Iterator[Job]:
    for chunk in chunks(ledger.unextracted):
        prompts = SINGLE_EXTRACTORS.get(options.extractor, EXTRACTORS[chunk[0].unit.section_type])
        yield extracting(chunk, ledger, partial(_extract_chunk, chunk, prompts, ledger))


async def _extract_chunk(
    places: list[Place], prompts: tuple[str, ...], ledger: Ledger, session: ModelSession
) -> list[Result]:
    readings = await together(_read(session, prompt, places) for prompt in prompts)
    results = (result for found in readings for result in found)
    return [*(Extraction(place.id, ledger.next_reading(place)) for place in places), *results]


async def _read(session: ModelSession, prompt: str, places: list[Place]) -> list[Result]:
    """The facts and drops of one extractor."""
    first, text = places[0], shown(places)
    values: dict[str, object] = {
        "topic": first.topic,
        "before": " ".join(first.context.before),
        "text": text,
    }
    budget = min(200 + 2 * len(text) + 60 * values_in(places), MAX_TOKENS)
    schema = _TRIPLES if prompt in SINGLE_EXTRACTORS["triples"] else _SCHEMA
    answer = await session.ask(prompt, values, max_tokens=budget, schema=schema)
    results = _without_repeats([_fact(found, places) for found in objects(answer.text)])
    if not results:
        if answer.fault or "[]" not in "".join(answer.text.split()):
            raise UnusableReplyError(answer.fault or "malformed reply")
        return []
    if answer.fault:
        reached = {each.segment_id for each in results if isinstance(each, Fact)}
        last = max((i for i, place in enumerate(places) if place.id in reached), default=None)
        # A reply that loops to its cap has said all that it will; one cut in mid-flow has not.
        if last is not None and places[last + 1 :] and _REPEAT not in results:
            results += await _read(session, prompt, places[last + 1 :])
        results.append(Drop(answer.fault))
    return results


def _fact(found: dict[str, str], places: list[Place]) -> Fact | Drop:
    subject, predicate, value = (found.get(name, "") for name in ("subj", "pred", "val"))
    if not (subject and predicate and value):
        return Drop("malformed record")
    span = found.get("source_span", "")
    statement = f"{subject} {predicate} {value}".removesuffix(".") + "."
    if (place := origin(places, span, value, statement)) is None:
        return Drop("span fits no one segment")
    start = place.segment.text.find(span)
    is_evidence = start >= 0 and holds(span, value)
    evidence = (start, start + len(span)) if is_evidence else (0, len(place.segment.text))
    return new_fact(place.id, evidence, (subject, predicate, value), statement)


def _without_repeats(found: list[Fact | Drop]) -> list[Result]:
    return [
        _REPEAT if isinstance(each, Fact) and each in found[:index] else each
        for index, each in enumerate(found)
    ]
