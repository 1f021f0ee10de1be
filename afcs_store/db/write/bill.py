"""What a write would retire and what its work would cost, from each recipe's own averages."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import replace
from typing import Literal, NamedTuple

import msgspec

from afcs_store.db.core import declarations, extensions, ledgers, totals
from afcs_store.db.core.tallies import has_facts
from afcs_store.db.driver import Connection, arrays, run
from afcs_store.synthesis.afcs.premises import premise
from afcs_store.synthesis.afcs.source import Source
from afcs_store.synthesis.ledger import Ledger, Place, grouped
from afcs_store.synthesis.recipe import Recipe
from afcs_store.synthesis.records import STAGES, Fact, Stage

Due = Literal[
    "to_extract", "to_read", "to_verify", "to_cover", "units_to_read", "units_to_write",
    "to_list", "to_write",
]  # fmt: skip
"""`to_read` are the segments that no plan words. The last two are jobs of recipes without facts."""
Item = Literal["facts", "samples", "premises"] | Due
Standing = dict[tuple[str, Item], set[Hashable]]
"""What is current and what is due, by recipe."""
Effects = Counter[tuple[str, Item]]
"""How many facts and samples have retired, and how much more is due, by recipe."""

_RETIRING = ("facts", "samples")
_SPENT = """
    SELECT sum(share * calls), sum(share * prompt_tokens), sum(share * output_tokens)
    FROM afcs.usage
    JOIN unnest(%(recipes)s::text[], %(stages)s::text[], %(shares)s::float8[])
        due (recipe, stage, share) USING (recipe, stage)
"""
_HELD = """
    SELECT recipe, count(DISTINCT document_id),
           coalesce(sum(value::bigint) FILTER (WHERE starts_with(key, 'facts/')), 0)::bigint,
           coalesce(sum(value::bigint) FILTER (WHERE starts_with(key, 'samples/')), 0)::bigint
    FROM afcs.tallies CROSS JOIN jsonb_each_text(counts)
    WHERE recipe = ANY(%(recipes)s)
      AND (%(ids)s::bigint[] IS NULL OR document_id = ANY(%(ids)s::bigint[]))
    GROUP BY ROLLUP (recipe) ORDER BY recipe NULLS FIRST
