"""Lineage: from a sample back to its evidence, and from a fact on to the releases that hold it."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from msgspec import Struct

from afcs_store.db.driver import Connection, Database, column, run, snapshot
from afcs_store.db.read import history
from afcs_store.db.read.history import DocumentRow, FactRow, SampleRow
from afcs_store.errors import UsageError


class VerdictRow(Struct, frozen=True):
    fact_id: int
    status: str
    score: float | None
    reason: str | None
    latest: bool
    """Whether it was given in the context that the fact's segment had last."""
    pin_id: int


class AuditRow(Struct, frozen=True):
    """What the judge of `afcs audit` said of a fact or a sample."""

    fact_id: int | None
    sample_id: int | None
    verdict: str
    judge: str


class SourceText(Struct, frozen=True):
    """A segment that a sample was written from, in a recipe that has no facts."""

    segment_id: int
    document_id: int
    text: str
    current: bool


class PinRow(Struct, frozen=True):
    id: int
    recipe: str
    model: str
    verifier: str
    prompts: dict[str, str]
    options: dict[str, Any]


class ReleaseRow(Struct, frozen=True):
    id: str
    folder: str
    exported_at: datetime


class Trace(Struct, frozen=True, kw_only=True):
    """Some samples and facts, and every row that their ids refer to."""

    samples: list[SampleRow]
    facts: list[FactRow]
    verdicts: list[VerdictRow]
    audits: list[AuditRow]
    texts: list[SourceText]
    documents: list[DocumentRow]
    pins: list[PinRow]
    releases: list[ReleaseRow]


# A sample stores one mention of what it states, so a fact's twins are looked for too.
_SAMPLES_OF = """
    WITH twins AS MATERIALIZED (
        SELECT array_agg(f.id) AS ids FROM afcs.segments s
        CROSS JOIN LATERAL (SELECT * FROM afcs.facts WHERE segment_id = s.id OFFSET 0) f
        WHERE s.document_id = %(document)s
          AND (f.gist, f.recipe) IN (SELECT gist, recipe FROM afcs.facts WHERE id = ANY(%(ids)s))
    )
    SELECT id FROM afcs.samples, twins
    WHERE document_id = %(document)s
      AND (states && twins.ids OR dropped IS NOT NULL AND written_from && %(ids)s::bigint[])
    UNION SELECT sample_id FROM afcs.sample_facts WHERE fact_id = ANY(%(ids)s)
"""
_TEXTS = """
    SELECT g.id, g.document_id, g.text, g.unit_id IS NOT NULL
    FROM afcs.samples s, unnest(s.segment_ids) WITH ORDINALITY used (id, position)
    JOIN afcs.segments g ON g.id = used.id
    WHERE s.id = %(id)s AND s.written_from = '{}' ORDER BY position
"""
_ON_PATHS = """
    SELECT visited.document_id FROM afcs.samples s
    JOIN afcs.paths p USING (document_id, recipe, basis)
    JOIN afcs.path_documents visited ON visited.path_id = p.id
    WHERE s.id = ANY(%(ids)s)
"""
_VERDICTS = """
    SELECT f.id, v.status, v.score::numeric::float8, v.reason,
           v.context = afcs.short(s.context) AS latest, v.pin_id
    FROM afcs.facts f
    JOIN afcs.segments s ON s.id = f.segment_id
    JOIN afcs.verdicts v ON v.fact_id = f.id
    WHERE f.id = ANY(%(ids)s) ORDER BY f.id, latest DESC, v.context
"""
_AUDITS = """
    SELECT fact_id, sample_id, verdict, judge FROM afcs.audits
    WHERE document_id = ANY(%(documents)s) AND kind <> 'source_fact'
      AND (fact_id = ANY(%(facts)s) OR sample_id = ANY(%(samples)s))
"""
_PINS = """
    SELECT id, recipe, model, verifier, prompts, options
    FROM afcs.pins WHERE id = ANY(%(ids)s) ORDER BY id
"""
_RELEASES = """
    SELECT id, folder, exported_at FROM afcs.releases WHERE id = ANY(%(ids)s) ORDER BY exported_at
"""


def of_sample(database: Database, sample_id: int, release_id: str | None = None) -> Trace:
    """The sample, the facts that it states, and the facts or the text that it was written from.

    With an id that was read from a release, give that too: the release may be another store's.
    """
    with snapshot(database) as connection:
        samples = history.samples(connection, [sample_id])
        if release_id is not None and not any(release_id in s.release_ids for s in samples):
            raise _foreign(release_id)
        if not samples:
            raise _unknown("sample", sample_id)
        facts = history.facts(connection, samples[0].fact_ids + samples[0].written_from)
        texts = [SourceText(*row) for row in run(connection, _TEXTS, id=sample_id)]
        return _trace(connection, samples, facts, texts)


def of_fact(database: Database, fact_id: int) -> Trace:
    """The fact, the samples that state it, and the tries at it that were dropped."""
    with snapshot(database) as connection:
        if not (facts := history.facts(connection, [fact_id])):
            raise _unknown("fact", fact_id)
        return forward(connection, facts)


def forward(connection: Connection, facts: list[FactRow], also: Sequence[int] = ()) -> Trace:
    """Trace facts of one document to their samples. `also` adds other samples by id."""
    ids = [fact.id for fact in facts]
    found = column(connection, _SAMPLES_OF, ids=ids, document=facts[0].document_id) if ids else []
    return _trace(connection, history.samples(connection, [*found, *also]), facts, [])


def _trace(
    connection: Connection, samples: list[SampleRow], facts: list[FactRow], texts: list[SourceText]
) -> Trace:
    rows: list[SampleRow | FactRow] = [*samples, *facts]
    owners = [row.document_id for row in rows]
    ids = {"facts": [fact.id for fact in facts], "samples": [sample.id for sample in samples]}
    verdicts = [VerdictRow(*row) for row in run(connection, _VERDICTS, ids=ids["facts"])]
    pin_ids = {row.pin_id for row in rows} | {verdict.pin_id for verdict in verdicts}
    release_ids = {id for sample in samples for id in sample.release_ids}
    visited = column(connection, _ON_PATHS, ids=ids["samples"])
    return Trace(
        samples=samples,
        facts=facts,
        verdicts=verdicts,
        audits=[AuditRow(*row) for row in run(connection, _AUDITS, documents=owners, **ids)],
        texts=texts,
        documents=history.documents(connection, {*visited, *owners}),
        pins=[PinRow(*row) for row in run(connection, _PINS, ids=list(pin_ids))],
        releases=[ReleaseRow(*row) for row in run(connection, _RELEASES, ids=list(release_ids))],
    )


def _unknown(kind: str, id: int) -> UsageError:
    return UsageError(
        f"No {kind} has the id {id}. It may be from another store, or `afcs db prune` has "
        f"deleted it. Look in the {kind}s view."
    )


def _foreign(release_id: str) -> UsageError:
    if not release_id:
        return UsageError(
            "The shard has no manifest to tell which store it is from. "
            "Give it inside its release, or give --no-store."
        )
    return UsageError(
        f"The release {release_id} is not from this store. Set AFCS_HOME or AFCS_DATABASE_URL to "
        "the store that exported it, or give --no-store."
    )
