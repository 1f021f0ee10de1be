"""What the measuring commands read of a store."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from afcs_store.db.core import declarations, ledgers
from afcs_store.db.driver import Database, Row, column, run, snapshot
from afcs_store.synthesis.ledger import Ledger, Place, grouped


class FinishedDocument(NamedTuple):
    """A document, with all that each of its recipes has made of it."""

    id: int
    source_id: str
    title: str
    language: str
    text: str
    ledgers: dict[str, Ledger]
    crossing_sample_ids: frozenset[int]
    """Its samples that were also written from other documents."""

    @property
    def places(self) -> list[Place]:
        return list(next(iter(self.ledgers.values())).places.values())


# Drawn by content and not by id, so that a store that is built again gives the same sample.
_FINISHED = """
    WITH drawn AS (
        SELECT id, md5(concat_ws(' ', %(seed)s::bigint, source, source_id)) AS shuffle_key
        FROM public.documents d
        WHERE recipes @> %(recipes)s::text[]
          AND (%(ids)s::bigint[] IS NULL OR id = ANY(%(ids)s))
          AND NOT EXISTS (
              SELECT FROM public.tasks
              WHERE document_id = d.id AND recipe = ANY(%(recipes)s) AND state <> 'failed'
          )
        ORDER BY shuffle_key LIMIT %(size)s
    )
    SELECT id, source_id, title, language, text FROM drawn JOIN public.documents USING (id)
    ORDER BY shuffle_key
"""
_CROSSING = """
    SELECT s.document_id, s.id FROM public.samples s
    JOIN public.sample_documents d ON d.sample_id = s.id AND d.document_id <> s.document_id
    WHERE s.document_id = ANY(%(ids)s)
"""
_STATEMENTS = """
    SELECT f.document_id, f.statement
    FROM public.facts f JOIN public.documents d ON d.id = f.document_id
    WHERE f.status = 'supported' AND f.recipe = %(facts_of)s AND d.recipes @> %(recipes)s::text[]
    ORDER BY md5(concat_ws(' ', %(seed)s::bigint, f.title, f.char_start, f.statement))
    LIMIT %(size)s
"""
_TEXTS = """
    SELECT document_id, text FROM public.samples
    WHERE recipe = %(recipe)s AND document_id = ANY(%(ids)s)
"""
_IN_USE = "SELECT DISTINCT unnest(recipes) FROM public.documents ORDER BY 1"
_USAGE = """
    SELECT stage, model, calls, prompt_tokens, output_tokens FROM public.usage
    WHERE recipe = %(recipe)s ORDER BY stage, model
"""
_OF_SOURCE = "SELECT source_id, id FROM public.documents WHERE source = %(source)s"
_NAMED = "SELECT id FROM public.documents WHERE source_id = ANY(%(names)s)"
_OF_TITLES = "SELECT id FROM public.documents WHERE title = ANY(%(titles)s)"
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
) -> list[FinishedDocument]:
    """A seeded sample of the documents, or of `ids`, that all these recipes are done with."""
    with snapshot(database) as connection:
        rows = run(connection, _FINISHED, recipes=list(recipes), ids=ids, size=size, seed=seed)
        drawn = [row[0] for row in rows]
        loaded = ledgers.load(connection, drawn)
        crossing = _by_document(run(connection, _CROSSING, ids=drawn))
    return [
        FinishedDocument(
            id,
            source_id,
            title,
            language,
            text,
            {name: loaded[id, name] for name in recipes},
            frozenset(crossing.get(id, ())),
        )
        for id, source_id, title, language, text in rows
    ]


def recipes_in_use(database: Database) -> list[str]:
    with database.begin() as connection:
        return column(connection, _IN_USE)


def statements(
    database: Database, facts_of: str, recipes: Sequence[str], size: int, seed: int
) -> dict[int, list[str]]:
    """A seeded sample of one recipe's facts, by document, from those that all `recipes` have."""
    values = {"facts_of": facts_of, "recipes": list(recipes), "size": size, "seed": seed}
    with database.begin() as connection:
        return _by_document(run(connection, _STATEMENTS, **values))


def texts(database: Database, recipe: str, document_ids: list[int]) -> dict[int, list[str]]:
    """The text of each document's samples."""
    with database.begin() as connection:
        found = _by_document(run(connection, _TEXTS, recipe=recipe, ids=document_ids))
    return {id: found.get(id, []) for id in document_ids}


def ledgers_of(database: Database, source: str, recipe: str) -> dict[str, Ledger]:
    """A recipe's ledgers of one source's documents, by source id."""
    with database.begin() as connection:
        documents = run(connection, _OF_SOURCE, source=source)
        loaded = ledgers.load(connection, (id for _, id in documents))
    return {source_id: loaded[id, recipe] for source_id, id in documents}


def usage(database: Database, recipe: str) -> list[Row]:
    with database.begin() as connection:
        return run(connection, _USAGE, recipe=recipe)


def ids_of(database: Database, source_ids: Sequence[str]) -> list[int]:
    with database.begin() as connection:
        return column(connection, _NAMED, names=list(source_ids))


def ids_titled(database: Database, titles: Sequence[str]) -> list[int]:
    with database.begin() as connection:
        return column(connection, _OF_TITLES, titles=list(set(titles)))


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


def _by_document(rows: list[Row]) -> dict[int, list[Any]]:
    groups = grouped(rows, lambda row: row[0])
    return {id: [value for _, value in own] for id, own in groups.items()}
