"""Takes records into the store: skips what is unchanged, parses the rest on every core, saves."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from operator import call

from afcs_store.db import bill, documents, ingests
from afcs_store.db.documents import Incoming
from afcs_store.db.driver import Connection, Database
from afcs_store.document.tree import Document
from afcs_store.sources.record import Fault, Parsed, Record, Skip

BATCH = 64
FAULTS_KEPT = 1000
MAX_PROCESSES = 16
"""More would only wait for the one process that writes."""

Parse = Parsed | Skip | Fault


@dataclass
class IngestReport:
    """Counts of documents, except where the name says otherwise."""

    new: int = 0
    changed: int = 0
    unchanged: int = 0
    older: int = 0
    """Passed over, because the store has a newer revision."""
    removed: int = 0
    failed: int = 0
    faults: list[Fault] = field(default_factory=list)
    """The first thousand of the failures."""
    skipped: Counter[str] = field(default_factory=Counter)
    """Pages that are no articles, by reason."""
    left_out: Counter[str] = field(default_factory=Counter)
    """Parts of documents that will make no facts, by reason."""


@dataclass
class Bill(IngestReport):
    """What an ingest would do. The costs are `None` until the store has averages of its own."""

    facts_retired: int = 0
    samples_retired: int = 0
    segments_to_extract: int = 0
    calls: int | None = None
    prompt_tokens: int | None = None
    output_tokens: int | None = None


class Ingest:
    """One pass over a stream of records. A `Bill` as its report makes it a dry run."""

    def __init__(
        self,
        database: Database,
        recipes: Sequence[str],
        report: IngestReport,
        progress: Callable[[IngestReport], None] | None = None,
    ) -> None:
        self._database = database
        self._recipes = recipes
        self._report = report
        self._progress = progress
        self._effects: Counter[str] = Counter()

    def run(self, found: Iterable[Record | Skip | Fault], *, mirror: bool = False) -> None:
        with ingests.under_way(self._database), closing(ingests.Seen()) as seen:
            # Each batch is saved while the next is being parsed.
            records: list[Record] = []
            parses: Iterable[Parse] = ()
            for batch in _batches(self._records(found, seen)):
                if not {_identity(each) for each in records}.isdisjoint(map(_identity, batch)):
                    self._save(records, parses)
                    records, parses = [], ()
                fresh = self._fresh(batch)
                started = _parse(fresh)
                self._save(records, parses)
                records, parses = fresh, started
            self._save(records, parses)
            if mirror and not self._report.failed:
                for ids in seen.absent(self._database):
                    with self._transaction(ids) as connection:
                        self._report.removed += documents.remove(connection, ids)
        if isinstance(self._report, Bill):
            self._add_up(self._report)

    def _records(
        self, found: Iterable[Record | Skip | Fault], seen: ingests.Seen
    ) -> Iterator[Record]:
        for each in found:
            if not isinstance(each, Record):
                self._pass_over(each)
                continue
            earlier = seen.note(
                each.source, each.source_id, each.file, each.place, each.fingerprint
            )
            if not earlier or each.revision_id is not None:  # revisions say which one is meant
                yield each
            elif earlier[1] == each.fingerprint:
                self._pass_over(Skip("repeated record"))
            else:
                cause = f"the id {each.source_id!r} is taken by another text, at {earlier[0]}"
                self._pass_over(Fault(each.place, f"{cause}; give each record its own id"))

    def _pass_over(self, found: Skip | Fault) -> None:
        if isinstance(found, Skip):
            self._report.skipped[found.reason] += 1
            return
        self._report.failed += 1
        if len(self._report.faults) < FAULTS_KEPT:
            self._report.faults.append(found)

    def _fresh(self, batch: list[Record]) -> list[Record]:
        """The records that need parsing. This is also how a killed ingest resumes."""
        with self._database.begin() as connection:
            known = documents.find(connection, map(_identity, batch))
        fresh = []
        for record in batch:
            stored = known.get(_identity(record))
            if stored and stored.is_newer_than(record):
                self._report.older += 1
            elif stored and stored.is_same(record.fingerprint, self._recipes):
                self._report.unchanged += 1
            else:
                fresh.append(record)
        return fresh

    def _save(self, records: list[Record], parses: Iterable[Parse]) -> None:
        batch = []
        for record, parse in zip(records, parses, strict=True):
            if isinstance(parse, Parsed):
                self._report.left_out.update(parse.left_out)
                batch.append(Incoming(parse.document, record.fingerprint))
                continue
            self._pass_over(parse)
            if isinstance(parse, Skip):
                batch.append(Incoming(_tombstone(record), record.fingerprint, is_removal=True))
        if batch:
            with self._transaction(records=records) as connection:
                changes = documents.save(connection, batch, self._recipes)
            for change, count in changes.items():
                setattr(self._report, change, getattr(self._report, change) + count)
        if self._progress:
            self._progress(self._report)

    @contextmanager
    def _transaction(
        self, ids: Sequence[int] = (), records: Sequence[Record] = ()
    ) -> Iterator[Connection]:
        """A dry run makes the same writes, looks at their effects, and rolls them back."""

        def standing() -> bill.Standing:
            known = documents.find(connection, map(_identity, records)).values()
            return bill.standing(connection, [*ids, *(stored.id for stored in known)])

        with self._database.connect() as connection, connection.begin() as transaction:
            before = standing() if isinstance(self._report, Bill) else None
            yield connection
            if before is not None:
                self._effects += bill.effects(before, standing())
                transaction.rollback()

    def _add_up(self, report: Bill) -> None:
        report.facts_retired = self._effects["facts_retired"]
        report.samples_retired = self._effects["samples_retired"]
        report.segments_to_extract = self._effects["segments_to_extract"]
        with self._database.begin() as connection:
            if cost := bill.estimate(connection, self._effects):
                report.calls, report.prompt_tokens, report.output_tokens = cost


def _identity(record: Record) -> documents.Identity:
    return record.source, record.source_id


def _batches(records: Iterable[Record]) -> Iterator[list[Record]]:
    """Runs of records in which no document comes twice."""
    batch: dict[documents.Identity, Record] = {}
    for record in records:
        if len(batch) == BATCH or _identity(record) in batch:
            yield list(batch.values())
            batch = {}
        batch[_identity(record)] = record
    yield list(batch.values())


def _parse(records: list[Record]) -> Iterable[Parse]:
    """Start parsing. A few records are not worth starting processes for."""
    parsers = [record.parse for record in records]
    if len(parsers) < BATCH * 3 // 4:
        return map(call, parsers)
    import loky  # unlike multiprocessing, it needs no `__main__` guard in the caller's script

    pool = loky.get_reusable_executor(min(loky.cpu_count(), MAX_PROCESSES))
    parses: Iterable[Parse] = pool.map(call, parsers, chunksize=4)
    return parses


def _tombstone(record: Record) -> Document:
    """What is kept of a page that is no longer an article, so that no older revision returns."""
    return Document(
        source=record.source,
        source_id=record.source_id,
        title="",
        text="",
        units=(),
        revision_id=record.revision_id,
        revised_at=record.revised_at,
    )
