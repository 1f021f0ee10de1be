"""What a write would retire and what its work would cost, from the store's own averages."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import replace
from typing import Literal, NamedTuple

import msgspec

from afcs_store.db import ledgers, totals
from afcs_store.db.driver import Connection, run
from afcs_store.synthesis.currency import decide
from afcs_store.synthesis.ledger import Ledger
from afcs_store.synthesis.records import Fact

Item = Literal["facts", "samples", "premises", "to_extract", "to_read", "to_verify", "to_cover"]
Standing = dict[Item, set[tuple[str, Hashable]]]
"""What is current and what is due, each with its recipe."""

_DUE: tuple[Item, ...] = ("to_extract", "to_read", "to_verify", "to_cover")

_SPENT = """
    SELECT sum(share * calls), sum(share * prompt_tokens), sum(share * output_tokens)
    FROM afcs.usage
    JOIN unnest(%(stages)s::text[], %(shares)s::float8[]) due (stage, share) USING (stage)
"""


class Cost(NamedTuple):
    calls: int
    prompt_tokens: int
    output_tokens: int


def standing(connection: Connection, document_ids: list[int]) -> Standing:
    """To be compared before and after a write."""
    found: Standing = defaultdict(set)
    for (_, recipe), ledger in ledgers.load(connection, document_ids).items():
        for item, ids in _standing(ledger).items():
            found[item].update((recipe, id) for id in ids)
    return found


def effects(before: Standing, after: Standing) -> Counter[Item]:
    """How many facts and samples have retired, and how much more is due."""
    found = Counter({item: len(after[item] - before[item]) for item in _DUE})
    found["to_verify"] = len(after["to_verify"] - before["premises"])
    found["facts"] = len(before["facts"] - after["facts"])
    found["samples"] = len(before["samples"] - after["samples"])
    return found


def estimate(connection: Connection, due: Counter[Item]) -> Cost | None:
    """`None` until the store has done such work."""
    if not any(due[item] for item in _DUE):
        return Cost(0, 0, 0)
    made = totals.read(connection).of("made", "table")
    extractions, facts, verdicts = made["extractions"], made["facts"], made["verdicts"]
    if not verdicts or not extractions:
        return None
    facts_per_segment = facts / extractions
    shares = {
        "extract": due["to_read"] / extractions,
        "verify": (due["to_read"] * facts_per_segment + due["to_verify"]) / verdicts,
        "generate": (due["to_extract"] * facts_per_segment + due["to_cover"]) / facts,
    }
    [spent] = run(connection, _SPENT, stages=list(shares), shares=list(shares.values()))
    return Cost(*(round(amount or 0) for amount in spent))


def _standing(ledger: Ledger) -> dict[Item, Iterable[Hashable]]:
    """A sample that only waits for a verdict is expected to come back, and is not written again."""
    pending = [fact for fact in ledger.facts.values() if fact.status == "pending"]
    hoped = {fact.id: msgspec.structs.replace(fact, status="supported") for fact in pending}
    verified = replace(ledger, facts=ledger.facts | hoped)
    samples = decide(verified, realizations=1).samples
    stated = {verified.facts[id].gist for sample in samples for id in sample.states}
    unread = [p for id, p in ledger.places.items() if id not in ledger.extracted]
    unread = [place for place in unread if not place.segment.hole]
    planned = {plan.context for plan in ledger.plans.values()}
    return {
        "facts": list(ledger.facts),
        "samples": [sample.id for sample in samples],
        "to_extract": [place.id for place in unread],
        "to_read": [place.id for place in unread if place.context_hash not in planned],
        "premises": [_premise(fact, ledger) for fact in ledger.facts.values()],
        "to_verify": [_premise(fact, ledger) for fact in pending],
        "to_cover": [fact.id for fact in verified.supported if fact.gist not in stated],
    }


def _premise(fact: Fact, ledger: Ledger) -> Hashable:
    """While this stays the same, an edit nearby seldom needs the verifier."""
    place = ledger.place(fact)
    stands_alone = place.unit.is_prose and fact.antecedent is None
    return fact.id, place.topic if stands_alone else place.context_hash
