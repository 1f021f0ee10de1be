"""How much of what was extracted the samples state, and what they miss."""

from collections.abc import Iterator, Sequence

from msgspec import Struct

from afcs_store.db.core import declarations, totals
from afcs_store.db.core.tallies import DENSITIES
from afcs_store.db.driver import Database
from afcs_store.db.read.reading import Rows, stream
from afcs_store.synthesis.ledger import grouped

GAPS = {
    "supported": "supported but in no sample",
    "unsupported": "refused by the verifier",
    "not_found": "not found or not worded",
    "pending": "without a verdict",
    "no_fact": "segments that gave no fact",
    "unread": "segments not read",
}


class Coverage(Struct, frozen=True):
    """One group of one recipe's facts."""

    recipe: str
    by: str
    """`all`, `section_type`, `value_type` or `density`."""
    group: str
    facts: int
    """The supported ones."""
    covered: int
    in_passages: int
    """Stated by a sample that is no question."""
    missed: int
    """Facts that are neither supported nor rejected by a user, and segments that have no fact."""

    @property
    def whole(self) -> int:
        return self.facts + self.missed


class Completeness(Struct, frozen=True):
    """The coverage of a whole corpus. `str` gives the sentence that every report of it uses.

    A segment without facts counts as one missed fact, so 100% leaves nothing known to be missing.
    """

    covered: int
    supported: int
    missed: dict[str, int]
    """By the reasons in `GAPS`."""

    @property
    def whole(self) -> int:
        return self.supported + sum(self.missed.values())

    @property
    def share(self) -> float:
        return self.covered / self.whole if self.whole else 0.0

    @property
    def gaps(self) -> dict[str, int]:
        """What is not covered, by its description."""
        counts = self.missed | {"supported": self.supported - self.covered}
        return {label: counts[reason] for reason, label in GAPS.items() if counts.get(reason)}

    def __str__(self) -> str:
        gaps = "".join(f"; {label}: {count:,}" for label, count in self.gaps.items())
        return f"{percent(self.covered, self.whole)} (facts stated: {self.covered:,}{gaps})"


def percent(part: int, whole: int) -> str:
    """Format a share. It is rounded down, so that only all of it is 100%."""
    return f"{part * 1000 // whole / 10:.1f}%" if whole else "–"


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


def completeness(found: totals.Totals) -> Completeness:
    """Sum up the totals of one recipe, or of several that share no facts."""
    covered, supported = (found.of(each, "section_type") for each in ("covered", "supported"))
    return Completeness(covered.total(), supported.total(), dict(found.of("missed", "reason")))


def by_recipe(found: totals.Totals) -> dict[str, totals.Totals]:
    """Split totals by recipe, keeping the recipes that work with facts."""
    own = grouped(found.rows, lambda row: row.recipe)
    return {
        recipe: totals.Totals(rows)
        for recipe, rows in own.items()
        if any(row.measure in ("supported", "missed") for row in rows)
    }


def breakdown(database: Database, recipes: Sequence[str]) -> list[Coverage]:
    with database.begin() as connection:
        found = by_recipe(totals.read(connection, recipes))
    return [group for recipe, own in found.items() for group in _groups(recipe, own)]


def _groups(recipe: str, found: totals.Totals) -> Iterator[Coverage]:
    for by in ("section_type", "value_type", "density"):
        counts = [found.of(each, by) for each in ("supported", "covered", "in_passages", "missed")]
        if by == "section_type":
            yield Coverage(recipe, "all", "all", *(each.total() for each in counts))
        present = set().union(*counts)
        for group in DENSITIES if by == "density" else sorted(present):
            if group in present:
                yield Coverage(recipe, by, group, *(each[group] for each in counts))


def uncovered(database: Database, recipes: Sequence[str], limit: int | None) -> Rows:
    """List the supported facts that no sample states, by document and id."""
    sources = declarations.fact_owners(database, recipes)
    return stream(database, _UNCOVERED, recipes=list(recipes), sources=sources, limit=limit)
