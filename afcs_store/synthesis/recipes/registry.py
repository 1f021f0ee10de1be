"""The recipes: each names its steps, the prompts that they use, and its settings."""

import dataclasses
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any, Literal

import msgspec
from msgspec.structs import replace

from afcs_store.errors import UsageError
from afcs_store.synthesis import paper
from afcs_store.synthesis.afcs.extract import extract
from afcs_store.synthesis.afcs.generate import generate
from afcs_store.synthesis.afcs.verify import verify
from afcs_store.synthesis.baselines import (
    chunk,
    entigraph,
    fact_qa,
    nemotron,
    orders,
    raw,
    sog,
    styles,
    wrap,
)
from afcs_store.synthesis.baselines.entities import Lister
from afcs_store.synthesis.currency import decide
from afcs_store.synthesis.ledger import Ledger
from afcs_store.synthesis.options import Options
from afcs_store.synthesis.paper.extract import SINGLE_EXTRACTORS
from afcs_store.synthesis.recipes import ablations
from afcs_store.synthesis.recipes.expansion import cap_expansion
from afcs_store.synthesis.records import Result, Sample, Stage
from afcs_store.synthesis.session import Job, ModelSession, Step
from afcs_store.synthesis.templates import own_prompt

DEFAULT = "afcs"

_FOR_ALL = ("like", "prompts", "expansion")
_FOR_TEXT = ("excerpt_tokens", "styles", "pairs", "triples", "hops", "paths")
_FOR_FACTS = tuple(name for name in Options.__struct_fields__ if name not in _FOR_TEXT)


def _without_repeats(ledger: Ledger, options: Options) -> list[Sample]:
    return decide(ledger, options.realizations, options.questions or 1).samples


class Recipe(msgspec.Struct, frozen=True):
    steps: dict[Stage, Step]
    prompts: tuple[str, ...]
    options: Options = Options()
    current: Callable[[Ledger, Options], list[Sample]] = _without_repeats
    """Chooses the current samples among those that still stand."""
    takes_nli: bool = True
    """Whether an NLI model can be its verifier."""
    takes: tuple[str, ...] = _FOR_FACTS
    """The settings that mean something to it."""
    reads: tuple[Literal["text", "listings", "paths"], ...] = ()
    """The parts of a ledger that are loaded only on request."""
    equipment: dict[str, Any] = {}
    """Fields of the `ModelSession` that its jobs need set: a worker's embedder."""

    def due(self, ledger: Ledger) -> tuple[Stage, list[Job]] | None:
        """The first stage with anything left to do. A document's stages run one after another."""
        options = self.options
        for stage, step in self.steps.items():
            jobs = list(step(ledger, options))
            if jobs and stage == "generate" and options.expansion:
                jobs = cap_expansion(jobs, ledger, self.current(ledger, options), options.expansion)
            if jobs:
                is_special = options.prompts or self.equipment
                return stage, [partial(self._run, job) for job in jobs] if is_special else jobs
        return None

    async def _run(self, job: Job, session: ModelSession) -> list[Result]:
        own = {name: own_prompt(name, text) for name, text in self.options.prompts.items()}
        return await job(
            dataclasses.replace(session, prompts=session.prompts | own, **self.equipment)
        )


def _from_text(
    method: orders.Method, prompts: tuple[str, ...], *takes: str, lister: Lister | None = None
) -> Recipe:
    steps: dict[Stage, Step] = {"extract": lister.extract} if lister else {}
    return Recipe(
        steps | {"generate": partial(orders.generate, method)},
        prompts,
        Options(tries=2),
        partial(orders.current, method),
        takes_nli=False,
        takes=("tries", "excerpt_tokens", *takes),
        reads=("listings",) if lister else (),
    )


def _in_styles(
    table: Mapping[str, styles.Style], *takes: str, also: tuple[str, ...] = ()
) -> Recipe:
    return _from_text(partial(styles.orders, table), (*table, *also), "realizations", *takes)


