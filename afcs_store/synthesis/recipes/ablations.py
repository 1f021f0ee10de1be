"""The steps that settings put in place of a recipe's own, to measure what each part is worth."""

import dataclasses
from collections.abc import Iterator
from functools import partial

from msgspec.structs import replace

from afcs_store.hashing import number
from afcs_store.synthesis.ledger import Ledger
from afcs_store.synthesis.options import FactOptions
from afcs_store.synthesis.paper.extract import SINGLE_EXTRACTORS, extract
from afcs_store.synthesis.recipe import Recipe
from afcs_store.synthesis.records import Fact, Result, Verdict
from afcs_store.synthesis.session import Job, ModelSession, Step


def adapted(recipe: Recipe, options: FactOptions) -> Recipe:
    steps = dict(recipe.steps)
    if options.extractor != "own":
        steps["extract"] = extract
    if not options.verify:
        steps["verify"] = _trust
    if options.fact_share < 1:
        steps["generate"] = partial(_from_some_facts, steps["generate"])
    if options.facts_from:
        steps = {"generate": partial(_after_the_fact_source, steps["generate"])}
    prompts = (*recipe.prompts, *SINGLE_EXTRACTORS.get(options.extractor, ()))
    return replace(recipe, steps=steps, prompts=prompts)


def _trust(ledger: Ledger, options: FactOptions) -> Iterator[Job]:
    async def accept(session: ModelSession) -> list[Result]:
        return [
            Verdict(
                fact_id=fact.id,
                context=ledger.place(fact).context_hash,
                status="not_found" if fact.plain else "supported",
            )
            for fact in pending
        ]

    if pending := _pending(ledger):
        yield accept


def _from_some_facts(generate: Step, ledger: Ledger, options: FactOptions) -> Iterator[Job]:
    """Drawn by each fact's own hash, so that no edit elsewhere changes the draw."""
    facts = {
        id: fact
        for id, fact in ledger.facts.items()
        if fact.status != "supported"
        or number("share", fact.dedup_key) < options.fact_share * 2**63
    }
    return generate(dataclasses.replace(ledger, facts=facts), options)


def _after_the_fact_source(generate: Step, ledger: Ledger, options: FactOptions) -> Iterator[Job]:
    """The other recipe's last verdict reconciles the document, which queues this."""
    if not _pending(ledger) and not ledger.unextracted:
        yield from generate(ledger, options)


def _pending(ledger: Ledger) -> list[Fact]:
    return [fact for fact in ledger.facts.values() if fact.status == "pending"]
