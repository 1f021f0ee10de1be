"""Choose an export's samples in one statement, then read them in short transactions.

The statement fixes what can change: which samples are current, and each document's revision. The
text of a sample or a fact never changes, so it can be read later, even if it has retired by then.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import pyarrow as pa

from afcs_store.db.core import totals
from afcs_store.db.driver import Database, column, run, snapshot
from afcs_store.db.read.reading import condition, read_only
from afcs_store.db.write.releases import id_array
from afcs_store.errors import AfcsError, UsageError

BATCH_SAMPLES = 10_000

DOCUMENTS = pa.schema(
    {
        "document_id": pa.int64(),
        "source": pa.string(),
        "source_id": pa.string(),
        "title": pa.string(),
        "language": pa.string(),
        "url": pa.string(),
        "revision_id": pa.int64(),
        "revised_at": pa.timestamp("us", "UTC"),
        "license": pa.string(),
        "fingerprint": pa.binary(),
        "sample_ids": pa.list_(pa.int64()),
    }
)
# A document that a sample can cite is selected even with no samples, to fix its revision.
SELECT_DOCUMENTS = """
    SELECT d.id, d.source, d.source_id, d.title, d.language, d.url, d.revision_id, d.revised_at,
           d.license, d.fingerprint, coalesce(chosen.ids, '{{}}') AS ids
    FROM (
        SELECT document_id, array_agg(id) AS ids
        FROM public.samples
        WHERE (%(recipes)s::text[] IS NULL OR recipe = ANY(%(recipes)s::text[]))
          AND (%(formats)s::text[] IS NULL OR format = ANY(%(formats)s::text[]))
          AND (question IS NOT NULL OR NOT %(questions_only)s)
          AND {where}
        GROUP BY document_id
    ) chosen
    FULL JOIN (SELECT DISTINCT document_id FROM afcs.path_documents) cited USING (document_id)
    JOIN afcs.documents d ON d.id = document_id
    ORDER BY d.id
"""

SAMPLES = pa.schema(
    {
        "id": pa.int64(),
        "document_id": pa.int64(),
        "pin_id": pa.int32(),
        "recipe": pa.string(),
        "format": pa.string(),
        "text": pa.string(),
        "question": pa.string(),
        "answer": pa.string(),
        "tokens": pa.int32(),
        "rank": pa.int16(),
        "hash": pa.binary(16),
        "fact_ids": pa.list_(pa.int64()),
    }
)
# Links add a fact's twins to `states`, but are those of today's revision and of current samples.
READ_SAMPLES = """
    SELECT s.id, s.document_id, s.pin_id, s.recipe, s.format, s.text, s.question, s.answer,
           s.tokens, s.rank, s.hash,
           CASE WHEN s.current AND s.document_id <> ALL(%(edited)s::bigint[])
                THEN ARRAY(SELECT fact_id FROM afcs.sample_facts WHERE sample_id = s.id ORDER BY 1)
                ELSE ARRAY(SELECT DISTINCT unnest(s.states) ORDER BY 1) END
    FROM afcs.samples s
    WHERE s.id = ANY(%(ids)s::bigint[])
    ORDER BY s.id
"""

CITED = pa.schema(
    {
        "sample_id": pa.int64(),
        "document_id": pa.int64(),
        "source": pa.string(),
        "source_id": pa.string(),
        "title": pa.string(),
    }
)
# As in the view `sample_documents`, but also for a sample that has retired since the selection.
READ_CITED = """
    SELECT DISTINCT s.id, d.id, d.source, d.source_id, d.title
    FROM afcs.paths p
    JOIN afcs.samples s USING (document_id, recipe, basis)
    JOIN afcs.path_documents pd ON pd.path_id = p.id AND pd.document_id <> p.document_id
    JOIN afcs.documents d ON d.id = pd.document_id
    WHERE p.document_id = ANY(%(ids)s::bigint[])
    ORDER BY 1, 2
