"""Examples of what went wrong: drops, failures, an audit's findings, conflicts and rejections."""

from collections.abc import Sequence

from msgspec import Struct

from afcs_store.db.core.tallies import FAILURE_REASON
from afcs_store.db.driver import Database, column, run, snapshot
from afcs_store.db.read.browsing import LAST_ID
from afcs_store.db.read.history import FactRow, SampleRow, facts, samples
from afcs_store.db.read.status import Reason
from afcs_store.db.write.rejections import View


class Example(Struct, frozen=True):
    """Something that went wrong, with the ids that lead to its place."""

    key: int
    """Lists go from the highest to the lowest."""
    document_id: int
    title: str
    recipe: str
    text: str
    reason: str
    segment_id: int | None
    fact_id: int | None
    sample_id: int | None


class Audited(Struct, frozen=True):
    recipe: str
    judge: str
    kind: str
    verdict: str
    count: int


class Conflict(Struct, frozen=True):
    entity: str
    verifier: str
    facts: list[FactRow]


# A drop is counted without the detail after its colon. Each of the three tables has an index on
# that, and the remainder of the key tells them apart.
_DROPPED = """
    SELECT key, d.id, d.title, recipe, found.text, reason, segment_id, fact_id, sample_id FROM (
        (SELECT id * 3, document_id, recipe, text, reason, segment_id, NULL::bigint, NULL::bigint
         FROM afcs.drops
         WHERE stage = %(stage)s AND afcs.cause(reason) = %(reason)s
           AND id <= (%(before)s::bigint - 1) / 3
         ORDER BY id DESC LIMIT %(limit)s)
        UNION ALL
        (SELECT DISTINCT ON (v.fact_id) f.id * 3 + 1, s.document_id, f.recipe, f.statement,
                coalesce(v.reason, v.status), NULL, f.id, NULL
         FROM afcs.verdicts v
         JOIN afcs.facts f ON f.id = v.fact_id
         JOIN afcs.segments s ON s.id = f.segment_id
         WHERE v.status <> 'supported' AND afcs.cause(coalesce(v.reason, v.status)) = %(reason)s
           AND %(stage)s <> 'generate' AND v.fact_id <= (%(before)s::bigint - 2) / 3
         ORDER BY v.fact_id DESC LIMIT %(limit)s)
        UNION ALL
        (SELECT id * 3 + 2, document_id, recipe, text, dropped, NULL, NULL, id
         FROM afcs.samples
         WHERE dropped IS NOT NULL AND afcs.cause(dropped) = %(reason)s
           AND %(stage)s = 'generate' AND id <= (%(before)s::bigint - 3) / 3
         ORDER BY id DESC LIMIT %(limit)s)
    ) found (key, document_id, recipe, text, reason, segment_id, fact_id, sample_id)
    JOIN afcs.documents d ON d.id = document_id
    ORDER BY key DESC LIMIT %(limit)s
"""
# The `failures` view is quick only for given documents. A partial index leads to rows that have
# failed, and a document's tally says whether such a failure still stands.
_FAILING = f"""
    SELECT document_id FROM (
        SELECT (SELECT document_id FROM afcs.segments WHERE id = segment_id), error
        FROM afcs.extractions WHERE error IS NOT NULL AND %(stage)s = 'extract'
        UNION ALL
        SELECT (SELECT s.document_id FROM afcs.facts f JOIN afcs.segments s ON s.id = f.segment_id
                WHERE f.id = fact_id), reason
        FROM afcs.verdicts WHERE failed AND %(stage)s = 'verify'
        UNION ALL
        SELECT document_id, dropped FROM afcs.samples WHERE failed AND %(stage)s = 'generate'
    ) once (document_id, error)
    WHERE {FAILURE_REASON} = %(reason)s AND EXISTS (
        SELECT FROM afcs.tallies WHERE document_id = once.document_id
          AND counts ? concat('failures/', %(stage)s::text, '/', %(reason)s::text) OFFSET 0
    )
    LIMIT %(limit)s
"""
# A failure's text is that of its segment or of its fact.
_FAILED = f"""
    (SELECT 0, document_id, title, recipe, text, error, (
         SELECT s.id FROM afcs.segments s LEFT JOIN afcs.facts f ON f.segment_id = s.id
         WHERE s.document_id = failed.document_id AND s.unit_id IS NOT NULL
           AND failed.text IN (s.text, f.statement)
         LIMIT 1
     ), NULL, NULL
     FROM public.failures failed
     WHERE document_id = ANY(%(ids)s::bigint[]) AND stage = %(stage)s
       AND {FAILURE_REASON} = %(reason)s)
    UNION ALL
    (SELECT 0, d.id, d.title, t.recipe, '', t.error, NULL, NULL, NULL
     FROM afcs.tasks t JOIN afcs.documents d ON d.id = t.document_id
     WHERE t.state = 'failed' AND t.stage = %(stage)s AND t.error = %(reason)s)
    LIMIT %(limit)s
"""
_AUDITED = """
    SELECT recipe, judge, kind, verdict, count(*) FROM public.audits
    GROUP BY 1, 2, 3, 4 ORDER BY 1, 2, 3, 5 DESC
"""
_FINDINGS = """
    SELECT * FROM (
        SELECT row_number() OVER (ORDER BY title DESC, text DESC, document_id), document_id, title,
               recipe, text, verdict, NULL, (SELECT id FROM afcs.facts WHERE id = fact_id),
               (SELECT id FROM afcs.samples WHERE id = sample_id)
        FROM public.audits
        WHERE (recipe, judge, kind, verdict) = (%(recipe)s, %(judge)s, %(kind)s, %(verdict)s)
    ) found (key)
    WHERE key < %(before)s ORDER BY key DESC LIMIT %(limit)s
"""
_CONFLICTS = """
    SELECT entity, verifier, fact_id, other_fact_id FROM public.conflicts
    WHERE (fact_id, other_fact_id) > (%(id)s, %(other)s)
    ORDER BY fact_id, other_fact_id LIMIT %(limit)s
"""
_REJECTED = {
    "facts": """
        SELECT id FROM afcs.facts WHERE rejected AND id < %(before)s
        ORDER BY id DESC LIMIT %(limit)s
    """,
    "samples": """
        SELECT id FROM afcs.samples WHERE rejected AND id < %(before)s
        ORDER BY id DESC LIMIT %(limit)s
    """,
}


