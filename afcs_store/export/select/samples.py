"""Take the selected samples to their final order.

    read → rank → shuffle → deduplicate → probe → budget → tokenize

Each step is a generator of tables, and whatever must see all rows keeps them on disk.
"""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from afcs_store.export.job import Job
from afcs_store.export.select import budget
from afcs_store.export.select.idset import id_set
from afcs_store.export.select.probe import Question, choose_probe
from afcs_store.export.select.ranking import OVER_CAP, priorities
from afcs_store.export.select.selection import EARLIER, NEW, Selection
from afcs_store.export.select.shuffle import is_duplicate, shuffled
from afcs_store.export.streams import Spool, among, prefetch_map

PIECE = 16_384
"""Rows that go to a writer at once, and so the rows of a Parquet row group."""


class Samples:
    def __init__(self, selection: Selection, job: Job, scratch: Path) -> None:
        self._selection, self._job, self._scratch = selection, job, scratch
        self._options, self._tally = job.options, selection.tally
        self.probe: list[Question] = []

    def in_order(self, advance: Callable[[int], None]) -> Iterator[pa.Table]:
        """Yield the release's samples, once. `advance` is called with each count that is read."""
        options = self._options
        batches = self._selection.read(advance)
        if options.is_budgeted:
            batches = prefetch_map(self._ranked, batches)
        batches = self._unique(shuffled(batches, self._scratch / "shuffle"))
        if options.probe:
            batches = self._without_probe(batches)
        if options.is_budgeted:
            batches = shuffled(self._within_budget(batches), self._scratch / "reshuffle")
        for piece in prefetch_map(self._tokenized, _in_pieces(batches), threads=1):
            self._tally.add(piece)
            yield piece
        self._selection.credit_cited()
        self.probe = [each for each in self.probe if each["fact_ids"][0] in self._tally.facts]

    def _ranked(self, samples: pa.Table) -> pa.Table:
        # Only the counts are kept, so that the ids take no room on disk.
        samples = self._tokenized(samples).select(samples.column_names)
        facts, counts = np.unique(pc.list_flatten(samples["fact_ids"]), return_counts=True)
        self._tally.scarce_facts.update(id_set(facts[counts < self._options.realizations]))
        found = np.asarray(samples["priority"]).copy()
        is_new = found == NEW
        found[is_new] = priorities(samples.filter(is_new), self._options)
        return samples.drop_columns("priority").append_column("priority", pa.array(found))

    def _unique(self, batches: Iterable[pa.Table]) -> Iterator[pa.Table]:
        for samples in batches:
            samples = self._tally.drop(samples, is_duplicate(samples), "duplicate")
            samples = self._tally.drop(
                samples, np.asarray(samples["priority"]) == EARLIER, "not_new"
            )
            self._tally.eligible |= id_set(samples["id"])
            is_over = np.asarray(samples["priority"]) == OVER_CAP
            yield self._tally.drop(samples, is_over, "over_document_share")

    def _without_probe(self, batches: Iterable[pa.Table]) -> Iterator[pa.Table]:
        """Choose the probe by the facts that the release would state, and take it out."""
        options = self._options
        candidates = Spool(self._scratch / "candidates").fill(batches)
        released = self._within_budget(candidates) if options.is_budgeted else candidates
        self.probe = choose_probe(candidates, released, options.probe, options.seed)
        asked = pa.array([each["question"] for each in self.probe], pa.string())
        for samples in candidates.drain():
            yield self._tally.drop(samples, among(samples["question"], asked), "probe")

    def _within_budget(self, batches: Iterable[pa.Table]) -> Iterator[pa.Table]:
        waiting, ranked = Spool(self._scratch / "waiting"), Spool(self._scratch / "ranked")
        with waiting.writing() as write_all, ranked.writing() as write_ranks:
            for samples in batches:
                write_all(samples)
                write_ranks(budget.for_training(samples).select(["format", "tokens", "priority"]))
        quotas = budget.allot(ranked, self._options) if self._tally.eligible else []
        for samples in waiting.drain():
            for quota in quotas:
                yield from budget.copies(samples, quota, self._options.seed)

    def _tokenized(self, samples: pa.Table) -> pa.Table:
        return self._job.tokenizer.tokenize(samples) if self._job.tokenizer else samples


def _in_pieces(batches: Iterable[pa.Table]) -> Iterator[pa.Table]:
    """Tables of `PIECE` rows, so that the files do not depend on how the sort divided its work."""
    rest = None
    for batch in batches:
        rest = batch if rest is None else pa.concat_tables([rest, batch])
        while len(rest) >= PIECE:
            yield rest[:PIECE].combine_chunks()
            rest = rest[PIECE:]
    if rest:
        yield rest.combine_chunks()
