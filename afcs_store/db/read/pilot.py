"""What each document of a pilot run has made and cost."""

from typing import NamedTuple

from afcs_store.db.driver import Database, run, value

_DOCUMENTS = """
    SELECT d.source, d.source_id, coalesce(f.facts, 0), coalesce(s.tokens, 0),
           coalesce(c.calls, 0), coalesce(c.read, 0), coalesce(c.written, 0)
    FROM public.documents d
    LEFT JOIN (SELECT document_id, count(*) AS facts FROM public.facts GROUP BY 1) f
        ON f.document_id = d.id
    LEFT JOIN (SELECT document_id, sum(tokens) AS tokens FROM public.samples GROUP BY 1) s
        ON s.document_id = d.id
    LEFT JOIN (
        SELECT document_id, count(*) AS calls, sum(length(messages::text)) AS read,
               sum(length(reply)) AS written
        FROM public.calls GROUP BY 1
    ) c ON c.document_id = d.id
"""
_BYTES = """
    SELECT sum(pg_total_relation_size(oid))::bigint FROM pg_class
    WHERE relnamespace = 'afcs'::regnamespace AND relkind = 'r' AND relname <> 'calls'
"""


class Made(NamedTuple):
    facts: int
    sample_tokens: int
    calls: int
    """Of those that were kept."""
    characters_read: int
    characters_written: int


def made_by_document(database: Database) -> dict[tuple[str, str], Made]:
    """By source and id."""
    with database.begin() as connection:
        return {row[:2]: Made(*row[2:]) for row in run(connection, _DOCUMENTS)}


def disk_bytes(database: Database) -> int:
    """The tables with their indexes, apart from the kept calls."""
    with database.begin() as connection:
        return int(value(connection, _BYTES))
