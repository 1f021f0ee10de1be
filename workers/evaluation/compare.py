"""Runs `afcs compare`: on a store's own documents, or on those of a gold file."""

from collections.abc import Sequence

import numpy as np

from afcs_store.db.read import comparison
from afcs_store.errors import UsageError
from afcs_store.evaluation import recall
from afcs_store.evaluation.compare import comparing, corpus
from afcs_store.evaluation.compare.corpus import Budget
from afcs_store.evaluation.compare.figures import Comparison
from afcs_store.evaluation.gold import Passage
from afcs_store.export.tokenizer import load_tokenizer
from afcs_store.hashing import number
from afcs_store.sources.record import Record
from afcs_store.store import Store
from afcs_store.synthesis.recipes.registry import DEFAULT
from afcs_store.workers.evaluation.scratch import work_through
from afcs_store.workers.options import Progress, WorkReport

DOCUMENTS = 200


def compare_recipes(
    store: Store,
    recipes: Sequence[str],
    *,
    facts_of: str = DEFAULT,
    source_ids: Sequence[str] | None = None,
    documents: int = DOCUMENTS,
    tokens: int | None = None,
    tokenizer: str | None = None,
    seed: int = 0,
) -> Comparison:
    """Look for one recipe's facts in the samples of each, in a draw of the finished documents."""
    needed = used_recipes(store, [*recipes, facts_of])
    ids = None if source_ids is None else comparison.ids_of(store.database, source_ids)
    worked = finished_documents(store, needed, ids, documents, seed)
    budget = Budget(tokens, _counter(tokenizer), seed)
    return comparing.compare(store.database, worked, recipes, facts_of, None, budget)


def run_on_gold(
    store: Store,
    recipes: Sequence[str],
    passages: Sequence[Passage],
    progress: Progress | None = None,
) -> WorkReport:
    """Add the texts and tables of a gold file to a store, and do what is missing for them."""
    return work_through(store, list(map(record_of, passages)), recipes, progress=progress)


def compare_on_gold(
    store: Store,
    recipes: Sequence[str],
    passages: Sequence[Passage],
    name: str = "the gold",
    *,
    tokens: int | None = None,
    tokenizer: str | None = None,
    seed: int = 0,
) -> Comparison:
    """Look for the gold in the samples that `run_on_gold` has made."""
    recipes = used_recipes(store, recipes)
    gold = {record_of(passage).source_id: passage for passage in passages}
    ids = comparison.ids_of(store.database, list(gold))
    worked = finished_documents(store, recipes, ids, len(gold), seed)
    budget = Budget(tokens, _counter(tokenizer), seed)
    return comparing.compare(store.database, worked, recipes, name, gold, budget)


def record_of(passage: Passage) -> Record:
    """A passage as a document whose id is its hash, so a kept store serves any gold file."""
    return recall.record_of(passage, number(passage.id, passage.title, passage.text, passage.html))


def used_recipes(store: Store, recipes: Sequence[str]) -> list[str]:
    """The recipes named, which the store must have, or else all that it has."""
    used = comparison.recipes_in_use(store.database)
    for name in (name for name in recipes if name not in used):
        raise UsageError(
            f"No document was ingested for the recipe {name!r}. The store has: "
            f"{', '.join(used) or 'none'}. Ingest with --recipe {name}, and run `afcs work`."
        )
    return list(dict.fromkeys(recipes)) or used


def finished_documents(
    store: Store, recipes: list[str], ids: list[int] | None, size: int, seed: int
) -> list[comparison.FinishedDocument]:
    """A seeded draw of the documents, or of `ids`, that these recipes are done with."""
    if worked := comparison.finished(store.database, recipes, ids, size, seed):
        return worked
    raise UsageError(
        f"No document has been worked through by {' and '.join(recipes)}. Ingest with "
        f"{' '.join(f'--recipe {name}' for name in recipes)}, and run `afcs work --drain`."
    )


def _counter(tokenizer: str | None) -> corpus.Count:
    if not tokenizer:
        return corpus.estimated
    encode = load_tokenizer(tokenizer).encode
    # One more for the end-of-text token, as in an export.
    return lambda texts: (np.diff(encode(texts)[1]) + 1).tolist() if texts else []