"""


class Cost(NamedTuple):
    calls: int
    prompt_tokens: int
    output_tokens: int


class Work(NamedTuple):
    due: float
    done: int
    """Both in facts, segments or jobs."""
    units: int = 0
    """How many units what is due lies in."""


class Discard(msgspec.Struct, frozen=True):
    """What a redo would discard, and about what it would cost to make again."""

    documents: int
    facts: int
    samples: int
    calls: int
    prompt_tokens: int
    output_tokens: int


def standing(connection: Connection, document_ids: list[int]) -> Standing:
    """What is current and due in these documents, to be compared before and after a write."""
    recipes = declarations.recipes(connection)
    affected = set(document_ids)
    for extension in extensions.of_documents(connection, document_ids):
        affected.update(extension.dependents(connection, document_ids))
    loaded = ledgers.load(connection, affected)
    found: Standing = defaultdict(set)
    for (document_id, name), ledger in loaded.items():
        recipe = recipes(name)
        count = _with_facts if has_facts(recipe) else _without_facts
        for item, ids in count(ledger, recipe).items():
            found[name, item].update((document_id, id) for id in ids)
    return found


def effects(before: Standing, after: Standing) -> Effects:
    found: Effects = Counter()
    for recipe, item in {*before, *after}:
        was, now = before[recipe, "premises" if item == "to_verify" else item], after[recipe, item]
        if item != "premises":
            found[recipe, item] = len(was - now if item in _RETIRING else now - was)
    return found


def total(found: Effects, wanted: Item) -> int:
    return sum(count for (_, item), count in found.items() if item == wanted)


def estimate(connection: Connection, found: Effects) -> Cost | None:
    """The cost of the work due, or `None` if some recipe has not yet done any of its kind."""
    recipes, reading, writing = declarations.recipes(connection), [], []
    history = grouped(totals.read(connection).rows, lambda row: row.recipe)
    for name in {name for name, _ in found if recipes(name).prompts}:
        own, fact_source = totals.Totals(history[name]), recipes(name).options.facts_from or name
        lent = totals.Totals(history[fact_source])
        if has_facts(recipes(name)):
            work = _work_on_facts(found, name, own, fact_source, lent)
        else:
            work = _work_on_text(found, name, own)
        for stage, (due, done, units) in work.items():
            if due and not (done and own.of("jobs", stage)["done"]):
                return None
            share = due / (done or 1)
            writing.append((name, stage, share))
            # A call reads a whole unit, even for one sentence. Jobs stand for the units done.
            jobs = lent.of("jobs", "extract" if stage == "extract" else "verify")["done"]
            reading.append((name, stage, max(share, units / jobs if jobs else 0)))
    output_tokens = spent(connection, writing).output_tokens
    return spent(connection, reading)._replace(output_tokens=output_tokens)


def of_redo(
    connection: Connection, stage: Stage, document_ids: list[int] | None, recipes: list[str]
) -> Discard:
    """Each stage is expected to cost what it did before, for the share of its results that go."""
    stages = STAGES if stage == "extract" else (stage,)
    named = declarations.recipes(connection)
    borrowers = [
        n for n in declarations.names(connection) if named(n).options.facts_from in recipes
    ]
    affected = recipes + borrowers if stage == "extract" else recipes
    (_, *held), *by_recipe = run(connection, _HELD, recipes=affected, ids=document_ids)
    rows = []
    for name, _, facts, samples in by_recipe:
        history = totals.read(connection, [name])
        made = history.of("made", "table")
        kept = made["samples"] - history.of("drops", "generate").total()
        of_samples = samples / max(kept, samples, 1)
        shares = {
            "extract": facts / made["facts"] if made["facts"] else of_samples,
            "verify": facts / max(made["verdicts"], facts, 1),
            "generate": of_samples,
        }
        rows += [(name, each, shares[each]) for each in stages]
    documents, facts, samples = held
    facts = 0 if stage == "generate" else facts
    return Discard(documents, facts, samples, *spent(connection, rows))


def spent(connection: Connection, shares: Iterable[tuple[str, Stage, float]]) -> Cost:
    """The sum of some shares of what each recipe has spent on a stage."""
    [amounts] = run(connection, _SPENT, **arrays("recipes stages shares", shares))
    return Cost(*(round(amount or 0) for amount in amounts))


def _work_on_facts(
    found: Effects, name: str, own: totals.Totals, fact_source: str, lent: totals.Totals
) -> dict[Stage, Work]:
    """For each stage, how much is due and how much has been done."""
    made = lent.of("made", "table")
    per_segment = made["facts"] / made["extractions"] if made["extractions"] else 1.0
    to_read = found[name, "to_read"]
    to_cover = found[fact_source, "to_extract"] * per_segment + found[name, "to_cover"]
    written = made["facts"] if fact_source == name else own.of("supported", "density").total()
    to_verify = to_read * per_segment + found[name, "to_verify"]
    units = found[name, "units_to_read"]
    return {
        "extract": Work(to_read, made["extractions"], units),
        "verify": Work(to_verify, made["verdicts"], units),
        "generate": Work(to_cover, written, found[fact_source, "units_to_write"]),
    }


def _work_on_text(found: Effects, name: str, own: totals.Totals) -> dict[Stage, Work]:
    """The same for a recipe without facts. A listing is expected to lead to the average jobs."""
    listed, written = (own.of("jobs", stage)["done"] for stage in ("extract", "generate"))
    to_list = found[name, "to_list"]
    to_write = found[name, "to_write"] + to_list * (written or 1) / (listed or 1)
    return {"extract": Work(to_list, listed), "generate": Work(to_write, written)}


def _with_facts(ledger: Ledger, recipe: Recipe) -> dict[Item, Iterable[Hashable]]:
    """What is current and due in a ledger, if every pending fact turns out supported."""
    pending = [fact for fact in ledger.facts.values() if fact.status == "pending"]
    hoped = {fact.id: msgspec.structs.replace(fact, status="supported") for fact in pending}
    verified = replace(ledger, facts=ledger.facts | hoped)
    samples = recipe.current(verified, recipe.options)
    stated = {verified.facts[id].dedup_key for sample in samples for id in sample.states}
    writing: dict[Item, Iterable[Hashable]] = {
        "samples": [sample.id for sample in samples],
        "to_cover": [fact.id for fact in verified.supported if fact.dedup_key not in stated],
    }
    if ledger.is_borrowed:
        return writing
    unread = [p for id, p in ledger.places.items() if id not in ledger.extracted]
    unread = [place for place in unread if not place.segment.hole]
    planned = {plan.context for plan in ledger.plans.values()}
    unplanned = [place for place in unread if place.context_hash not in planned]
    return writing | {
        "facts": list(ledger.facts),
        "to_extract": [place.id for place in unread],
        "to_read": [place.id for place in unplanned],
        "units_to_read": _one_a_run(unplanned, ledger),
        "units_to_write": _one_a_run(unread, ledger),
        "premises": [_premise(fact, ledger) for fact in ledger.facts.values()],
        "to_verify": [_premise(fact, ledger) for fact in pending],
    }


def _without_facts(ledger: Ledger, recipe: Recipe) -> dict[Item, Iterable[Hashable]]:
    """What is current and due in a ledger without facts. Jobs have no ids, so they are counted."""
    options = recipe.options
    jobs = Counter(stage for stage, step in recipe.steps.items() for _ in step(ledger, options))
    ahead = sum(extension.jobs_ahead(ledger, options) for extension in extensions.of(recipe))
    return {
        "samples": [sample.id for sample in recipe.current(ledger, options)],
        "to_list": range(jobs["extract"]),
        "to_write": range(jobs["generate"] + ahead),
    }


def _one_a_run(places: list[Place], ledger: Ledger) -> list[int]:
    """Short paragraphs that follow each other are read together, as one unit."""
    return list({ledger.kept(Source).run(place): place.id for place in places}.values())


def _premise(fact: Fact, ledger: Ledger) -> Hashable:
    """What a fact's verdict rests on. While it stays the same, the verifier is seldom needed."""
    return fact.id, premise(fact, ledger).hash
