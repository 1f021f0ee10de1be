"""Reads the ledgers of many documents in a few queries."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, TypeVar

from msgspec import convert

from afcs_store.db.core import declarations, extensions
from afcs_store.db.driver import Connection, Row, run
from afcs_store.document.tree import Segment, Unit
from afcs_store.synthesis.ledger import Ledger, grouped, places_of
from afcs_store.synthesis.recipes.registry import DEFAULT
from afcs_store.synthesis.records import Fact, Plan, Sample

Record = TypeVar("Record")
Key = tuple[int, str]
"""A document's id and a recipe's name."""

_DOCUMENTS = """
    SELECT id, title, language, recipes, realizations FROM afcs.documents WHERE id = ANY(%(ids)s)
"""
_UNITS = """
    SELECT document_id, id, section_type, section_path, char_start, char_end,
           caption, lead_in, header, legend
    FROM afcs.units WHERE document_id = ANY(%(ids)s) ORDER BY char_start
"""
_SEGMENTS = """
    SELECT unit_id, id, hash, start, text, labels, header, hole
    FROM afcs.segments WHERE document_id = ANY(%(ids)s) AND unit_id IS NOT NULL ORDER BY start
"""
# OFFSET 0 holds a join to the index, even in a young store that has no statistics yet.
_EXTRACTIONS = """
    SELECT s.document_id, e.recipe, e.segment_id, e.context, e.error IS NOT NULL
    FROM afcs.segments s
    CROSS JOIN LATERAL (SELECT * FROM afcs.extractions WHERE segment_id = s.id OFFSET 0) e
    WHERE s.document_id = ANY(%(ids)s) AND s.unit_id IS NOT NULL
"""
_RETIRED = """
    SELECT s.document_id, f.recipe, f.id, f.gist
    FROM afcs.segments s
    CROSS JOIN LATERAL (SELECT * FROM afcs.facts WHERE segment_id = s.id OFFSET 0) f
    WHERE s.document_id = ANY(%(ids)s) AND s.unit_id IS NULL
"""
# After the key, the next three select the fields of their record in order.
_PLANS = """
    SELECT document_id, recipe, slot, context, label, statement, columns, key_columns, rows, codes,
           fallback
    FROM afcs.plans WHERE document_id = ANY(%(ids)s) AND columns IS NOT NULL
"""
_FACTS = """
    SELECT s.document_id, f.recipe, f.id, f.segment_id, f.start, f."end", f.subject, f.predicate,
           f.value, f.value_type, f.statement, f.gist, f.slot, f.plain,
           afcs.status(f.rejected, v.status), v.was_supported,
           coalesce(array_remove(v.premises, NULL), '{}'), v.score, v.wide_premise,
           coalesce(v.failed, false),
           f.pin_id = ANY(ARRAY(SELECT id FROM afcs.pins WHERE NOT options ? 'version')),
           f.column_index
    FROM (SELECT *, afcs.short(context) FROM afcs.segments) s
    JOIN LATERAL (SELECT * FROM afcs.facts WHERE segment_id = s.id OFFSET 0) f ON NOT f.superseded
    CROSS JOIN LATERAL (
        SELECT min(status) FILTER (WHERE context = s.short) AS status,
               bool_or(status = 'supported') FILTER (WHERE context <> s.short) AS was_supported,
               array_agg(premise) FILTER (WHERE context <> s.short AND status = 'supported')
                   AS premises,
               coalesce(max(score) FILTER (WHERE context = s.short), max(score)) AS score,
               max(premise) FILTER (WHERE context = s.short AND wide) AS wide_premise,
               bool_or(failed) FILTER (WHERE context = s.short) AS failed
        FROM afcs.verdicts WHERE fact_id = f.id
    ) v
    WHERE s.document_id = ANY(%(ids)s) AND s.unit_id IS NOT NULL
    ORDER BY f.id
"""
# A rejection holds for a text, in whichever document it is written.
_SAMPLES = """
    SELECT document_id, recipe, id, format, text, hash, tokens, question, answer, filled,
           segment_ids, columns, part, basis, written_from, states, dropped, failed,
           EXISTS (SELECT FROM afcs.samples WHERE rejected AND hash = s.hash OFFSET 0),
           current, style, rank
    FROM afcs.samples s WHERE document_id = ANY(%(ids)s) AND NOT superseded
