"""Tries the model on a plain text when work starts, and again when its work comes to nothing."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from afcs_store.db.core.queue import Claim
from afcs_store.sources.markdown import parse_markdown
from afcs_store.synthesis.afcs.verifier import judge
from afcs_store.synthesis.ledger import Ledger, places_of
from afcs_store.synthesis.model import CallError, EngineError, Model, NliModel, Reply, Request
from afcs_store.synthesis.recipe import Recipe
from afcs_store.synthesis.records import Drop, Extraction, Fact, Listing, Result, Sample, Verdict
from afcs_store.synthesis.session import ModelSession
from afcs_store.web import one_line
from afcs_store.workers.setup import Setup

TEXTS = {
    "Varn Bridge": "The Varn Bridge opened in 1911. The Varn Bridge was designed by Edith Rowe.",
    "Tom Ashby": "Tom Ashby was born in Leeds. Tom Ashby won the Mercer Prize in 1987.",
}
"""A model must make something of one of these."""
PREMISE = "The Varn Bridge. It opened in 1911."
CLAIMS = {"The Varn Bridge opened in 1911.": True, "The Varn Bridge closed in 1850.": False}

WINDOW = 60
"""The segments, claims or samples of a stage that are looked at together."""
LEAST_USEFUL = 0.02
LEAST_DOCUMENTS = 3
"""One odd document says nothing of the model."""
TO_GO_ON = "To go on regardless, set AFCS_CHECK_MODEL=false."


class BrokenModelError(EngineError):
    """The model answers, but to no use. Another worker with the same model would do no better."""


class Trial:
    """Tries the open models. Its calls are not stored, and are no part of the usage."""

    def __init__(self, setup: Setup, model: Model, nli: NliModel | None) -> None:
        self.name = model.name
        self._setup, self._model, self._nli = setup, model, nli
        self._last: Reply | CallError | None = None
        self._has_failed_call = False

    async def complete(self, request: Request) -> Reply:
        try:
            self._last = reply = await self._model.complete(request)
        except CallError as error:
            self._last, self._has_failed_call = error, True
            raise
        return reply

    async def fault(self, recipes: Collection[Recipe], *, strict: bool = False) -> str | None:
        """What is wrong with the models. Unless `strict`, a failed call proves nothing."""
        self._has_failed_call = False
        fault = await self.verifier_fault() if any(r.takes_nli for r in recipes) else None
        for recipe in recipes:
            fault = fault or await self.recipe_fault(recipe)
        return fault if strict or not self._has_failed_call else None

    async def verifier_fault(self) -> str | None:
        verifier, usable = self._setup.verifier, 0
        for claim, is_true in CLAIMS.items():
            with suppress(CallError):
                verdict = await judge(self._session(), PREMISE, claim, threshold=0.5)
                usable += 1
                if (verdict.status == "supported") != is_true:
                    return (
                        f"{verifier} misjudged a plain {str(is_true).lower()} claim. "
                        "Use a larger model, or --verifier nli."
                    )
        return None if usable else self._explained(f"{verifier} gave no verdict on a plain claim")

    async def recipe_fault(self, recipe: Recipe) -> str | None:
        """Runs the recipe's first stage, unless that needs more of the store than a text."""
        if not recipe.prompts or recipe.extensions or recipe.options.facts_from:
            return None
        for title, text in TEXTS.items():
            _, jobs = recipe.due(_ledger(title, text)) or (None, [])
            if not jobs:
                return None
            for job in jobs:
                with suppress(CallError):
                    if any(map(is_useful, await job(self._session()))):
                        return None
        return self._explained(f"{self.name} made nothing usable of two plain texts")

    def _session(self) -> ModelSession:
        return ModelSession(self, self._setup.prompts, self._nli)

    def _explained(self, fault: str) -> str:
        if isinstance(self._last, Reply):
            fault += f": its last reply was {one_line(self._last.text)!r}"
        elif self._last:
            return f"{fault}: {self._last}"
        return f"{fault}. Check the model, its chat template, engine_options and --prompts."


