"""Which samples are current. This is the decision that `reconcile` stores."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from rapidfuzz import fuzz
from rapidfuzz.utils import default_process

from afcs_store.hashing import digest
from afcs_store.synthesis.ledger import Ledger, Place, grouped
from afcs_store.synthesis.records import Sample
from afcs_store.synthesis.terms import specifics

NEAR_DUPLICATE = 90
"""The similarity, out of 100, from which two samples about the same things count as one."""

Kind = bool
"""Whether a sample is a question. Passages and questions cover a fact separately."""


def row_parts(place: Place) -> list[str]:
    """What a question can name to pick out a row: its labels, then each cell."""
    return [" ".join(place.segment.labels), *place.cells]


class InputHashes:
    """Hashes what a sample is written from, the same when writing it and when checking it later."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._indexes: dict[object, dict[tuple[str, ...], list[Place]]] = {}
        self._shared: dict[tuple[int, tuple[int, ...]], bytes] = {}

    @cached_property
    def _tables(self) -> dict[bytes, list[Place]]:
        return grouped(self._ledger.places.values(), lambda place: place.context_hash)

    def of(self, places: Sequence[Place], columns: tuple[int, ...] = ()) -> bytes:
        """A writer sees facts, the title and its own sentences, but never the sentences before."""
        if not columns:
            return self._hash(places, places)
        rows = self.fitting(places[0], columns)
        if (key := (rows[0].id, columns)) not in self._shared:  # thousands of rows can fit
            self._shared[key] = self._hash(places, rows)
        return self._shared[key]

    def of_text(self, places: Sequence[Place]) -> bytes:
        """A writer with no facts sees a run of the source, in order and under its headings."""
        around = [p.context.section_path if p.unit.is_prose else p.context_hash for p in places]
        return digest(self._ledger.title, around, [place.segment.hash for place in places])

    def holds(self, sample: Sample) -> bool:
        """Whether all the text that a sample was written from is as it was."""
        if not all(id in self._ledger.places for id in sample.segment_ids):
            return False
        places = [self._ledger.places[id] for id in sample.segment_ids]
        if sample.written_from:
            return sample.input_hash == self.of(places, sample.columns)
        return sample.input_hash == self.of_text(places)

    def _hash(self, places: Sequence[Place], rows: Sequence[Place]) -> bytes:
        hashes = sorted(row.segment.hash for row in rows)
        tables = [place.context_hash for place in places if not place.unit.is_prose]
        return digest(self._ledger.title, tables, hashes)

    def fitting(self, place: Place, columns: tuple[int, ...]) -> list[Place]:
        """The rows of a table that agree with this one in the given parts."""

        def key(row: Place) -> tuple[str, ...]:
            parts = row_parts(row)
            return tuple(parts[column] for column in columns if column < len(parts))

        index = (place.context_hash, columns)
        if index not in self._indexes:
            self._indexes[index] = grouped(self._tables[place.context_hash], key)
        return self._indexes[index][key(place)]


@dataclass
class Currency:
    samples: list[Sample] = field(default_factory=list)
    """The current ones, in document order."""
    stated: Counter[tuple[Kind, int]] = field(default_factory=Counter)
    """How many of them state each fact."""
    tries: Counter[tuple[Kind, int]] = field(default_factory=Counter)
    """How often each fact has been written about from today's text, well or badly."""


def decide(ledger: Ledger, realizations: int, questions: int = 1) -> Currency:
    """Keep each sample that still stands, unless earlier ones already say what it says."""
    if (key := (decide, realizations, questions)) not in ledger.memo:
        ledger.memo[key] = _decide(
            ledger, {False: realizations, True: max(realizations, questions)}
        )
    currency: Currency = ledger.memo[key]
    return currency


def _decide(ledger: Ledger, wanted: dict[Kind, int]) -> Currency:
    currency = Currency()
    standing = standing_samples(ledger)
    usable = usable_among(standing, ledger)
    ambiguous = _ambiguous(usable)
    for sample in standing:
        kind = sample.format == "qa"
        currency.tries.update({(kind, ledger.facts[id].dedup_key) for id in sample.written_from})
    texts: set[bytes] = set()
    kept: dict[tuple[Kind, int], list[Sample]] = {}
    for sample in usable:
        dedup_keys = {(sample.format == "qa", ledger.facts[id].dedup_key) for id in sample.states}
        is_new = not dedup_keys or any(dedup_key not in kept for dedup_key in dedup_keys)
        is_wanted = any(
            currency.stated[dedup_key] < wanted[dedup_key[0]] for dedup_key in dedup_keys
        )
        if sample.hash in texts or sample.question in ambiguous:
            continue
        if is_new or (
            is_wanted and not any(_is_near(sample, o) for g in dedup_keys for o in kept[g])
        ):
            currency.samples.append(sample)
            currency.stated.update(dedup_keys)
            texts.add(sample.hash)
            for dedup_key in dedup_keys:
                kept.setdefault(dedup_key, []).append(sample)
    return currency


def links(ledger: Ledger, samples: list[Sample]) -> set[tuple[int, int]]:
    """Each sample's id with the id of each fact that it states, and of that fact's twins."""
    twins = grouped(ledger.supported, lambda fact: fact.dedup_key)
    return {
        (sample.id, twin.id)
        for sample in samples
        for id in sample.states
        for twin in twins[ledger.facts[id].dedup_key]
    }


def standing_samples(ledger: Ledger) -> list[Sample]:
    """The samples whose text and facts are as they were, by position and then by age."""
    input_hashes = InputHashes(ledger)
    supported = {fact.id for fact in ledger.supported}
    standing = [
        sample
        for sample in ledger.samples
        if supported.issuperset(sample.written_from + sample.states) and input_hashes.holds(sample)
    ]
    return sorted(standing, key=lambda s: (ledger.places[s.segment_ids[0]].position, s.id))


def usable_among(samples: list[Sample], ledger: Ledger) -> list[Sample]:
    """Those that passed their checks, and whose text no user has rejected."""
    rejected = {sample.hash for sample in ledger.samples if sample.rejected}
    return [sample for sample in samples if not sample.dropped and sample.hash not in rejected]


def _ambiguous(samples: list[Sample]) -> set[str | None]:
    """The questions that have been given different answers."""
    asked = grouped((s for s in samples if s.question), lambda s: default_process(s.question or ""))
    clashes = (same for same in asked.values() if len({sample.answer for sample in same}) > 1)
    return {sample.question for same in clashes for sample in same}


def _is_near(sample: Sample, other: Sample) -> bool:
    if sample.answer != other.answer or specifics(sample.text) != specifics(other.text):
        return False
    similarity = fuzz.ratio(sample.text, other.text, processor=default_process)
    return similarity >= NEAR_DUPLICATE
