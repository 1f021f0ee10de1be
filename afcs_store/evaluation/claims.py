"""Puts a labelled claim through a recipe's verify stage, as a fact of its evidence."""

from collections.abc import Sequence
from functools import partial

from msgspec import Struct
from msgspec.structs import replace

from afcs_store.document.blocks import Block, Infobox, Paragraph, Row, Table
from afcs_store.document.fields import field
from afcs_store.document.layout import Layout
from afcs_store.document.text import normalise
from afcs_store.evaluation.gold import Claim
from afcs_store.evaluation.rates import Agreement
from afcs_store.synthesis.afcs.options import AfcsOptions
from afcs_store.synthesis.afcs.verify import ask_verifier, verify
from afcs_store.synthesis.failures import verifying
from afcs_store.synthesis.ledger import Ledger, Place, places_of
from afcs_store.synthesis.recipe import Recipe
from afcs_store.synthesis.records import Fact, Result, Verdict, new_fact
from afcs_store.synthesis.session import ModelSession
from afcs_store.synthesis.terms import terms


class Decision(Struct, frozen=True):
    id: str | int | None
    supported: bool
    score: float | None
    """`None` where the verifier gave no usable reply."""


class VerifierReport(Struct, frozen=True):
    verifier: str
    decisions: list[Decision]
    agreement: Agreement | None
    """`None` without labels."""


async def decide(
    session: ModelSession, claim: Claim, recipe: Recipe, free_checks: bool
) -> Decision:
    ledger, step = _ledger(claim), recipe.steps["verify"]
    if not ledger.facts:  # the claim or its evidence is empty
        return Decision(claim.id, False, 0.0)
    job = next(step(ledger, recipe.options))
    if step is verify and not free_checks:
        assert isinstance(recipe.options, AfcsOptions)
        job = verifying(
            [*ledger.facts.values()], ledger, partial(_unchecked, ledger, recipe.options)
        )
    verdict = next(result for result in await job(session) if isinstance(result, Verdict))
    return Decision(claim.id, verdict.status == "supported", verdict.score)


async def _unchecked(ledger: Ledger, options: AfcsOptions, session: ModelSession) -> list[Result]:
    """The verifier's own verdict, with no check by code before it."""
    status, score, _ = (await ask_verifier(session, [ledger.facts[0]], ledger, options))[0]
    return [Verdict(fact_id=0, context=b"", status=status, score=score)]


def report(verifier: str, claims: Sequence[Claim], decisions: list[Decision]) -> VerifierReport:
    pairs = [(c.is_true, d.supported) for c, d in zip(claims, decisions, strict=True)]
    has_labels = any(claim.label for claim in claims)
    return VerifierReport(verifier, decisions, Agreement.of(pairs) if has_labels else None)


def _ledger(claim: Claim) -> Ledger:
    title, statement = normalise(claim.title or ""), normalise(claim.claim)
    units = Layout(title, _blocks(claim), "en").units
    segments = (segment for unit in units for segment in unit.segments)
    places = places_of(title, units, {s.hash: id for id, s in enumerate(segments)})
    if not places or not statement:
        return Ledger(title, "en", places)
    return Ledger(title, "en", places, facts={0: _fact(statement, _origin(statement, places))})


def _blocks(claim: Claim) -> list[Block]:
    lines = list(filter(None, map(normalise, claim.evidence.splitlines())))
    if claim.kind == "infobox":
        pairs = (line.split(": ", 1) if ": " in line else ["", line] for line in lines)
        return [Infobox("", tuple(field(label, value, ()) for label, value in pairs))]
    if claim.kind == "table" and lines:
        grid = [[cell.strip() for cell in line.split("|")] for line in lines]
        width = max(map(len, grid))
        header, *rows = ((*cells, *[""] * (width - len(cells))) for cells in grid)
        return [Table(normalise(claim.caption or ""), header, tuple(map(Row, rows)))]
    return list(map(Paragraph, lines))


def _origin(statement: str, places: dict[int, Place]) -> Place:
    """The segment that has most of a claim's words."""
    said = terms(statement)

    def closeness(place: Place) -> tuple[int, int]:
        return len(said & terms(place.source)), len(said & terms(place.segment.text))

    return max(places.values(), key=closeness)


def _fact(statement: str, place: Place) -> Fact:
    """A claim names no subject or value, so it is checked as a planned fact is: as a whole."""
    triple = (place.context.title, "is such that", statement)
    return replace(new_fact(place.id, (0, len(place.segment.text)), triple, statement), slot=0)
