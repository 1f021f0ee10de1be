"""The figures of a comparison, and the table that they are shown in."""

from collections.abc import Callable, Iterator, Sequence

from msgspec import Struct

from afcs_store.evaluation.compare.references import KINDS
from afcs_store.evaluation.compare.scoring import DENSITIES, Finding
from afcs_store.evaluation.rates import Estimate, clustered

ALL = "all"


class Coverage(Struct, frozen=True):
    covered: int
    facts: int
    estimate: Estimate


class Score(Struct, frozen=True, kw_only=True):
    """One recipe within the budget, unless a field says otherwise."""

    recipe: str
    tokens: int
    coverage: dict[str, Coverage]
    """Of all facts, and by density and kind."""
    own_words: Coverage
    """Without the statements that were copied from the source."""
    lead: Estimate
    """The first recipe's coverage less this one's, fact by fact."""
    all_tokens: int
    with_all_tokens: Coverage
    prompt_tokens: float
    """The model's, for the samples within the budget."""
    output_tokens: float
    copied: float | None
    distinct: float | None

    @property
    def overall(self) -> Coverage:
        return self.coverage[ALL]


class Comparison(Struct, frozen=True, kw_only=True):
    reference: str
    documents: int
    left_out: int
    """Reference facts that the rule does not find even in their source."""
    budget: int
    scores: list[Score]
    findings: list[Finding]

    @property
    def subject(self) -> str:
        documents = f"{self.documents:,} document{'s' * (self.documents > 1)}"
        return f"{len(self.findings):,} facts of {self.reference} in {documents}"

    @property
    def summary(self) -> str:
        return (
            f"{self.subject}, at up to {self.budget:,} tokens a recipe. Left out, since the rule "
            f"does not find them in their source: {self.left_out:,}."
        )


def is_within(finding: Finding, recipe: str, budget: float, own_words: bool = False) -> bool:
    if (found := finding.found.get(recipe)) is None:
        return False
    tokens = found.own_words if own_words else found.tokens
    return tokens is not None and tokens <= budget


def coverage(
    findings: Sequence[Finding], recipe: str, budget: float, own_words: bool = False
) -> Coverage:
    """The share of the findings that a recipe covers within a budget."""
    hits = [is_within(finding, recipe, budget, own_words) for finding in findings]
    return Coverage(sum(hits), len(hits), clustered(hits, [f.document for f in findings]))


def by_group(findings: Sequence[Finding], recipe: str, budget: int) -> dict[str, Coverage]:
    groups = {name: [f for f in findings if name in f.groups] for name in (*DENSITIES, *KINDS)}
    filled = {ALL: findings} | {name: each for name, each in groups.items() if each}
    return {name: coverage(each, recipe, budget) for name, each in filled.items()}


def lead(findings: Sequence[Finding], first: str, other: str, budget: int) -> Estimate:
    gains = [is_within(f, first, budget) - is_within(f, other, budget) for f in findings]
    return clustered(gains, [finding.document for finding in findings])


def table(comparison: Comparison) -> Iterator[list[str]]:
    """A header, then one row a measure, with a column for each recipe."""
    first = comparison.scores[0]

    def row(label: str, cell: Callable[[Score], str]) -> list[str]:
        return [label, *map(cell, comparison.scores)]

    yield row("", lambda s: s.recipe)
    yield row("Tokens", lambda s: f"{s.tokens:,}")
    for group, each in first.coverage.items():
        cells = (score.coverage[group].estimate.brief for score in comparison.scores)
        yield [f"Covered: {group} ({each.facts:,})", *cells]
    yield row("Covered without copying", lambda s: s.own_words.estimate.brief)
    if len(comparison.scores) > 1:
        yield row(f"Lead of {first.recipe}", lambda s: "" if s is first else s.lead.brief)
        yield row(
            f"Misses of {first.recipe} for each of its own",
            lambda s: misses(first.overall, s.overall),
        )
    yield row("Tokens a covered fact", lambda s: _each(s.tokens, s))
    yield row("Model output tokens a covered fact", lambda s: _each(s.output_tokens, s))
    yield row("Model prompt tokens a covered fact", lambda s: _each(s.prompt_tokens, s))
    yield row("Words copied from the source", lambda s: _percent(s.copied))
    yield row("Distinct four-word runs", lambda s: _percent(s.distinct))
    yield row("All its tokens", lambda s: f"{s.all_tokens:,}")
    yield row("Covered with all its tokens", lambda s: s.with_all_tokens.estimate.brief)


def _each(tokens: float, score: Score) -> str:
    covered = score.overall.covered
    return f"{tokens / covered:,.1f}" if covered else ""


def misses(ours: Coverage, theirs: Coverage) -> str:
    """How many facts one recipe misses for each that another does."""
    missed = theirs.facts - theirs.covered
    return f"{(ours.facts - ours.covered) / missed:.2f}" if missed and ours is not theirs else ""


def _percent(share: float | None) -> str:
    return "" if share is None else f"{share:.1%}"
