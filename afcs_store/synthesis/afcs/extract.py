"""The extract stage of the `afcs` recipe: prose is read, and rows are worded from plans."""

import asyncio
from collections.abc import Iterator
from functools import partial

from afcs_store.synthesis.afcs.entries import Entry, entries, key_columns
from afcs_store.synthesis.afcs.fact_checks import with_years
from afcs_store.synthesis.afcs.plans import make_plan, plain_fact, planned_fact
from afcs_store.synthesis.afcs.prose import Reading, Sentence, in_parts, read
from afcs_store.synthesis.ledger import Ledger, Place, grouped
from afcs_store.synthesis.options import FactOptions
from afcs_store.synthesis.records import Drop, Extraction, Result
from afcs_store.synthesis.session import Job, ModelSession
from afcs_store.synthesis.terms import share_known, terms

ROWS_PER_JOB = 500


def unextracted(ledger: Ledger) -> list[Place]:
    """New segments, and those with a fact that has lost support in a context not yet read."""

    def is_due(place: Place) -> bool:
        if place.id not in ledger.extracted:
            return not place.segment.hole
        return place.context_hash not in ledger.extracted[place.id] and any(
            fact.status in ("unsupported", "not_found") and fact.was_supported is not False
            for fact in ledger.facts_by_segment[place.id]
        )

    return list(filter(is_due, ledger.places.values()))


def extract(ledger: Ledger, options: FactOptions) -> Iterator[Job]:
    due = unextracted(ledger)
    for place in due:
        if place.unit.is_prose:
            yield partial(_extract_sentence, place)
    # One job a table at a time, so that its later rows find the plans of the first.
    most = max(ROWS_PER_JOB, len(ledger.places) // 4)  # each round reads the whole ledger
    for rows in grouped((p for p in due if not p.unit.is_prose), _table).values():
        yield partial(_extract_rows, rows[:most], ledger)


def _table(place: Place) -> tuple[bytes, str, int]:
    return place.context_hash, place.unit.section_type, len(place.context.header)


async def _extract_sentence(place: Place, session: ModelSession) -> list[Result]:
    facts, drops, error = await _read(session, Sentence(place, 0, len(place.segment.text)))
    return [Extraction(place.id, place.context_hash, error), *facts, *drops]


async def _extract_rows(rows: list[Place], ledger: Ledger, session: ModelSession) -> list[Result]:
    key = _key(rows, ledger)
    found = [entry for row in rows for entry in entries(row, key)]
    slots = grouped((entry for entry in found if not entry.is_sentence), lambda entry: entry.slot)
    long = [entry for entry in found if entry.is_sentence]
    unplanned = [group for slot, group in slots.items() if slot not in ledger.plans]
    new, readings = await asyncio.gather(
        asyncio.gather(*(make_plan(session, group, key) for group in unplanned)),
        asyncio.gather(*(_read(session, _sentence(entry)) for entry in long)),
    )
    plans = ledger.plans | {plan.slot: plan for plan in new}
    facts = [planned_fact(entry, plans[entry.slot]) for entry in found if not entry.is_sentence]
    for entry, reading in zip(long, readings, strict=True):
        if share_known(entry.value, terms("\n".join(f.statement for f in reading.facts))) < 0.6:
            facts.append(plain_fact(entry))
    return [
        *(Extraction(row.id, row.context_hash) for row in rows),
        *new,
        *(Drop(f"plain wording ({plan.fallback})") for plan in new if plan.fallback),
        *with_years(facts),
        *(fact for reading in readings for fact in reading.facts),
        *(drop for reading in readings for drop in reading.drops),
    ]


def _key(rows: list[Place], ledger: Ledger) -> tuple[int, ...]:
    """The key that the table was planned with, so that a new row cannot change it."""
    first = rows[0]
    for key in {p.key_columns for p in ledger.plans.values() if p.context == first.context_hash}:
        fits = max(key, default=-1) < len(first.cells)
        if fits and any(e.slot in ledger.plans for row in rows for e in entries(row, key)):
            return key
    return key_columns(
        [place for place in ledger.places.values() if _table(place) == _table(first)]
    )


def _sentence(entry: Entry) -> Sentence:
    about = ", ".join(filter(None, (*map(str, entry.anchors), entry.label)))
    return Sentence(entry.place, entry.cell.start, entry.cell.end, f"{about}:" if about else "")


async def _read(session: ModelSession, sentence: Sentence) -> Reading:
    parts = await asyncio.gather(*(read(session, part) for part in in_parts(sentence)))
    return Reading(
        [fact for part in parts for fact in part.facts],
        [drop for part in parts for drop in part.drops],
        next((part.error for part in parts if part.error), None),
    )
