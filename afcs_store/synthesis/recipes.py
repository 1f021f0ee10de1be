"""The recipes: each names its steps, the prompts that they use, and its settings."""

from collections.abc import Callable
from typing import Any

import msgspec

from afcs_store.errors import UsageError
from afcs_store.synthesis import paper
from afcs_store.synthesis.asking import Job, Step
from afcs_store.synthesis.currency import decide
from afcs_store.synthesis.extract import extract
from afcs_store.synthesis.generate import generate
from afcs_store.synthesis.ledger import Ledger
from afcs_store.synthesis.options import Options
from afcs_store.synthesis.records import Sample, Stage
from afcs_store.synthesis.verify import verify

DEFAULT = "afcs"


def _without_repeats(ledger: Ledger, options: Options) -> list[Sample]:
    return decide(ledger, options.realizations).samples


class Recipe(msgspec.Struct, frozen=True):
    steps: dict[Stage, Step]
    prompts: tuple[str, ...]
    options: Options = Options()
    current: Callable[[Ledger, Options], list[Sample]] = _without_repeats
    """Chooses the current samples among those that still stand."""
    takes_nli: bool = True
    """Whether an NLI model can be its verifier."""

    def due(self, ledger: Ledger) -> tuple[Stage, list[Job]] | None:
        """The first stage with anything left to do. A document's stages run one after another."""
        for stage, step in self.steps.items():
            if jobs := list(step(ledger, self.options)):
                return stage, jobs
        return None


RECIPES = {
    "afcs": Recipe(
        {"extract": extract, "verify": verify, "generate": generate},
        (
            "extract",
            "extract_missed",
            "plan",
            "verify",
            "summary",
            "summary_rows",
            "rewrite",
            "continuation",
            "question",
        ),
    ),
    "afcs-paper": Recipe(paper.STEPS, paper.PROMPTS, current=paper.deduplicated, takes_nli=False),
}


def recipe_named(name: str, options: dict[str, Any] | None = None) -> Recipe:
    if name not in RECIPES:
        raise UsageError(f"There is no recipe {name!r}. The recipes are: {', '.join(RECIPES)}.")
    recipe = RECIPES[name]
    try:
        merged = msgspec.convert(msgspec.to_builtins(recipe.options) | (options or {}), Options)
    except msgspec.ValidationError as error:
        raise UsageError(f"Bad setting for recipe {name!r}: {error}.") from None
    return msgspec.structs.replace(recipe, options=merged)
