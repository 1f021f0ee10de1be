"""Compares the recipes that a store has run on some documents."""

import math
from collections.abc import Mapping, Sequence

from afcs_store.db.driver import Database
from afcs_store.db.read import comparison
from afcs_store.db.read.comparison import FinishedDocument
from afcs_store.errors import UsageError
from afcs_store.evaluation.compare import corpus, figures
from afcs_store.evaluation.compare.corpus import Budget, CountedSample
from afcs_store.evaluation.compare.figures import Comparison, Score
from afcs_store.evaluation.compare.references import Source, from_facts, from_gold
from afcs_store.evaluation.compare.scoring import Finding, Scored, score
from afcs_store.evaluation.gold import Passage
from afcs_store.synthesis.ledger import grouped


def compare(
    database: Database,
    documents: Sequence[FinishedDocument],
    recipes: Sequence[str],
    reference: str,
    gold: Mapping[str, Passage] | None,
    wanted: Budget,
) -> Comparison:
    """Score each recipe on `gold`, by source id, or else on the facts of recipe `reference`."""
    samples = {r: corpus.drawn([d.ledgers[r] for d in documents], wanted) for r in recipes}
    budget = wanted.tokens or min((each[-1].end for each in samples.values() if each), default=0)
    by_document = {name: grouped(each, lambda s: s.document) for name, each in samples.items()}
    scored = []
    for at, document in enumerate(documents):
        source = Source(document.title, document.text, document.language)
        if gold is None:
            references = from_facts(document.ledgers[reference], source)
        else:
            references = from_gold(gold[document.source_id], source)
        own = {name: each[at] for name, each in by_document.items()}
        scored.append(score(at, document, source, references, own, budget))
    findings = [finding for each in scored for finding in each.findings]
    if not findings:
        raise UsageError(
            f"{reference} has no fact to look for in these documents. "
            "Choose another reference with --facts-of or --gold."
        )
    return Comparison(
        reference=reference,
        documents=len(documents),
        left_out=sum(each.left_out for each in scored),
        budget=budget,
        scores=[
            _score(database, name, recipes[0], samples[name], scored, findings, budget)
            for name in samples
        ],
        findings=findings,
    )


def _score(
    database: Database,
    recipe: str,
    first: str,
    samples: list[CountedSample],
    scored: list[Scored],
    findings: list[Finding],
    budget: int,
) -> Score:
    texts = [sample.within(budget) for sample in samples]
    all_tokens = samples[-1].end if samples else 0
    copied, words = map(sum, zip(*(each.copied[recipe] for each in scored), strict=True))
    prompt_tokens, output_tokens = _cost(database, recipe, texts)
    return Score(
        recipe=recipe,
        tokens=min(budget, all_tokens),
        coverage=figures.by_group(findings, recipe, budget),
        own_words=figures.coverage(findings, recipe, budget, own_words=True),
        lead=figures.lead(findings, first, recipe, budget),
        all_tokens=all_tokens,
        with_all_tokens=figures.coverage(findings, recipe, math.inf),
        prompt_tokens=prompt_tokens,
        output_tokens=output_tokens,
        copied=copied / words if words else None,
        distinct=corpus.distinct_share(texts),
    )


def _cost(database: Database, recipe: str, texts: list[str]) -> tuple[float, float]:
    """The prompt and output tokens of these texts: their share, by length, of the recipe's."""
    share = sum(map(len, texts)) / (comparison.characters_written(database, recipe) or 1)
    prompt_tokens, output_tokens = comparison.tokens_spent(database, recipe)
    return share * prompt_tokens, share * output_tokens
