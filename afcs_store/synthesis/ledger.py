"""All that one recipe has made of one document, as the stages and `reconcile` read it."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any, TypeVar

from msgspec import Struct

from afcs_store.document.context import Context, contexts
from afcs_store.document.rows import read_row
from afcs_store.document.tree import Segment, Unit
from afcs_store.hashing import digest
from afcs_store.synthesis.records import Fact, Plan, Sample, folded

Item = TypeVar("Item")
Key = TypeVar("Key")

UNFIT = b"unfit"
"""What a row is extracted under where its table's plan does not fit it. It is then read."""


def grouped(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    """Items by key, both in their first order. A missing key gives an empty list."""
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return groups


@lru_cache(10_000)
def _cells(row: str) -> tuple[str, ...]:
    return tuple(cell.text for cell in read_row(row))


class Place(Struct, frozen=True):
    """A current segment, with its surroundings."""

    id: int
    unit: Unit
    segment: Segment
    context: Context
    context_hash: bytes

    @property
    def position(self) -> int:
        return self.segment.start

    @property
    def cells(self) -> tuple[str, ...]:
        """A row's cells, or else the whole text as the only cell."""
        if self.unit.section_type in ("table", "infobox"):
            return _cells(self.segment.text)
        return (self.segment.text,)

    @property
    def plan_hash(self) -> bytes:
        """What a row is extracted under where a plan worded it, so that it can still be read."""
        return digest(self.context_hash, "plan")

    @property
    def repair_hash(self) -> bytes:
        """What a segment is extracted under when it is read once more, for its refused facts."""
        return digest(self.context_hash, "repair")

    @property
    def topic(self) -> str:
        """The title and what narrows it down, outermost first."""
        context = self.context
        parts = (context.title, *context.section_path, context.caption)
        return ", ".join(dict.fromkeys(filter(None, parts)))

    @property
    def heading(self) -> str:
        """The topic with its lead-in, under which a row can be read alone."""
        lead_in = self.context.lead_in.rstrip(":. ")
        return f"{self.topic} ({lead_in})" if lead_in else self.topic

    @property
    def source(self) -> str:
        """All the text that a fact from here may draw on."""
        context, segment = self.context, self.segment
        around = (context.lead_in, *context.legend, *context.header, *context.before)
        return "\n".join((self.topic, *around, *segment.labels, segment.text))


def places_of(title: str, units: Iterable[Unit], ids: dict[bytes, int]) -> dict[int, Place]:
    """Every segment's place in document order, by the id that `ids` has for its hash."""
    return {
        ids[segment.hash]: Place(ids[segment.hash], unit, segment, context, context.hash)
        for unit, segment, context in contexts(title, units)
    }


@dataclass(frozen=True)
class Ledger:
    title: str
    language: str
    places: dict[int, Place]
    extracted: dict[int, set[bytes]] = field(default_factory=dict)
    """The contexts in which each segment has been extracted."""
    plans: dict[int, Plan] = field(default_factory=dict)
    facts: dict[int, Fact] = field(default_factory=dict)
    """The facts of current segments."""
    samples: list[Sample] = field(default_factory=list)
    """Current or not."""
    is_borrowed: bool = False
    """Whether its extractions, plans and facts are another recipe's."""
    inputs: dict[str, Any] = field(default_factory=dict)
    """What each of the recipe's extensions has loaded, by its name."""
    realizations: int = 0
    """What `afcs topup` has asked for. The recipe's own setting wins where it is higher."""
    unreadable: frozenset[int] = frozenset()
    """The segments whose extraction has failed."""
    retired: dict[int, int] = field(default_factory=dict)
    """The `dedup_key` of each fact whose segment an edit has removed, by the fact's id."""
    memo: dict[object, Any] = field(default_factory=dict, init=False, compare=False, repr=False)

    @cached_property
    def facts_by_segment(self) -> dict[int, list[Fact]]:
        return grouped(self.facts.values(), lambda fact: fact.segment_id)

    @cached_property
    def supported(self) -> list[Fact]:
        """What samples may state, in document order. The twin of a rejected fact is left out."""
        rejected = [fact for fact in self.facts.values() if fact.status == "rejected"]
        facts = (fact for id in self.places for fact in self.facts_by_segment[id])
        supported = [fact for fact in facts if fact.status == "supported"]
        if not rejected:
            return supported
        keys, said = {f.dedup_key for f in rejected}, {folded(f.statement) for f in rejected}
        return [f for f in supported if f.dedup_key not in keys and folded(f.statement) not in said]

    @cached_property
    def supported_by_segment(self) -> dict[int, list[Fact]]:
        return grouped(self.supported, lambda fact: fact.segment_id)

    @cached_property
    def writable(self) -> list[Fact]:
        """The supported facts of the units in which no call has failed.

        The others wait for `afcs retry`, and then get the samples that they would have had.
        """
        failed = self.unreadable.union(f.segment_id for f in self.facts.values() if f.failed)
        units = {self.places[id].unit.start for id in failed}
        return [fact for fact in self.supported if self.place(fact).unit.start not in units]

    @cached_property
    def unextracted(self) -> list[Place]:
        """New segments, and those with a refused fact, once more in each context."""
        return list(filter(self._is_due, self.places.values()))

    def kept(self, make: Callable[["Ledger"], Item]) -> Item:
        """What `make` gives for this ledger, made once, for both `reconcile` and the steps."""
        if make not in self.memo:
            self.memo[make] = make(self)
        made: Item = self.memo[make]
        return made

    def is_extracted(self, place: Place) -> bool:
        """In today's context."""
        contexts = self.extracted.get(place.id, ())
        return place.context_hash in contexts or place.plan_hash in contexts

    def has_been_tried(self, place: Place) -> bool:
        """Whether a row has been read in today's context, or a plan has had its turn with it."""
        return self.is_extracted(place) or UNFIT in self.extracted.get(place.id, ())

    def next_reading(self, place: Place) -> bytes:
        """What a segment that is due will be extracted under."""
        is_read = place.context_hash in self.extracted.get(place.id, ())
        return place.repair_hash if is_read else place.context_hash

    def misread(self, place: Place) -> list[Fact]:
        """The facts that `afcs` read from a segment in today's context, and then refused."""
        refused = (fact for fact in self.facts_by_segment[place.id] if fact.has_lost_support)
        fresh = (fact for fact in refused if fact.was_supported is None)
        return [fact for fact in fresh if fact.wide_premise and not fact.plain and not fact.slot]

    def _is_due(self, place: Place) -> bool:
        contexts = self.extracted.get(place.id, set())
        if contexts <= {UNFIT}:
            return not place.segment.hole
        if place.context_hash in contexts:
            return bool(self.misread(place)) and place.repair_hash not in contexts
        lost = [fact for fact in self.facts_by_segment[place.id] if fact.has_lost_support]
        if lost and place.plan_hash in contexts:  # an earlier plan's facts have been replaced
            plans = (self.plans.get(fact.slot or 0) for fact in lost)
            return any(plan and plan.context == place.context_hash for plan in plans)
        return bool(lost)

    def place(self, fact: Fact) -> Place:
        return self.places[fact.segment_id]
