"""Parses a batch of records and saves it in one transaction. Any process can do this."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple
from uuid import UUID

from afcs_store.db.core import declarations
from afcs_store.db.derived import entities
from afcs_store.db.driver import Connection, Database, first_line, is_database_fault
from afcs_store.db.write import bill, documents, moves, ranking, removals
from afcs_store.db.write.documents import Incoming, Stored, identity
from afcs_store.document.tree import Document
from afcs_store.ingest.report import IngestReport
from afcs_store.sources.record import Fault, Parsed, Record, Skip
from afcs_store.synthesis.recipes.declaring import Declaration


class Terms(NamedTuple):
    """What holds for a whole ingest."""

    id: UUID
    recipes: Sequence[str]
    dry_run: bool
    declared: Mapping[str, Declaration]
    """The user's own recipes, which a dry run has not stored."""


class Arrival(NamedTuple):
    record: Record
    former_ids: Sequence[str] = ()
    """The ids that it may be stored under, if its file has been moved."""


class Ready(NamedTuple):
    arrival: Arrival
    incoming: Incoming


@dataclass
class Saved:
    report: IngestReport = field(default_factory=IngestReport)
    effects: bill.Effects = field(default_factory=Counter)
    """Counted only in a dry run."""
    moved: set[int] = field(default_factory=set)
    """The documents whose files were found at a new place."""


def save_records(database: Database, arrivals: Sequence[Arrival], terms: Terms) -> Saved:
    saved = Saved()
    batch = []
    for arrival in arrivals:
        record = arrival.record
        parse = record.parse()
        if isinstance(parse, Parsed):
            saved.report.left_out.update(parse.left_out)
            file = record.address if record.revision_id is None else None
            batch.append(Ready(arrival, Incoming(parse.document, record.fingerprint, file)))
            continue
        saved.report.pass_over(parse)
        if isinstance(parse, Skip):
            batch.append(Ready(arrival, _removal(record, parse)))
    if batch:
        _save(database, batch, terms, saved)
    return saved


def remove_absent(database: Database, ids: list[int], at: datetime | None, terms: Terms) -> Saved:
    """Remove documents that a dump of this time lacks."""
    saved = Saved()
    with _transaction(database, terms, saved, lambda _: ids) as connection:
        saved.report.removed = removals.remove(connection, ids, "mirror", at)
    return saved


def _save(database: Database, batch: list[Ready], terms: Terms, saved: Saved) -> None:
    """Store a batch. If that fails, store its records one by one to find the faulty one."""
    incoming = [each.incoming for each in batch]
    moved = _moved(database, batch)

    def ids(connection: Connection) -> list[int]:
        known = documents.find(connection, (identity(each.document) for each in incoming))
        return [stored.id for stored in (*known.values(), *(old for old, _ in moved))]

    try:
        with _transaction(database, terms, saved, ids) as connection:
            if moved:
                moves.follow(connection, moved)
            written = documents.save(connection, incoming, terms.recipes, terms.id)
    except Exception as error:
        if is_database_fault(error):
            raise
        if len(batch) == 1:
            cause = f"could not be stored ({first_line(error)}); correct or remove it"
            saved.report.pass_over(Fault(batch[0].arrival.record.place, cause))
            return
        for each in batch:
            _save(database, [each], terms, saved)
    else:
        if not terms.dry_run:
            entities.reroute(database, written.rerouted)
            ranking.update(database, written.ids)
        saved.moved.update(old.id for old, _ in moved)
        for change, count in written.changes.items():
            setattr(saved.report, change, getattr(saved.report, change) + count)


def _moved(database: Database, batch: list[Ready]) -> list[tuple[Stored, Incoming]]:
    candidates = [(new, arrival.former_ids) for arrival, new in batch if arrival.former_ids]
    if not candidates:
        return []
    with database.begin() as connection:
        found = [(moves.origin(connection, new, ids), new) for new, ids in candidates]
    return [(old, new) for old, new in found if old]


@contextmanager
def _transaction(
    database: Database, terms: Terms, saved: Saved, ids: Callable[[Connection], list[int]]
) -> Iterator[Connection]:
    """A transaction. In a dry run, its effects are counted and it is rolled back."""
    if not terms.dry_run:
        with database.begin() as connection:
            yield connection
        return
    with declarations.rehearsal(database, terms.declared) as connection:
        before = bill.standing(connection, ids(connection))
        yield connection
        saved.effects += bill.effects(before, bill.standing(connection, ids(connection)))


def _removal(record: Record, skip: Skip) -> Incoming:
    nothing = Document(
        source=record.source,
        source_id=record.source_id,
        title=skip.redirect.title if skip.redirect else "",
        text="",
        units=(),
        revision_id=record.revision_id,
        revised_at=record.revised_at,
    )
    target = skip.redirect.target if skip.redirect else None
    return Incoming(nothing, record.fingerprint, is_removal=True, redirect_to=target)