@dataclass
class _Yield:
    """What one stage of one recipe has come to, over some time."""

    tried: int = 0
    useful: int = 0
    reasons: Counter[str] = field(default_factory=Counter)
    documents: set[int] = field(default_factory=set)
    """Up to as many as it takes to blame the model."""

    def add(self, document_id: int, results: Sequence[Result]) -> None:
        self.tried += sum(isinstance(r, Extraction | Verdict | Sample) for r in results) or 1
        self.useful += sum(map(is_useful, results))
        if self.is_barren:
            self.reasons.update(filter(None, map(_reason, results)))
        if len(self.documents) < LEAST_DOCUMENTS:
            self.documents.add(document_id)

    @property
    def is_barren(self) -> bool:
        return self.useful <= LEAST_USEFUL * self.tried


class Watch:
    """Follows what the model's jobs come to, and raises if the model is to blame."""

    def __init__(self, trial: Trial, recipes: Mapping[str, Recipe]) -> None:
        self._trial, self._recipes = trial, recipes
        self._recent: dict[tuple[str, str], _Yield] = defaultdict(_Yield)
        self._overall: dict[tuple[str, str], _Yield] = defaultdict(_Yield)
        self._trying = asyncio.Lock()
        self._is_broken = False

    async def start(self, names: Collection[str]) -> None:
        if fault := await self._trial.fault([self._recipes[name] for name in sorted(names)]):
            raise BrokenModelError(f"{fault} {TO_GO_ON}")

    async def note(self, claim: Claim, results: Sequence[Result]) -> None:
        """Takes the results of a job that called a model."""
        key = claim.recipe, claim.stage
        recent, overall = self._recent[key], self._overall[key]
        recent.add(claim.document_id, results)
        overall.add(claim.document_id, results)
        if recent.tried < WINDOW:
            return
        del self._recent[key]
        if not recent.is_barren:
            return
        lately = f"Nearly all recent calls to {claim.stage} for {claim.recipe} came to nothing"
        if not self._trying.locked():
            await self._try_again(claim.recipe, lately)
        # Text can have no facts, so only failures and drops count against a model that passed.
        is_at_fault = overall.is_barren and overall.reasons.total() >= overall.tried / 2
        if is_at_fault and len(overall.documents) >= LEAST_DOCUMENTS:
            [(reason, _)] = overall.reasons.most_common(1)
            raise BrokenModelError(
                f"{lately} ({reason}). See `afcs status`, mend the cause, and run `afcs retry` "
                f"for what failed or `afcs redo` for the rest. {TO_GO_ON}"
            )

    async def may_store(self) -> bool:
        """False once the model has failed a trial. Waits while one is under way."""
        async with self._trying:
            return not self._is_broken

    async def _try_again(self, recipe: str, lately: str) -> None:
        async with self._trying:
            if fault := await self._trial.fault([self._recipes[recipe]], strict=True):
                self._is_broken = True
                raise BrokenModelError(
                    f"{lately}, and {fault} `afcs redo` discards what it has stored. {TO_GO_ON}"
                )


def is_useful(result: Result) -> bool:
    match result:
        case Fact() | Verdict(status="supported") | Sample(dropped=None, failed=False):
            return True
        case Listing(entities=entities):
            return bool(entities)
        case _:
            return False


def _reason(result: Result) -> str | None:
    match result:
        case Extraction(error=reason) | Sample(dropped=reason) | Drop(reason=reason):
            return reason
        case Verdict(status=status, reason=reason) if status != "supported":
            return reason or status
        case _:
            return None


def _ledger(title: str, text: str) -> Ledger:
    units = parse_markdown(text, title=title, source="trial", source_id=title).units
    hashes = (segment.hash for unit in units for segment in unit.segments)
    return Ledger(title, "en", places_of(title, units, {h: id for id, h in enumerate(hashes, 1)}))
