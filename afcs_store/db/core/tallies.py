"""Each document's share of the totals. When its tally changes, the totals get the difference."""

from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping

from msgspec import json

from afcs_store.db.core import totals
from afcs_store.db.core.ledgers import Key
from afcs_store.db.driver import Connection, arrays, run
from afcs_store.synthesis.ledger import Ledger
from afcs_store.synthesis.recipe import Recipe
from afcs_store.synthesis.records import Sample

Tally = Counter[str]
"""Counts by `measure/by/name`, as `totals` describes them."""

DENSITIES = {"1-19": 1, "20-99": 20, "100+": 100}
"""Each class of document, with the fewest supported facts that one of it has."""
FAILURE_REASON = "left(split_part(error, ': ', 1), 200)"
"""What a failure is counted under."""

# What no ledger tells. A document itself is counted under no recipe.
_BESIDE_LEDGERS = f"""
    SELECT id, '', 'documents/all/all', 1 FROM public.documents WHERE id = ANY(%(ids)s)
    UNION ALL
    SELECT document_id, recipe, concat('failures/', stage, '/', {FAILURE_REASON}), count(*)
    FROM public.failures WHERE document_id = ANY(%(ids)s) GROUP BY 1, 2, 3
"""
_STORED = (
    "SELECT document_id, recipe, counts::text FROM afcs.tallies WHERE document_id = ANY(%(ids)s)"
)
_STORE = """
    INSERT INTO afcs.tallies (document_id, recipe, counts)
    SELECT * FROM unnest(%(documents)s::bigint[], %(recipes)s::text[], %(counts)s::text[]::jsonb[])
    ON CONFLICT (document_id, recipe) DO UPDATE SET counts = excluded.counts
"""


def has_facts(recipe: Recipe) -> bool:
    return "verify" in recipe.steps or bool(recipe.options.facts_from)


def tally(
    ledger: Ledger, current: list[Sample], links: Collection[tuple[int, int]], recipe: Recipe
) -> Tally:
    """Count a ledger, given its current samples and their links to its facts."""
    counts = _coverage(ledger, current, links) if has_facts(recipe) else Counter()
    own = () if ledger.is_borrowed else ledger.facts.values()
    for status, count in Counter(fact.status for fact in own).items():
        counts[f"facts/status/{status}"] = count
    for sample in current:
        counts[f"samples/format/{sample.format}"] += 1
        counts[f"tokens/format/{sample.format}"] += sample.tokens
    return counts


def store(connection: Connection, document_ids: list[int], tallies: Mapping[Key, Tally]) -> None:
    """Make these the tallies of some locked documents, whose results and links are written."""
    new: dict[Key, Tally] = defaultdict(Counter, tallies)
    for document_id, recipe, key, count in run(connection, _BESIDE_LEDGERS, ids=document_ids):
        new[document_id, recipe][key] = count
    old = {row[:2]: json.decode(row[2]) for row in run(connection, _STORED, ids=document_ids)}
    changes: dict[str, Tally] = defaultdict(Counter)
    rows = []
    for document_id, recipe in new.keys() | old.keys():
        was, now = old.get((document_id, recipe), {}), dict(new[document_id, recipe])
        if now != was:
            changes[recipe].update(now)
            changes[recipe].subtract(was)
            rows.append((document_id, recipe, json.encode(now).decode()))
    if rows:
        run(connection, _STORE, **arrays("documents recipes counts", sorted(rows)))
        moved = ((recipe, *each) for recipe in changes for each in changes[recipe].items())
        totals.add(connection, {_total(recipe, key): change for recipe, key, change in moved})


def _coverage(ledger: Ledger, current: list[Sample], links: Collection[tuple[int, int]]) -> Tally:
    passages = {sample.id for sample in current if sample.format != "qa"}
    covered = {fact_id for _, fact_id in links}
    in_passages = {fact_id for sample_id, fact_id in links if sample_id in passages}
    kinds = Counter(
        (
            ledger.place(f).unit.section_type,
            f.value_type,
            f.status,
            f.id in covered,
            f.id in in_passages,
        )
        for f in ledger.facts.values()
        if f.status != "rejected"
    )
    supported = sum(count for kind, count in kinds.items() if kind[2] == "supported")
    density = list(DENSITIES)[bisect(list(DENSITIES.values()), supported or 1) - 1]
    counts: Tally = Counter()
    for (section_type, value_type, status, is_covered, is_in_passage), count in kinds.items():
        groups = [f"section_type/{section_type}", f"value_type/{value_type}", f"density/{density}"]
        measures = ["supported", "covered", "in_passages"][: 1 + is_covered + is_in_passage]
        if status != "supported":
            groups, measures = [*groups, f"reason/{status}"], ["missed"]
        counts.update({f"{measure}/{group}": count for measure in measures for group in groups})
    for id in ledger.places.keys() - {fact.segment_id for fact in ledger.facts.values()}:
        reason = "no_fact" if id in ledger.extracted else "unread"
        groups = [f"section_type/{ledger.places[id].unit.section_type}", f"density/{density}"]
        counts.update(f"missed/{group}" for group in (*groups, f"reason/{reason}"))
    return counts


def _total(recipe: str, key: str) -> totals.Key:
    measure, by, name = key.split("/", 2)
    return recipe, measure, by, name
