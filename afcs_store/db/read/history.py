"""Documents, facts and samples as they are stored, with the retired rows that the views hide."""

from collections.abc import Iterable
from datetime import datetime
from typing import Literal

from msgspec import Struct

from afcs_store.db.driver import Connection, run
from afcs_store.synthesis.records import Status

State = Literal["current", "retired", "superseded", "rejected", "dropped"]
"""An edit or a lost verdict retires, `redo` supersedes, a user rejects, and a check drops."""


class DocumentRow(Struct, frozen=True):
    id: int
    source: str
    source_id: str
    title: str
    language: str
    url: str | None
    revision_id: int | None
    revised_at: datetime | None
    recipes: list[str]
    removed: bool


class FactRow(Struct, frozen=True, gc=False):
    """A fact whose segment has retired has no section and no offsets."""

    id: int
    document_id: int
    segment_id: int
    recipe: str
    section_type: str | None
    section_path: list[str] | None
    subject: str
    predicate: str
    value: str
    value_type: str
    statement: str
    evidence: str
    char_start: int | None
    char_end: int | None
    status: Status
    score: float | None
    reason: str | None
    state: State
    covered: bool
    """Whether a current sample states it."""
    revision_id: int | None
    """The last revision that held its evidence."""
    pin_id: int


class SampleRow(Struct, frozen=True):
    id: int
    document_id: int
    recipe: str
    format: str
    text: str
    tokens: int
    state: State
    dropped: str | None
    fact_ids: list[int]
    """The facts that it was checked to state."""
    written_from: list[int]
    pin_id: int
    release_ids: list[str]


_DOCUMENTS = """
    SELECT id, source, source_id, title, language, url, revision_id, revised_at, recipes, removed
    FROM afcs.documents WHERE id = ANY(%(ids)s) ORDER BY id
"""
_FACTS = """
    SELECT f.id, s.document_id, s.id, f.recipe, u.section_type, u.section_path,
           f.subject, f.predicate, f.value, f.value_type, f.statement,
           substr(s.text, f.start + 1, f."end" - f.start),
           u.char_start + s.start + f.start, u.char_start + s.start + f."end",
           afcs.status(f.rejected, v.status), v.score::numeric::float8, v.reason,
           CASE WHEN f.superseded THEN 'superseded' WHEN u.id IS NULL THEN 'retired'
                ELSE 'current' END,
           (SELECT true FROM afcs.sample_facts WHERE fact_id = f.id LIMIT 1) IS NOT NULL,
           CASE WHEN u.id IS NOT NULL THEN d.revision_id ELSE (
               SELECT e.old_revision_id
               FROM afcs.edited_segments shift JOIN afcs.edits e ON e.id = shift.edit_id
               WHERE shift.segment_id = s.id ORDER BY e.id DESC LIMIT 1
           ) END,
           f.pin_id
    FROM afcs.facts f
    JOIN afcs.segments s ON s.id = f.segment_id
    JOIN afcs.documents d ON d.id = s.document_id
    LEFT JOIN afcs.units u ON u.id = s.unit_id
    LEFT JOIN afcs.verdicts v ON v.fact_id = f.id AND v.context = afcs.short(s.context)
    WHERE f.id = ANY(%(ids)s)
    ORDER BY u.char_start + s.start, f.start, f.id
"""
# A release's ids lie in sorted parts, of which only one can hold a given sample.
_SAMPLES = """
    SELECT id, document_id, recipe, format, text, tokens,
           CASE WHEN current THEN 'current' WHEN rejected THEN 'rejected'
                WHEN dropped IS NOT NULL THEN 'dropped' WHEN superseded THEN 'superseded'
                ELSE 'retired' END,
           dropped, states, written_from, pin_id,
           ARRAY(
               SELECT r.id FROM afcs.releases r
               WHERE r.exported_at IS NOT NULL AND s.id = ANY((
                   SELECT sample_ids FROM afcs.release_samples
                   WHERE release_id = r.id AND role = 'held' AND first_id <= s.id
                   ORDER BY first_id DESC LIMIT 1
               )::bigint[])
               ORDER BY r.exported_at
           )
    FROM afcs.samples s WHERE id = ANY(%(ids)s)
    ORDER BY current DESC, rejected DESC, dropped IS NOT NULL, id
"""


def documents(connection: Connection, ids: Iterable[int]) -> list[DocumentRow]:
    return [DocumentRow(*row) for row in run(connection, _DOCUMENTS, ids=list(ids))]


def facts(connection: Connection, ids: Iterable[int]) -> list[FactRow]:
    return [FactRow(*row) for row in run(connection, _FACTS, ids=list(ids))]


def samples(connection: Connection, ids: Iterable[int]) -> list[SampleRow]:
    return [SampleRow(*row) for row in run(connection, _SAMPLES, ids=list(ids))]
