"""One pass over a stream of records: sorts out what needs saving, and hands it on in batches."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, nullcontext
from itertools import islice
from uuid import uuid4

from afcs_store.db.core import declarations
from afcs_store.db.driver import Database
from afcs_store.db.write import bill, documents, ingests
from afcs_store.db.write.documents import Stored, identity, is_newer
from afcs_store.db.write.ingests import Seen, Sighting
from afcs_store.db.write.moves import Vanished
from afcs_store.ingest.mirror import Extent, absent
from afcs_store.ingest.pool import Pool
from afcs_store.ingest.report import Bill, IngestReport
from afcs_store.ingest.saving import Arrival, Saved, Terms, remove_absent
from afcs_store.sources.page import OWN_SOURCE
from afcs_store.sources.record import Fault, Parsed, Record, Skip
from afcs_store.synthesis.recipes.declaring import Declaration

BATCH_RECORDS = 128
BATCH_CHARACTERS = 1_000_000


class Ingest:
    def __init__(
        self,
        database: Database,
        recipes: Sequence[str],
        dry_run: bool = False,
        progress: Callable[[IngestReport], None] | None = None,
        declared: Mapping[str, Declaration] | None = None,
    ) -> None:
        self._database = database
        self._terms = Terms(uuid4(), recipes, dry_run, declared or {})
        self._pool = Pool(database, self._terms, self._count)
        self._progress = progress
        self._report = Bill() if dry_run else IngestReport()
        self._effects: bill.Effects = Counter()
        self._seen = Seen()
        self._batch: list[Record] = []
        self._batch_characters = 0
        self._extents: dict[str, Extent] = defaultdict(Extent)
        self._vanished: dict[str, Vanished] = {}
        self._moved: set[int] = set()
        self._is_read = False

    def run(
        self,
        found: Iterable[Record | Skip | Fault],
        mirror: bool = False,
        named_source: str | None = None,
    ) -> IngestReport:
        report, terms = self._report, self._terms
        presence = nullcontext() if terms.dry_run else ingests.under_way(self._database, terms.id)
        with presence, closing(self._seen), self._pool:
            for each in found:
                if isinstance(each, Record):
                    self._take(each)
                else:
                    report.pass_over(each)
            self._flush()
            self._is_read = True
            for record in self._seen.aside():
                self._queue(record)
            self._flush()
            self._pool.wait()
            if mirror and report.can_mirror:
                for source in self._extents:
                    self._mirror(source, is_shared=source == OWN_SOURCE and not named_source)
        if isinstance(report, Bill):
            self._add_up(report)
        return report

    def _take(self, record: Record) -> None:
        if cause := documents.unstorable(record):
            self._report.pass_over(Fault(record.place, cause))
            return
        revision = f"{record.revision_id} {record.revised_at}"
        sighting = Sighting(record.place, revision, record.fingerprint)
        if earlier := self._seen.last(*identity(record)):
            if clash := _clash(record.source_id, earlier, sighting):
                self._report.pass_over(clash)
                return
            self._flush()  # so that the two are saved in the order that they came in
            self._pool.wait()
        self._seen.note(*identity(record), sighting)
        self._extents[record.source].add(record)
        self._queue(record)

    def _queue(self, record: Record) -> None:
        self._batch.append(record)
        self._batch_characters += record.size
        if len(self._batch) == BATCH_RECORDS or self._batch_characters >= BATCH_CHARACTERS:
            self._flush()

    def _flush(self) -> None:
        if fresh := list(self._fresh(self._batch)):
            self._pool.save(fresh)
        self._batch, self._batch_characters = [], 0
        if self._progress:
            self._progress(self._report)

    def _fresh(self, batch: list[Record]) -> Iterator[Arrival]:
        """The records that need saving. This is also how a killed ingest resumes."""
        with self._database.begin() as connection:
            known = documents.find(connection, map(identity, batch))
        for record in batch:
            stored = known.get(identity(record))
            if not stored:
                yield Arrival(record, self._former_ids(record))
            elif self._needs_saving(record, stored):
                yield Arrival(record)

    def _needs_saving(self, record: Record, stored: Stored) -> bool:
        """Counts a record that does not."""
        if stored.keeps_out(record.revision_id):
            self._report.kept_out += 1
        elif is_newer(stored, record):
            self._report.older += 1
        elif stored.absent_at and not self._extents[record.source].is_later_than(stored.absent_at):
            # Only a later dump brings a page back, and a dump's time is known at its end.
            if self._is_read:
                self._report.kept_out += 1
            else:
                self._seen.put_aside(record)
        elif not stored.is_same(record.fingerprint, self._terms.recipes):
            return True
        elif stored.removed and not isinstance(skip := record.parse(), Parsed):
            self._report.pass_over(skip)
        else:
            self._report.unchanged += 1
        return False

    def _former_ids(self, record: Record) -> list[str]:
        """The ids that a record would have had in files that are gone, if a path is its id."""
        if not record.address or not record.source_id.startswith(record.address):
            return []
        if record.source not in self._vanished:
            with self._database.begin() as connection:
                self._vanished[record.source] = Vanished(connection, record.source)
        row = record.source_id.removeprefix(record.address)
        return [file + row for file in self._vanished[record.source].like(record.address)]

    def _count(self, saved: Saved) -> None:
        self._report.add(saved.report)
        self._effects += saved.effects
        self._moved |= saved.moved

    def _mirror(self, source: str, *, is_shared: bool) -> None:
        extent = self._extents[source]
        # A store that is ahead of the dump also has pages that were made after it.
        is_old = bool(self._report.older)
        found = absent(
            self._database, self._seen, source, extent, is_shared=is_shared, is_old=is_old
        )
        missing = (each for each in found if each[0] not in self._moved)  # as in a dry run
        while batch := list(islice(missing, BATCH_RECORDS)):
            gone = [id for id, is_gone in batch if is_gone]
            self._report.spared += len(batch) - len(gone)
            self._count(remove_absent(self._database, gone, extent.newest, self._terms))

    def _add_up(self, report: Bill) -> None:
        report.facts_retired = bill.total(self._effects, "facts")
        report.samples_retired = bill.total(self._effects, "samples")
        report.segments_to_extract = bill.total(self._effects, "to_extract")
        with declarations.rehearsal(self._database, self._terms.declared) as connection:
            if cost := bill.estimate(connection, self._effects):
                report.calls, report.prompt_tokens, report.output_tokens = cost


def _clash(id: str, earlier: Sighting, later: Sighting) -> Skip | Fault | None:
    """Why an id that comes again in one ingest is passed over, unless it is another revision."""
    if earlier.revision != later.revision:
        return None
    if earlier.fingerprint == later.fingerprint:
        return Skip("repeated record")
    cause = f"the id {id!r} is taken by another text, at {earlier.place}"
    return Fault(later.place, f"{cause}; give each its own id, or ingest it apart with --source")
