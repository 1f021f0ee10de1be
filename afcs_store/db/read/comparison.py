"""What `afcs compare` and `afcs eval qa --in-corpus` read of a store."""

from collections.abc import Sequence
from typing import NamedTuple

from afcs_store.db.core import declarations, ledgers
from afcs_store.db.driver import Database, Row, run, snapshot
from afcs_store.synthesis.ledger import Ledger


class Worked(NamedTuple):
    """A document, with all that each of its recipes has made of it."""

    source_id: str
    title: str
    language: str
    text: str
    ledgers: dict[str, Ledger]


# Drawn by content and not by id, so that a store that is built again gives the same sample.
_FINISHED = """
    WITH drawn AS (
        SELECT id, md5(concat_ws(' ', %(seed)s::bigint, source, source_id)) AS lot
        FROM public.documents d
        WHERE recipes @> %(recipes)s::text[]
          AND (%(ids)s::bigint[] IS NULL OR id = ANY(%(ids)s))
          AND NOT EXISTS (
              SELECT FROM public.tasks
              WHERE document_id = d.id AND recipe = ANY(%(recipes)s) AND state <> 'failed'
          )
        ORDER BY lot LIMIT %(size)s
    )
    SELECT id, source_id, title, language, text FROM drawn JOIN public.documents USING (id)
    ORDER BY lot
"""
_NAMED = "SELECT id FROM public.documents WHERE source_id = ANY(%(names)s)"
_WRITTEN = "SELECT coalesce(sum(length(text)), 0) FROM public.samples WHERE recipe = %(recipe)s"
_SPENT = """
    SELECT coalesce(sum(prompt_tokens), 0), coalesce(sum(output_tokens), 0) FROM public.usage
    WHERE recipe = %(recipe)s OR stage <> 'generate' AND recipe IN (
        SELECT options ->> 'facts_from' FROM public.pins WHERE recipe = %(recipe)s
    )
"""
_TITLED = """
    WITH named AS (SELECT id, title, text FROM public.documents WHERE title = ANY(%(titles)s))
    SELECT title, 'documents', text FROM named
    UNION ALL
    SELECT d.title, 'facts', f.statement FROM named d JOIN public.facts f ON f.document_id = d.id
    WHERE f.status = 'supported' AND f.recipe = ANY(%(fact_sources)s)
    UNION ALL
    SELECT d.title, 'samples', s.text FROM named d JOIN public.samples s ON s.document_id = d.id
    WHERE s.recipe = ANY(%(recipes)s)
"""


def finished(
    database: Database, recipes: Sequence[str], ids: list[int] | None, size: int, seed: int
) -> list[Worked]:
    """A seeded sample of the documents, or of `ids`, that all these recipes are done with."""
    with snapshot(database) as connection:
        rows = run(connection, _FINISHED, recipes=list(recipes), ids=ids, size=size, seed=seed)
        loaded = ledgers.load(connection, (row[0] for row in rows))
    return [
        Worked(source_id, title, language, text, {name: loaded[id, name] for name in recipes})
        for id, source_id, title, language, text in rows
    ]


def ids_of(database: Database, source_ids: Sequence[str]) -> list[int]:
    with database.begin() as connection:
        return [id for (id,) in run(connection, _NAMED, names=list(source_ids))]


def characters_written(database: Database, recipe: str) -> int:
    with database.begin() as connection:
        return int(run(connection, _WRITTEN, recipe=recipe)[0][0])


def tokens_spent(database: Database, recipe: str) -> tuple[int, int]:
    """Prompt and output tokens, with those for facts that it takes from another recipe."""
    with database.begin() as connection:
        [(prompt_tokens, output_tokens)] = run(connection, _SPENT, recipe=recipe)
    return int(prompt_tokens), int(output_tokens)


def texts_titled(database: Database, titles: Sequence[str], recipes: Sequence[str]) -> list[Row]:
    """Title, view and text: of the documents with these titles, their facts and their samples."""
    storable = [title for title in titles if "\0" not in title]
    fact_sources = declarations.fact_owners(database, recipes)
    with database.begin() as connection:
        return run(
            connection, _TITLED, titles=storable, recipes=list(recipes), fact_sources=fact_sources
        )
