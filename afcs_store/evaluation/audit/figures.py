"""The figures of an audit, and of the coverage judge."""

from collections.abc import Iterator, Sequence
from math import ceil
from operator import attrgetter

from msgspec import Struct

from afcs_store.evaluation.audit.checks import is_trusted
from afcs_store.evaluation.audit.verdicts import Kind, Verdict
from afcs_store.evaluation.rates import Agreement, Estimate, Rate, clustered
from afcs_store.synthesis.ledger import grouped

ALL = "all"
MEASURES: dict[str, tuple[Kind, set[str]]] = {
    "source facts covered": ("source_fact", {"covered"}),
    "samples good": ("sample", {"good"}),
    "samples stiff": ("sample", {"stiff"}),
    "samples senseless": ("sample", {"senseless"}),
    "samples untrue": ("sample", {"untrue"}),
    "facts miscut": ("fact", {"miscut"}),
    "facts senseless": ("fact", {"senseless"}),
    "facts untrue": ("fact", {"untrue"}),
    "refused facts true": ("refused_fact", {"good", "miscut"}),
}
"""Each is the share of one kind of item that got one of these verdicts."""


class Figure(Struct, frozen=True):
    recipe: str
    measure: str
    by: str
    """`all`, `section_type` or `format`."""
    group: str
    count: int
    total: int
    """The items that got a verdict."""
    estimate: Estimate


class AuditReport(Struct, frozen=True, kw_only=True):
    judge: str
    checks: dict[str, Agreement]
    """How the judge did at `coverage` and `grading` on cases whose answers are known."""
    documents: int
    parts: int
    figures: list[Figure]
    verdicts: list[Verdict]
    unjudged: int
    """Parts and items that the judge gave no answer for. No figure counts them."""
    faults: dict[str, int]
    """Why, with the number of calls."""
    unmatched: int
    """Facts of the reference file whose document the recipes have not finished."""
    usage: dict[str, int]
    """The judge's calls, prompt tokens and output tokens."""

    @property
    def is_trusted(self) -> bool:
        return all(map(is_trusted, self.checks.values()))


class JudgeReport(Struct, frozen=True, kw_only=True):
    model: str
    check: Agreement
    """With the labelled pairs."""
    facts_of: str
    covered: dict[str, Rate]
    """By the recipe whose text was judged."""
    no_reply: int
    """Facts that the judge gave no answer for. No figure counts them."""

    @property
    def is_trusted(self) -> bool:
        return is_trusted(self.check)


def figures(verdicts: Sequence[Verdict]) -> Iterator[Figure]:
    """Every measure of every recipe: over all items, by section type and by format."""
    judged = [each for each in verdicts if each.verdict]
    for measure, (kind, counted) in MEASURES.items():
        for recipe, own in grouped(judged, lambda each: each.recipe).items():
            for by, group, items in _groups([each for each in own if each.kind == kind]):
                hits = [each.verdict in counted for each in items]
                estimate = clustered(hits, [each.document_id for each in items])
                yield Figure(recipe, measure, by, group, sum(hits), len(hits), estimate)


def _groups(verdicts: list[Verdict]) -> Iterator[tuple[str, str, list[Verdict]]]:
    if verdicts:
        yield ALL, ALL, verdicts
    for by in ("section_type", "format"):
        groups = grouped(verdicts, attrgetter(by))
        yield from ((by, group, groups[group]) for group in sorted(filter(None, groups)))


def examples(verdicts: Sequence[Verdict], most: int) -> list[Verdict]:
    """Up to `most` of each fault of each recipe, spread evenly over the documents."""
    faults = (
        each
        for each in verdicts
        if each.verdict not in (None, "good", "covered") and each.kind != "refused_fact"
    )
    groups = grouped(faults, lambda each: (each.recipe, each.kind, each.verdict)).values()
    return [each for group in groups for each in group[:: ceil(len(group) / most)]]
