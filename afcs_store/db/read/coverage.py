"""Which supported facts the samples state."""

from collections.abc import Iterator, Sequence

from msgspec import Struct

from afcs_store.db.core import declarations, totals
from afcs_store.db.core.tallies import DENSITIES
from afcs_store.db.driver import Database
from afcs_store.db.read.reading import Rows, stream
from afcs_store.synthesis.ledger import grouped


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
