"""All that one recipe has made of one document, as the stages and `reconcile` read it."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

from msgspec import Struct

from afcs_store.document.context import Context, contexts
from afcs_store.document.rows import read_row
from afcs_store.document.tree import Segment, Unit
from afcs_store.synthesis.records import Fact, Plan, Sample

Item = TypeVar("Item")
Key = TypeVar("Key")


def grouped(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    """Items by key, both in their first order. A missing key gives an empty list."""
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return groups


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
    def cells(self) -> list[str]:
        """A row's cells, or else the whole text as the only cell."""
        if self.unit.section_type in ("table", "infobox"):
            return [cell.text for cell in read_row(self.segment.text)]
        return [self.segment.text]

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
        around = (context.lead_in, *context.header, *context.before, *segment.labels)
        return "\n".join((self.topic, *around, segment.text))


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
    memo: dict[object, Any] = field(default_factory=dict, init=False, compare=False, repr=False)
    """For decisions that both `reconcile` and a step need."""

    @cached_property
    def facts_by_segment(self) -> dict[int, list[Fact]]:
        return grouped(self.facts.values(), lambda fact: fact.segment_id)

    @cached_property
    def supported(self) -> list[Fact]:
        """What samples may state, in document order. The twin of a rejected fact is left out."""
        rejected = {fact.dedup_key for fact in self.facts.values() if fact.status == "rejected"}
        facts = (fact for id in self.places for fact in self.facts_by_segment[id])
        return [
            fact for fact in facts if fact.status == "supported" and fact.dedup_key not in rejected
        ]

    def place(self, fact: Fact) -> Place:
        return self.places[fact.segment_id]