_PAPER = Recipe(paper.STEPS, paper.PROMPTS, current=paper.deduplicated, takes_nli=False)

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
            "restate",
            "continuation",
            "question",
        ),
    ),
    "afcs-paper": _PAPER,
    "entity": replace(_PAPER, options=Options(extractor="triples")),
    "raw": replace(_from_text(raw.orders, ()), takes=(), reads=("text",)),
    "wrap": _in_styles(wrap.STYLES, "styles"),
    "nemotron-cc": _in_styles(nemotron.STYLES, "styles"),
    "fact-qa": _in_styles(fact_qa.STYLES, also=(fact_qa.QUESTIONS_PROMPT,)),
    "chunk": _in_styles(chunk.CHUNK),
    "paragraph": _in_styles(chunk.PARAGRAPH),
    "entigraph": _from_text(
        entigraph.orders, entigraph.PROMPTS, "pairs", "triples", lister=entigraph.LISTER
    ),
    "sog": replace(
        _from_text(sog.orders, sog.PROMPTS, "hops", "paths", lister=sog.LISTER),
        reads=("listings", "paths"),
    ),
}


def recipe_named(name: str, options: dict[str, Any] | None = None) -> Recipe:
    """A built-in recipe with these settings, or a user's own that they declare."""
    given = options or {}
    like = name if name in RECIPES else given.get("like") or given.get("facts_from")
    if like is None:
        raise UsageError(
            f"There is no recipe {name!r}. The built-in ones are: {', '.join(RECIPES)}. "
            f"To declare your own, set `like` under [recipes.{name}] in afcs.toml."
        )
    try:
        recipe = RECIPES[_built_in(like)]
        own = {} if name in RECIPES else {"like": like}
        merged = msgspec.convert(msgspec.to_builtins(recipe.options) | given | own, Options)
        for fault in _faults(name, recipe, merged):
            raise ValueError(fault)
    except ValueError as error:
        raise UsageError(f"Bad setting for recipe {name!r}: {error}.") from None
    prompts = (*recipe.prompts, *SINGLE_EXTRACTORS.get(merged.extractor, ()), *merged.prompts)
    return replace(
        recipe,
        steps=ablations.adapted(recipe.steps, merged),
        prompts=tuple(dict.fromkeys(prompts)),
        options=merged,
    )


def _built_in(name: object) -> str:
    if not isinstance(name, str) or name not in RECIPES:
        raise ValueError(f"{name!r} is none of the built-in recipes ({', '.join(RECIPES)})")
    return name


def _faults(name: str, recipe: Recipe, options: Options) -> Iterator[str]:
    fields = Options.__struct_fields__
    changed = [each for each in fields if getattr(options, each) != getattr(recipe.options, each)]
    for setting in changed:
        if setting not in (*_FOR_ALL, *recipe.takes):
            yield f"`{setting}` does not apply to {options.like or name}. Leave it out"
        if name in RECIPES and setting in ("like", "facts_from", "prompts"):
            yield f"`{setting}` is for a recipe of your own. Give it a name that is not built in"
        if options.facts_from and setting in ("verify", "extractor"):
            yield f"`{setting}` does not apply to facts that are {options.facts_from}'s"
    if options.facts_from and "verify" not in RECIPES[_built_in(options.facts_from)].steps:
        yield f"{options.facts_from} extracts no facts. Take them from {DEFAULT}"
    usable = (*recipe.prompts, *SINGLE_EXTRACTORS.get(options.extractor, ()))
    for style in set(options.styles or ()) - {*usable, *options.prompts}:
        yield f"the style {style!r} is not under `prompts`, nor one of {', '.join(usable)}"
    for prompt in set(options.prompts) - {*usable, *(options.styles or ())}:
        yield f"the prompt {prompt!r} is not under `styles`, nor one of {', '.join(usable)}"
