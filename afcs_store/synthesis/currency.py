"""Which samples are current. This is the decision that `reconcile` stores."""

from collections.abc import Sequence

from afcs_store.hashing import digest
from afcs_store.synthesis.ledger import Ledger, Place, grouped
from afcs_store.synthesis.records import Sample
from afcs_store.synthesis.rows import Rows


class InputHashes:
    """Hashes what a sample is written from, the same when writing it and when checking it later."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._known: dict[object, bytes] = {}

    def of(self, segment_ids: tuple[int, ...], columns: tuple[int, ...] = ()) -> bytes:
        """A writer sees facts, the title and its own sentences, but never the sentences before.

        A question that names some parts of a row also rests on every row that has those.
        """
        if (segment_ids, columns) not in self._known:
            rows = places = [self._ledger.places[id] for id in segment_ids]
            tables = tuple(place.context_hash for place in places if not place.unit.is_prose)
            if columns:
                rows = self._ledger.kept(Rows).fitting(places[0], columns)
            shared = (rows[0].id, columns, tables) if columns else segment_ids
            if shared not in self._known:  # thousands of rows can fit
                hashes = sorted(row.segment.hash for row in rows)
                self._known[shared] = digest(self._ledger.title, tables, hashes)
            self._known[segment_ids, columns] = self._known[shared]
        return self._known[segment_ids, columns]

    def of_text(self, places: Sequence[Place]) -> bytes:
        """A writer with no facts sees a run of the source, in order and under its headings."""
        around = [p.context.section_path if p.unit.is_prose else p.context_hash for p in places]
        return digest(self._ledger.title, around, [place.segment.hash for place in places])

    def holds(self, sample: Sample) -> bool:
        """Whether all the text that a sample was written from is as it was."""
        places = self._ledger.places
        if not all(map(places.__contains__, sample.segment_ids)):
            return False
        if sample.written_from:
            return sample.input_hash == self.of(sample.segment_ids, sample.columns)
        return sample.input_hash == self.of_text([places[id] for id in sample.segment_ids])


def links(ledger: Ledger, samples: list[Sample]) -> set[tuple[int, int]]:
    """Each sample's id with the id of each fact that it states, and of that fact's twins.

    Where code has joined statements, each twin is in a passage of its own.
    """
    twins = grouped(ledger.supported, lambda fact: fact.dedup_key)
    found: set[tuple[int, int]] = set()
    for sample in samples:
        is_joined = sample.filled and len(sample.states) > 1
        for fact in (ledger.facts[id] for id in sample.states):
            found.update(
                (sample.id, f.id) for f in ([fact] if is_joined else twins[fact.dedup_key])
            )
    return found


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