def dropped(
    database: Database, stage: str, reason: str, limit: int, before: int = LAST_ID
) -> list[Example]:
    """List what a check dropped for a reason, the newest first."""
    return _examples(database, _DROPPED, stage=stage, reason=reason, limit=limit, before=before)


def with_examples(database: Database, drops: Sequence[Reason]) -> set[Reason]:
    """Those of these counts that still have a row. `redo` and `prune` delete rows, not counts."""
    return {each for each in drops if dropped(database, each.stage, each.reason, 1)}


def failed(database: Database, stage: str, reason: str, limit: int) -> list[Example]:
    """List some of the segments, facts and tasks that failed for a reason. A task has no text."""
    values = {"stage": stage, "reason": reason, "limit": limit}
    with snapshot(database) as connection:
        ids = column(connection, _FAILING, **values)
        return [Example(*row) for row in run(connection, _FAILED, ids=ids, **values)]


def audited(database: Database) -> list[Audited]:
    """Count the verdicts of `afcs audit`."""
    with snapshot(database) as connection:
        return [Audited(*row) for row in run(connection, _AUDITED)]


def findings(database: Database, limit: int, before: int, **which: str | None) -> list[Example]:
    """List the rows of `audits` with a `recipe`, `judge`, `kind` and `verdict`, by title."""
    return _examples(database, _FINDINGS, limit=limit, before=before, **which)


def conflicts(database: Database, limit: int, after: tuple[int, int]) -> list[Conflict]:
    """List the conflicts by the ids of their two facts."""
    with snapshot(database) as connection:
        rows = run(connection, _CONFLICTS, id=after[0], other=after[1], limit=limit)
        found = {fact.id: fact for fact in facts(connection, (id for r in rows for id in r[2:]))}
    return [Conflict(entity, by, [found[id] for id in ids]) for entity, by, *ids in rows]


def rejected(
    database: Database, table: View, limit: int, before: int = LAST_ID
) -> list[FactRow | SampleRow]:
    """List what users have overruled, the highest id first."""
    with snapshot(database) as connection:
        ids = column(connection, _REJECTED[table], before=before, limit=limit)
        found: Sequence[FactRow | SampleRow]
        found = facts(connection, ids) if table == "facts" else samples(connection, ids)
    return sorted(found, key=lambda row: -row.id)


def _examples(database: Database, sql: str, **parameters: object) -> list[Example]:
    with snapshot(database) as connection:
        return [Example(*row) for row in run(connection, sql, **parameters)]
