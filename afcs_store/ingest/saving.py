"""Parses a batch of records and saves it in one transaction. Any process can do this."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple
from uuid import UUID

from afcs_store.db.core import declarations
from afcs_store.db.driver import Connection, Database, first_line, is_database_fault
from afcs_store.db.write import bill, documents
from afcs_store.db.write.documents import Incoming, identity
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


@dataclass
class Saved:
    report: IngestReport = field(default_factory=IngestReport)
    effects: bill.Effects = field(default_factory=Counter)
    """Counted only in a dry run."""


def save_records(database: Database, records: Sequence[Record], terms: Terms) -> Saved:
    saved = Saved()
    batch: list[tuple[str, Incoming]] = []
    for record in records:
        parse = record.parse()
        if isinstance(parse, Parsed):
            saved.report.left_out.update(parse.left_out)
            batch.append((record.place, Incoming(parse.document, record.fingerprint)))
            continue
        saved.report.pass_over(parse)
        if isinstance(parse, Skip):
            batch.append((record.place, _removal(record)))
    if batch:
        _save(database, batch, terms, saved)
    return saved


def remove_documents(database: Database, ids: list[int], terms: Terms) -> Saved:
    saved = Saved()
    with _transaction(database, terms, saved, lambda _: ids) as connection:
        saved.report.removed = documents.remove(connection, ids)
    return saved


def _save(
    database: Database, batch: list[tuple[str, Incoming]], terms: Terms, saved: Saved
) -> None:
    """Store a batch. If that fails, store its records one by one to find the faulty one."""
    incoming = [each for _, each in batch]

    def ids(connection: Connection) -> list[int]:
        known = documents.find(connection, (identity(each.document) for each in incoming))
        return [stored.id for stored in known.values()]

    try:
        with _transaction(database, terms, saved, ids) as connection:
            changes = documents.save(connection, incoming, terms.recipes, terms.id)
    except Exception as error:
        if is_database_fault(error):
            raise
        if len(batch) == 1:
            cause = f"could not be stored ({first_line(error)}); correct or remove it"
            saved.report.pass_over(Fault(batch[0][0], cause))
            return
        for each in batch:
            _save(database, [each], terms, saved)
    else:
        for change, count in changes.items():
            setattr(saved.report, change, getattr(saved.report, change) + count)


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


def _removal(record: Record) -> Incoming:
    nothing = Document(
        source=record.source,
        source_id=record.source_id,
        title="",
        text="",
        units=(),
        revision_id=record.revision_id,
        revised_at=record.revised_at,
    )
    return Incoming(nothing, record.fingerprint, is_removal=True)
