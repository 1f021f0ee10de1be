"""Which supported facts the samples state, and what a measurement reads of a store."""

from collections.abc import Iterator, Sequence

from msgspec import Struct

from afcs_store.db.core import declarations, ledgers, totals
from afcs_store.db.core.tallies import DENSITIES
from afcs_store.db.driver import Database, run
from afcs_store.db.read.reading import Rows, query, stream
from afcs_store.db.write import overrides
from afcs_store.synthesis.ledger import Ledger, grouped


class Coverage(Struct, frozen=True):
    """One group of one recipe's supported facts."""

    recipe: str
    by: str
    """`all`, `section_type`, `value_type` or `density`."""
    group: str
    facts: int
    covered: int
    in_passages: int
    """Stated by a sample that is no question."""


class Reference(Struct, frozen=True):
    """A supported fact to look for in any recipe's text."""

    document_id: int
    statement: str
    evidence: str
    topic: str


# The coverage view says which documents to look in. A recipe can borrow the facts of another.
_UNCOVERED = """
    SELECT f.* FROM (
        SELECT document_id, array_agg(recipe) AS recipes FROM coverage
        WHERE recipe = ANY(%(recipes)s) AND covered < facts GROUP BY 1 ORDER BY 1
    ) gaps CROSS JOIN LATERAL (
        SELECT * FROM facts f
        WHERE document_id = gaps.document_id AND status = 'supported' AND EXISTS (
            SELECT FROM unnest(%(recipes)s::text[], %(sources)s::text[]) wanted (recipe, source)
            WHERE source = f.recipe AND recipe = ANY(gaps.recipes) AND NOT EXISTS (
                SELECT FROM sample_facts JOIN samples s ON s.id = sample_id
                WHERE fact_id = f.id AND s.recipe = wanted.recipe
            ) OFFSET 0
        ) ORDER BY id
    ) f
    LIMIT %(limit)s
"""
_GAPS = """
    SELECT document_id, sum(facts - covered)::bigint FROM coverage
    WHERE recipe = :recipe AND covered < facts GROUP BY 1
"""
# Drawn by content and not by id, so that a store that is built again gives the same sample.
_REFERENCES = """
    SELECT f.document_id, f.statement, f.evidence, array_to_string(f.title || f.section_path, ', ')
    FROM facts f JOIN documents d ON d.id = f.document_id
    WHERE f.status = 'supported' AND f.recipe = :facts_of AND d.recipes @> :recipes::text[]
    ORDER BY md5(concat_ws(' ', :seed::bigint, f.title, f.char_start, f.statement))
    LIMIT :size
"""
_TEXTS = "SELECT document_id, text FROM samples WHERE recipe = :recipe AND document_id = ANY(:ids)"
_IN_USE = "SELECT DISTINCT unnest(recipes) FROM documents ORDER BY 1"
_OF_SOURCE = "SELECT source_id, id FROM afcs.documents WHERE source = %(source)s"
_USAGE = """
    SELECT stage, model, calls, prompt_tokens, output_tokens FROM usage
    WHERE recipe = :recipe ORDER BY stage, model
"""


def recipes_in_use(database: Database) -> list[str]:
    return [name for (name,) in query(database, _IN_USE)]


def breakdown(database: Database, recipes: Sequence[str]) -> list[Coverage]:
    with database.begin() as connection:
        rows = totals.read(connection, recipes).rows
    by_recipe = grouped(rows, lambda row: row.recipe)
    return [each for name, own in by_recipe.items() for each in _groups(name, totals.Totals(own))]


def _groups(recipe: str, found: totals.Totals) -> Iterator[Coverage]:
    for by in ("section_type", "value_type", "density"):
        counts = [found.of(measure, by) for measure in ("supported", "covered", "in_passages")]
        if by == "section_type" and counts[0]:
            yield Coverage(recipe, "all", "all", *(each.total() for each in counts))
        for group in DENSITIES if by == "density" else sorted(counts[0]):
            if group in counts[0]:
                yield Coverage(recipe, by, group, *(each[group] for each in counts))


def uncovered(database: Database, recipes: Sequence[str], limit: int | None) -> Rows:
    """List the supported facts that no sample states, by document and id."""
    sources = declarations.fact_owners(database, recipes)
    return stream(database, _UNCOVERED, recipes=list(recipes), sources=sources, limit=limit)


def repair(database: Database, recipes: Sequence[str]) -> int:
    """Give the uncovered facts new tries, and count those facts."""
    total = 0
    for recipe in recipes:
        counts = {row[0]: row[1] for row in query(database, _GAPS, {"recipe": recipe})}
        overrides.repair(database, list(counts), [recipe])
        total += sum(counts.values())
    return total


def references(
    database: Database, facts_of: str, recipes: Sequence[str], size: int, seed: int
) -> list[Reference]:
    """A seeded sample of one recipe's facts, from the documents that all of `recipes` have."""
    values = {"facts_of": facts_of, "recipes": list(recipes), "size": size, "seed": seed}
    return [Reference(*row) for row in query(database, _REFERENCES, values)]


def texts(database: Database, recipe: str, document_ids: Sequence[int]) -> dict[int, list[str]]:
    """The text of each document's samples."""
    rows = query(database, _TEXTS, {"recipe": recipe, "ids": list(document_ids)})
    by_document = grouped(rows, lambda row: row[0])
    return {id: [text for _, text in by_document[id]] for id in document_ids}


def ledgers_of(database: Database, source: str, recipe: str) -> dict[str, Ledger]:
    """By the ids that the source gives its documents."""
    with database.begin() as connection:
        documents = run(connection, _OF_SOURCE, source=source)
        loaded = ledgers.load(connection, (id for _, id in documents))
    return {source_id: loaded[id, recipe] for source_id, id in documents}


def usage(database: Database, recipe: str) -> Rows:
    return query(database, _USAGE, {"recipe": recipe})
