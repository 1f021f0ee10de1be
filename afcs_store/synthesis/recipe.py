"""What a recipe is: its steps, the prompts that they use, and its settings."""

import dataclasses
from collections.abc import Callable, Sequence
from functools import partial
from math import ceil
from typing import Any

from msgspec import Struct

from afcs_store.synthesis.currency import standing_samples
from afcs_store.synthesis.ledger import Ledger
from afcs_store.synthesis.options import Options
from afcs_store.synthesis.records import Fact, Result, Sample, Stage
from afcs_store.synthesis.session import Embed, Job, ModelSession, Step
from afcs_store.synthesis.templates import own_prompt

FIRST_GUESS = 1000
"""The characters that a job is expected to write before one has been seen."""

Choice = Callable[[Ledger, Any], list[Sample]]
"""Picks samples from a ledger, given the recipe's settings."""


class Recipe(Struct, frozen=True):
    steps: dict[Stage, Step]
    prompts: tuple[str, ...]
    options: Options
    current: Choice
    """The samples that an export holds."""
    standing: Choice = lambda ledger, _: standing_samples(ledger)
    """Those written from today's text, current or not. Each counts as a try."""
    lapsed: Callable[[Ledger], list[Fact]] = lambda _: []
    """The facts whose verdict no longer holds, although their context is the same."""
    version: int = 1
    """Raised when its method changes, so that stores go on under a new pin."""
    takes_nli: bool = False
    """Whether an NLI model can be its verifier."""
    extensions: tuple[str, ...] = ()
    """What it needs of the store beyond segments, facts and samples: see `db.core.extensions`."""
    embeds: bool = False
    embedder: Embed | None = None
    """Set by a worker, if it `embeds`."""

    def due(self, ledger: Ledger) -> tuple[Stage, list[Job]] | None:
        """The first stage with anything left to do. A document's stages run one after another."""
        options = self.options
        for stage, step in self.steps.items():
            jobs = list(step(ledger, options))
            if jobs and stage == "generate" and options.expansion:
                jobs = cap_expansion(jobs, ledger, self.current(ledger, options), options.expansion)
            if jobs:
                is_special = options.prompts or self.embedder
                return stage, [partial(self._run, job) for job in jobs] if is_special else jobs
        return None

    async def _run(self, job: Job, session: ModelSession) -> list[Result]:
        own = {name: own_prompt(name, text) for name, text in self.options.prompts.items()}
        prompts = session.prompts | own
        return await job(dataclasses.replace(session, prompts=prompts, embedder=self.embedder))


def cap_expansion(
    jobs: Sequence[Job], ledger: Ledger, current: Sequence[Sample], expansion: float
) -> list[Job]:
    """About as many jobs as fit `expansion` times the document's length, spread evenly over it."""
    written = sum(len(sample.text) for sample in current)
    source = sum(len(place.segment.text) for place in ledger.places.values())
    each = written / len(current) if written else FIRST_GUESS
    count = min(ceil((expansion * source - written) / each), len(jobs))
    return [jobs[number * len(jobs) // count] for number in range(count)]