"""

FACTS = pa.schema(
    {
        "id": pa.int64(),
        "document_id": pa.int64(),
        "recipe": pa.string(),
        "subject": pa.string(),
        "predicate": pa.string(),
        "value": pa.string(),
        "value_type": pa.string(),
        "statement": pa.string(),
        "evidence": pa.string(),
        "section_type": pa.string(),
        "section_path": pa.list_(pa.string()),
        "char_start": pa.int32(),
        "char_end": pa.int32(),
        "value_number": pa.float64(),
        "value_number_max": pa.float64(),
        "value_unit": pa.string(),
        "value_date": pa.date32(),
        "value_date_end": pa.date32(),
        "date_precision": pa.string(),
        "is_approximate": pa.bool_(),
        "subject_entity": pa.string(),
        "value_entity": pa.string(),
        "row_index": pa.int32(),
        "column_index": pa.int16(),
    }
)
# Units are those of today's revision, so the facts of an edited document get no place.
# Dates are read as days, since the driver has no date before the year 1.
READ_FACTS = """
    SELECT f.id, s.document_id, f.recipe, f.subject, f.predicate, f.value, f.value_type,
           f.statement, substr(s.text, f.start + 1, f."end" - f.start),
           u.section_type, u.section_path,
           u.char_start + s.start + f.start, u.char_start + s.start + f."end",
           f.value_number::float8, f.value_number_max::float8, f.value_unit,
           f.value_date - DATE '1970-01-01', f.value_date_end - DATE '1970-01-01',
           f.date_precision, f.is_approximate, f.subject_entity, f.value_entity,
           CASE WHEN u.id IS NOT NULL THEN s.row_index END, f.column_index
    FROM afcs.facts f
    JOIN afcs.segments s ON s.id = f.segment_id
    LEFT JOIN afcs.units u ON u.id = s.unit_id AND s.document_id <> ALL(%(edited)s::bigint[])
    WHERE f.id = ANY(%(ids)s::bigint[])
    ORDER BY f.id
"""

READ_PINS = "SELECT id, to_jsonb(pins) FROM afcs.pins"

FIND_EDITED = """
    SELECT id FROM unnest(%(document_id)s::bigint[], %(fingerprint)s::bytea[]) was (id, fingerprint)
    WHERE was.fingerprint IS DISTINCT FROM
          (SELECT d.fingerprint FROM afcs.documents d WHERE d.id = was.id)
"""


def select_documents(
    database: Database,
    recipes: Sequence[str],
    formats: Sequence[str],
    questions_only: bool,
    where: str | None,
) -> Iterator[pa.Table]:
    """The documents with their chosen samples' ids, in batches. Holds a snapshot until read."""
    query = SELECT_DOCUMENTS.format(where=condition(where or None).replace("%", "%%"))
    values = {
        "recipes": list(recipes) or None,
        "formats": list(formats) or None,
        "questions_only": questions_only,
    }
    try:
        with read_only(database) as connection:
            batch: list[Sequence[Any]] = []
            samples = 0
            for row in connection.exec_driver_sql(query, values):
                batch.append(row)
                samples += len(row.ids) or 1
                if samples >= BATCH_SAMPLES:
                    yield _table(batch, DOCUMENTS)
                    batch, samples = [], 0
            if batch:
                yield _table(batch, DOCUMENTS)
    except UsageError as error:
        raise UsageError(
            f"Cannot use --where {where!r}. {error}\n"
            "--where takes a condition on the samples view. To choose by facts, write: id IN "
            "(SELECT sample_id FROM sample_facts JOIN facts ON facts.id = fact_id WHERE ...)"
        ) from error


def read_samples(database: Database, documents: pa.Table) -> pa.Table:
    """The samples that were selected from some documents."""
    ids = documents["sample_ids"].combine_chunks().flatten().to_numpy().tolist()
    return _read(database, READ_SAMPLES, SAMPLES, documents, ids)


def read_cited(database: Database, documents: pa.Table) -> pa.Table:
    """The other documents that some documents' samples draw on."""
    with database.connect() as connection:
        ids = id_array(documents["document_id"].to_pylist())
        return _table(run(connection, READ_CITED, ids=ids), CITED)


def read_facts(database: Database, documents: pa.Table, ids: list[int]) -> pa.Table:
    """Facts of some selected documents, by id."""
    return _read(database, READ_FACTS, FACTS, documents, ids)


def read_pins(database: Database) -> dict[int, dict[str, Any]]:
    with database.connect() as connection:
        return dict(run(connection, READ_PINS))


def read_totals(database: Database, recipes: Sequence[str]) -> totals.Totals:
    """The totals of these recipes, or of all."""
    with database.begin() as connection:
        return totals.read(connection, recipes or None)


def _read(
    database: Database, query: str, schema: pa.Schema, documents: pa.Table, ids: list[int]
) -> pa.Table:
    selected = documents.select(["document_id", "fingerprint"]).to_pydict()
    with snapshot(database) as connection:
        edited = column(connection, FIND_EDITED, **selected)
        rows = run(connection, query, ids=id_array(ids), edited=id_array(edited))
    if len(rows) != len(ids):
        raise AfcsError(
            "Rows that this export had selected were deleted before it read them. "
            "Export again when `afcs db prune` has finished."
        )
    return _table(rows, schema)


def _table(rows: Sequence[Sequence[Any]], schema: pa.Schema) -> pa.Table:
    return pa.table(pa.array(map(tuple, rows), pa.struct(schema), size=len(rows)))
