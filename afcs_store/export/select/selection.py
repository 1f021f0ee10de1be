"""Fix which samples an export may hold, and read them without those that would leak."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from afcs_store.db.driver import Database
from afcs_store.db.read.selection import (
    read_cited,
    read_facts,
    read_pins,
    read_samples,
    select_documents,
)
from afcs_store.export.files.manifest import public_name
from afcs_store.export.job import Job
from afcs_store.export.select.decontamination import MATCHES, contaminated
from afcs_store.export.select.delta import Earlier
from afcs_store.export.select.idset import id_set, is_in
from afcs_store.export.select.shuffle import random_keys
from afcs_store.export.select.tally import Tally
from afcs_store.export.streams import Spool, among, prefetch_map
from afcs_store.hashing import number

PROVENANCE = (
    *("source", "source_id", "title", "language"),
    *("url", "revision_id", "revised_at", "license"),
)
ADDRESS = re.compile(r"/.*\.|(/[^/]+){3}|\w+://")
"""The ids that are a file's path or URL. One such as `/m/0abc` is neither."""
NEW, EARLIER = 1, 0
"""Priorities before ranking. A text that an earlier release had wins over its copies."""


class Selection:
    """An export's selection, fixed when this is made. Later writes do not change it."""

    def __init__(self, database: Database, job: Job, earlier: Earlier, scratch: Path) -> None:
        self._database, self._job = database, job
        self._options = options = job.options
        self._earlier = earlier.held | earlier.passed_over
        self.tally = Tally()
        self.documents = Spool(scratch / "documents")
        self.stated = Spool(scratch / "stated")
        """For each batch of `documents`, one row with the facts that its samples state."""
        self.cited = Spool(scratch / "cited")
        """The other documents that samples draw on."""
        self.contaminated = Spool(scratch / "contaminated")
        selection = select_documents(
            database, options.recipe, job.sample_formats, job.format.questions_only, options.where
        )
        with self.documents.writing() as write:
            for batch in selection:
                self.tally.selected |= id_set(pc.list_flatten(batch["sample_ids"]))
                write(_for_release(batch, options.validation))
        self.pins = read_pins(database)

    def read(self, advance: Callable[[int], None]) -> Iterator[pa.Table]:
        """Yield the samples, once. `advance` is called with each count that is read."""
        with (
            self.stated.writing() as write_stated,
            self.cited.writing() as write_cited,
            self.contaminated.writing() as write_matches,
        ):
            for samples, cited, matches in prefetch_map(self._read_batch, self.documents):
                advance(len(samples))
                facts = _fact_ids(samples)
                in_one_row = pa.ListArray.from_arrays([0, len(facts)], facts)
                write_stated(pa.table({"fact_ids": in_one_row}))
                write_cited(cited)
                write_matches(matches)
                self.tally.contaminated |= id_set(matches["id"])
                samples = self.tally.drop(
                    samples, among(samples["id"], matches["id"]), "contaminated"
                )
                samples = self.tally.drop(samples, _spans_splits(samples, cited), "in_both_splits")
                if len(samples):
                    yield samples

    def _read_batch(self, batch: pa.Table) -> tuple[pa.Table, pa.Table, pa.Table]:
        """Some documents' samples, the other documents that they cite, and their contamination."""
        samples = read_samples(self._database, batch)
        pins = pc.index_in(samples["pin_id"], pa.array(self.pins, pa.int32()))
        models = pa.array([public_name(pin["model"]) for pin in self.pins.values()], pa.string())
        priorities = np.where(is_in(samples["id"], self._earlier), EARLIER, NEW)
        samples = (
            join_documents(samples, batch, (*PROVENANCE, "document_key", "split"))
            .append_column("model", models.take(pins))
            .append_column("shuffle_key", pa.array(random_keys(samples, self._options.seed)))
            .append_column("priority", pa.array(priorities, pa.uint64()))
            .append_column("copy", pa.array(np.zeros(len(samples), np.int32)))
        )
        cited = _for_release(read_cited(self._database, batch), self._options.validation)
        return samples, cited, self._matches(batch, samples, cited)

    def _matches(self, batch: pa.Table, samples: pa.Table, cited: pa.Table) -> pa.Table:
        if self._job.benchmarks is None:
            return MATCHES.empty_table()
        level, facts = self._options.decontaminate_level, None
        if level != "question":
            facts = read_facts(self._database, batch, _fact_ids(samples).to_pylist())
            facts = join_documents(facts, batch, ("title",))
        return contaminated(self._job.benchmarks, level, samples, facts, cited)

    def credit_cited(self) -> None:
        """Add to the tally's documents the others that its samples draw on."""
        for cited in self.cited:
            is_used = is_in(cited["sample_id"], self.tally.samples)
            self.tally.documents |= id_set(cited["document_id"].filter(is_used))


def join_documents(rows: pa.Table, documents: pa.Table, columns: tuple[str, ...]) -> pa.Table:
    """Give rows these columns of their documents."""
    places = pc.index_in(rows["document_id"], documents["document_id"].combine_chunks())
    for name in columns:
        rows = rows.append_column(name, documents[name].take(places))
    return rows


def _for_release(documents: pa.Table, validation: float) -> pa.Table:
    """Add each document's split, and keep the folders of local files out of their ids.

    The seed plays no part in the split, so it is the same in every release.
    """
    ids = documents["source_id"].to_pylist()
    names = zip(documents["source"].to_pylist(), ids, strict=True)
    keys = np.array([number("document", *name) for name in names], np.int64)
    public = [public_name(id) if ADDRESS.match(id) else id for id in ids]
    return (
        documents.drop_columns("source_id")
        .append_column("source_id", pa.array(public, pa.string()))
        .append_column("document_key", pa.array(keys))
        .append_column("split", pc.if_else(keys < validation * 2**63, "validation", "train"))
    )


def _fact_ids(samples: pa.Table) -> pa.Array:
    return pc.unique(pc.list_flatten(samples["fact_ids"]))


def _spans_splits(samples: pa.Table, cited: pa.Table) -> NDArray[np.bool_]:
    """Which samples draw on a document of the other split."""
    places = pc.index_in(cited["sample_id"], samples["id"].combine_chunks())
    is_other = pc.not_equal(samples["split"].take(places), cited["split"])
    return among(samples["id"], cited["sample_id"].filter(is_other))
