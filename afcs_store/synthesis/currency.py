"""Which samples are current. This is the decision that `reconcile` stores."""

from collections.abc import Sequence
from functools import cached_property

from afcs_store.hashing import digest
from afcs_store.synthesis.ledger import Ledger, Place, grouped
from afcs_store.synthesis.records import Sample
from afcs_store.synthesis.terms import terms

MOST_CELLS_SEARCHED = 50


def row_parts(place: Place) -> tuple[str, ...]:
    """What a question can name to pick out a row: its labels, then each cell."""
    return " ".join(place.segment.labels), *place.cells


def parts_named(text: str, place: Place) -> tuple[int, ...]:
    """The leading parts of a row whose words a text has."""
    words, parts = terms(text), row_parts(place)[:MOST_CELLS_SEARCHED]
    return tuple(at for at, part in enumerate(parts) if terms(part) and terms(part) <= words)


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
            cells, labels = row.cells, " ".join(row.segment.labels)
            return tuple(cells[at - 1] if at else labels for at in columns if at <= len(cells))

        index = (place.context_hash, columns)
        if index not in self._indexes:
            self._indexes[index] = grouped(self._tables[place.context_hash], key)
        return self._indexes[index][key(place)]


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
    input_hashes = ledger.kept(InputHashes)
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
