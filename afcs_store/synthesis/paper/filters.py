"""The paper's filters on samples, and its deduplication, which decides the current ones."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

from rapidfuzz.utils import default_process

from afcs_store.synthesis.currency import standing_samples, usable_among
from afcs_store.synthesis.ledger import Ledger
from afcs_store.synthesis.options import FactOptions
from afcs_store.synthesis.records import Sample

QUESTIONS_PER_FACT = 2
NEAR_REPEAT = 0.85
"""The Jaccard overlap of character trigrams from which two questions count as one."""

_CONDITIONING = re.compile(r"\b(?:fact_id|fact_type|local_context|source_span|subj|pred)\b")


def degeneration(sentences: Sequence[str]) -> str | None:
    """Why a generation is degenerate or leaks what it was conditioned on."""
    if not any(map(default_process, sentences)):
        return "empty text"
    if len(set(map(default_process, sentences))) < len(sentences):
        return "loops"
    return "speaks of its prompt" if any(map(_CONDITIONING.search, sentences)) else None


def deduplicated(ledger: Ledger, options: FactOptions) -> list[Sample]:
    """The samples that still stand, less those that repeat an earlier one of the document."""
    usable = usable_among(standing_samples(ledger), ledger)
    passages = [sample for sample in usable if sample.format != "qa"]
    by_span = {sample.hash: sample for sample in reversed(passages)}
    by_text = {default_process(s.text): s for s in reversed(passages) if by_span[s.hash] is s}
    asked = [sample for sample in usable if sample.format == "qa"]
    return [*by_text.values(), *_questions(asked, options.questions or QUESTIONS_PER_FACT)]


def _questions(samples: list[Sample], most: int) -> list[Sample]:
    kept: dict[str, Sample] = {}
    per_fact: Counter[tuple[int, ...]] = Counter()
    by_answer: dict[str | None, list[set[str]]] = defaultdict(list)
    for sample in samples:
        question = " ".join(default_process(sample.question or "").split())
        trigrams = {question[start : start + 3] for start in range(max(len(question) - 2, 1))}
        rivals = by_answer[sample.answer]
        is_near = any(len(trigrams & r) >= NEAR_REPEAT * len(trigrams | r) for r in rivals)
        if question in kept or is_near or per_fact[sample.written_from] == most:
            continue
        kept[question] = sample
        per_fact[sample.written_from] += 1
        rivals.append(trigrams)
    return list(kept.values())