"""


def load(connection: Connection, document_ids: Iterable[int]) -> dict[Key, Ledger]:
    """A ledger for each recipe of each document. The caller sees to it that they hold still."""
    ids = list(document_ids)

    units, segment_ids = layouts(connection, ids)
    extractions = grouped(run(connection, _EXTRACTIONS, ids=ids), lambda row: row[:2])
    retired = grouped(run(connection, _RETIRED, ids=ids), lambda row: row[:2])
    plans = records(connection, _PLANS, ids, Plan)
    facts = records(connection, _FACTS, ids, Fact)
    samples = records(connection, _SAMPLES, ids, Sample)
    ledgers = {}
    for id, title, language, recipes, realizations in run(connection, _DOCUMENTS, ids=ids):
        places = places_of(title, units[id], segment_ids[id])
        for recipe in recipes:
            key = (id, recipe)
            extracted: dict[int, set[bytes]] = {}
            for _, _, segment_id, context, _ in extractions[key]:
                extracted.setdefault(segment_id, set()).add(context)
            ledgers[key] = Ledger(
                title,
                language,
                places,
                extracted,
                {plan.slot: plan for plan in plans[key]},
                {fact.id: fact for fact in facts[key]},
                samples[key],
                realizations=realizations,
                unreadable=frozenset(row[2] for row in extractions[key] if row[4]),
                retired={row[2]: row[3] for row in retired[key]},
            )
    return _with_recipe_inputs(connection, ledgers)


def records(
    connection: Connection, sql: str, ids: list[int], kind: type[Record]
) -> dict[Key, list[Record]]:
    """Records by document and recipe, from a query that selects those two and then the fields."""
    found: dict[Key, list[Record]] = defaultdict(list)
    for row in run(connection, sql, ids=ids):
        found[row[:2]].append(convert(row[2:], kind))
    return found


def _with_recipe_inputs(connection: Connection, ledgers: dict[Key, Ledger]) -> dict[Key, Ledger]:
    """Add what only some recipes read: another recipe's facts, or what their extensions load."""
    others = [(id, name) for id, name in ledgers if name != DEFAULT]
    if not others:
        return ledgers
    recipes = declarations.recipes(connection)
    wanted = [(part, key) for key in others for part in recipes(key[1]).extensions]
    for part, pairs in grouped(wanted, lambda pair: pair[0]).items():
        loaded = extensions.named(part).load(connection, [id for _, (id, _) in pairs])
        for key in loaded.keys() & {key for _, key in pairs}:
            ledgers[key].inputs[part] = loaded[key]
    for id, name in others:
        if source := recipes(name).options.facts_from:
            own = ledgers[id, name].samples
            ledgers[id, name] = replace(ledgers[id, source], samples=own, is_borrowed=True)
    return ledgers


def layouts(
    connection: Connection, document_ids: list[int]
) -> tuple[dict[int, list[Unit]], dict[int, dict[bytes, int]]]:
    """By document: its units in order, and the id of each of its segments by hash."""
    segments = grouped(run(connection, _SEGMENTS, ids=document_ids), lambda row: row[0])
    units: dict[int, list[Unit]] = defaultdict(list)
    ids: dict[int, dict[bytes, int]] = defaultdict(dict)
    for document_id, unit_id, *row in run(connection, _UNITS, ids=document_ids):
        units[document_id].append(_unit(row, segments[unit_id]))
        ids[document_id].update((hash, id) for _, id, hash, *_ in segments[unit_id])
    return units, ids


def _unit(row: list[Any], segments: list[Row]) -> Unit:
    kind, path, start, end, caption, lead_in, header, legend = row
    parts = tuple(
        Segment(hash, start + offset, text, tuple(labels), tuple(own_header), hole)
        for _, _, hash, offset, text, labels, own_header, hole in segments
    )
    return Unit(
        kind, tuple(path), start, end, parts, caption, lead_in, tuple(header), tuple(legend)
    )
