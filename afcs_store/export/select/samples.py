"""Take samples from the store to their final order.

    select → read → decontaminate → rank → shuffle → deduplicate → fit the budget → tokenize

Each step is a generator of tables, and whatever must see all rows keeps them on disk.
"""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from afcs_store.db.driver import Database
from afcs_store.db.read.selection import read_pins, read_samples, select_documents
from afcs_store.export.job import Job
from afcs_store.export.select import budget
from afcs_store.export.select.delta import Earlier
from afcs_store.export.select.idset import id_set, is_in
from afcs_store.export.select.ranking import OVER_CAP, rank
from afcs_store.export.select.shuffle import is_duplicate, random_keys, shuffled
from afcs_store.export.select.tally import Tally
from afcs_store.export.streams import Spool, prefetch_map
from afcs_store.hashing import number

PROVENANCE = (
    *("source", "source_id", "title", "language"),
    *("url", "revision_id", "revised_at", "license"),
)
PIECE = 16_384
"""Rows that go to a writer at once, and so the rows of a Parquet row group."""
NEW, EARLIER = 1, 0
"""Priorities before ranking. A text that an earlier release had wins over its copies."""


class Samples:
    """An export's selection, fixed when this is made. Later writes do not change it."""

    def __init__(self, database: Database, job: Job, earlier: Earlier, scratch: Path) -> None:
        self._database, self._job, self._scratch = database, job, scratch
        self._options = options = job.options
        self._earlier = earlier.held | earlier.passed_over
        self.tally = Tally()
        self.documents = Spool(scratch / "documents")
        self.stated = Spool(scratch / "stated")
        """For each batch of `documents`, one row with the facts that its samples state."""
        self.contaminated = Spool(scratch / "contaminated")
        selection = select_documents(
            database, options.recipe, job.sample_formats, job.format.questions_only, options.where
        )
        with self.documents.writing() as write:
            for batch in selection:
                self.tally.selected |= id_set(pc.list_flatten(batch["sample_ids"]))
                write(_with_split(batch, options.validation))
        self.pins = read_pins(database)

    def in_order(self, advance: Callable[[int], None]) -> Iterator[pa.Table]:
        """Yield the release's samples, once. `advance` is called with each count that is read."""
        batches = self._decontaminated(self._read(advance))
        if self._options.is_budgeted:
            batches = prefetch_map(self._ranked, batches)
        batches = self._unique(shuffled(batches, self._scratch / "shuffle"))
        if self._options.is_budgeted:
            batches = shuffled(self._within_budget(batches), self._scratch / "reshuffle")
        for piece in prefetch_map(self._tokenized, _in_pieces(batches), threads=1):
            self.tally.add(piece)
            yield piece

    def _read(self, advance: Callable[[int], None]) -> Iterator[pa.Table]:
        with self.stated.writing() as write:
            for samples in prefetch_map(self._read_batch, self.documents):
                facts = pc.unique(pc.list_flatten(samples["fact_ids"]))
                write(pa.table({"fact_ids": pa.ListArray.from_arrays([0, len(facts)], facts)}))
                advance(len(samples))
                yield samples

    def _read_batch(self, batch: pa.Table) -> pa.Table:
        samples = read_samples(self._database, batch)
        pins = pc.index_in(samples["pin_id"], pa.array(self.pins, pa.int32()))
        models = pa.array([pin["model"] for pin in self.pins.values()], pa.string())
        priorities = np.where(is_in(samples["id"], self._earlier), EARLIER, NEW)
        return (
            join_documents(samples, batch, (*PROVENANCE, "document_key", "split"))
            .append_column("model", models.take(pins))
            .append_column("shuffle_key", pa.array(random_keys(samples, self._options.seed)))
            .append_column("priority", pa.array(priorities, pa.uint64()))
            .append_column("copy", pa.array(np.zeros(len(samples), np.int32)))
        )

    def _decontaminated(self, batches: Iterator[pa.Table]) -> Iterator[pa.Table]:
        if (benchmarks := self._job.benchmarks) is None:
            yield from batches
            return
        with self.contaminated.writing() as report:
            for samples in batches:
                report(found := benchmarks.search(samples))
                yield self._drop(samples, np.isin(samples["id"], found["id"]), "contaminated")

    def _ranked(self, samples: pa.Table) -> pa.Table:
        # Only the counts are kept, so that the ids take no room on disk.
        samples = self._tokenized(samples).select(samples.column_names)
        priorities = np.asarray(samples["priority"]).copy()
        is_new = priorities == NEW
        priorities[is_new] = rank(samples.filter(is_new), self._options)
        return samples.drop_columns("priority").append_column("priority", pa.array(priorities))

    def _unique(self, batches: Iterable[pa.Table]) -> Iterator[pa.Table]:
        for samples in batches:
            samples = self._drop(samples, is_duplicate(samples), "duplicate")
            yield self._drop(samples, np.asarray(samples["priority"]) == EARLIER, "not_new")

    def _within_budget(self, batches: Iterable[pa.Table]) -> Iterator[pa.Table]:
        waiting, ranked = Spool(self._scratch / "waiting"), Spool(self._scratch / "ranked")
        with waiting.writing() as write_all, ranked.writing() as write_ranks:
            for samples in batches:
                self.tally.eligible |= id_set(samples["id"])
                is_over = np.asarray(samples["priority"]) == OVER_CAP
                write_all(samples := self._drop(samples, is_over, "over_document_share"))
                write_ranks(budget.for_training(samples).select(["format", "tokens", "priority"]))
        quotas = budget.allot(ranked, self._options) if self.tally.eligible else []
        for samples in waiting.drain():
            for quota in quotas:
                yield from budget.copies(samples, quota, self._options.seed)

    def _tokenized(self, samples: pa.Table) -> pa.Table:
        return self._job.tokenizer.tokenize(samples) if self._job.tokenizer else samples

    def _drop(self, samples: pa.Table, mask: NDArray[np.bool_], reason: str) -> pa.Table:
        if not mask.any():
            return samples
        self.tally.dropped[reason] += int(mask.sum())
        return samples.filter(~mask)


def join_documents(rows: pa.Table, documents: pa.Table, columns: tuple[str, ...]) -> pa.Table:
    """Give rows these columns of their documents."""
    places = pc.index_in(rows["document_id"], documents["document_id"].combine_chunks())
    for name in columns:
        rows = rows.append_column(name, documents[name].take(places))
    return rows


def _with_split(documents: pa.Table, validation: float) -> pa.Table:
    """Add each document's split. The seed plays no part, so it is the same in every release."""
    names = zip(documents["source"].to_pylist(), documents["source_id"].to_pylist(), strict=True)
    keys = np.array([number("document", *name) for name in names])
    splits = pc.if_else(keys < validation * 2**63, "validation", "train")
    return documents.append_column("document_key", pa.array(keys)).append_column("split", splits)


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
