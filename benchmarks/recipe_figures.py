"""The figures that `benchmarks.recipes` prints for one recipe's run, and its lists for reading."""

import random
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import median
from typing import NamedTuple

from afcs_store.db.read.coverage import Coverage
from afcs_store.evaluation import recall
from afcs_store.evaluation.rates import Rate
from afcs_store.evaluation.recall import RecipeRun, current_samples
from afcs_store.synthesis.ledger import Ledger, grouped
from afcs_store.synthesis.model import BYTES_PER_TOKEN
from afcs_store.synthesis.records import Sample

WIKIPEDIA_FACTS = 312_700_000
"""What the paper extracted from English Wikipedia."""
H100_TOKENS_PER_SECOND = 5310
"""Output tokens of Qwen3-30B-A3B on one H100, as datatrove published them."""
PAPER_MIX = {
    "summary": "59.2%, 52.0%, 128",
    "qa": "23.2%, 11.7%, 31",
    "continuation": "12.0%, 21.4%, 248",
    "rewrite": "5.6%, 15.0%, 296",
}


class Cost(NamedTuple):
    """A quotient that is compared between recipes."""

    spent: float
    count: int

    def __str__(self) -> str:
        each = f"{self.spent / self.count:,.4g}" if self.count else "none"
        return f"{each} ({round(self.spent, 1):,} / {self.count:,})"


Figure = tuple[str, object]


def fact_figures(trial: RecipeRun) -> Iterator[Figure]:
    ledgers = trial.ledgers
    facts = [fact for ledger in ledgers for fact in ledger.facts.values()]
    supported = Rate.of(fact.status == "supported" for fact in facts)
    finding = sum(used.output_tokens for used in trial.usage if used.stage != "generate")
    segments = sum(len(ledger.places) for ledger in ledgers)
    yield "documents, segments, seconds", f"{len(ledgers)}, {segments}, {trial.seconds:.1f}"
    yield "without a usable reply", trial.failures
    yield "facts supported", supported
    yield "output tokens to extract and verify, a supported fact", Cost(finding, supported.hits)
    if (density := recall.facts_per_sentence(ledgers)) is not None:
        yield "supported facts a sentence", f"{density:.2f}"
    yield "median words a fact", recall.median_fact_words(ledgers)
    for stage, usage in grouped(trial.usage, lambda used: used.stage).items():
        spent = (f"{u.calls:,}, {u.prompt_tokens:,}, {u.output_tokens:,}" for u in usage)
        yield f"{stage}: calls, prompt, output tokens", " + ".join(spent)


def sample_figures(trial: RecipeRun, coverage: Sequence[Coverage]) -> Iterator[Figure]:
    covered = sum(group.covered for group in coverage if group.by == "all")
    yield "seconds a covered fact", Cost(trial.seconds, covered)
    for group in coverage:
        if group.by != "value_type":
            rates = Rate(group.covered, group.facts), Rate(group.in_passages, group.facts)
            name = "all" if group.by == "all" else f"{group.by} {group.group}"
            yield f"covered; by a passage: {name}", "; ".join(map(str, rates))
    kept = [(ledger, sample) for ledger in trial.ledgers for sample in current_samples(ledger)]
    tokens = sum(_tokens(sample) for _, sample in kept)
    yield "seconds a kept token", Cost(trial.seconds, tokens)
    yield "samples kept", Rate(len(kept), sum(len(ledger.samples) for ledger in trial.ledgers))
    yield (
        "tokens in filled-in questions",
        Rate(sum(_tokens(s) for _, s in kept if s.filled), tokens),
    )
    for format, published in PAPER_MIX.items():
        lengths = [_tokens(sample) for _, sample in kept if sample.format == format]
        label = f"{format}: of samples, of tokens, median (paper: {published})"
        if lengths:
            shares = f"{len(lengths) / len(kept):.1%}, {sum(lengths) / tokens:.1%}"
            yield label, f"{shares}, {median(lengths):g}"
    yield from _projection(trial)


def _projection(trial: RecipeRun) -> Iterator[Figure]:
    if facts := sum(len(ledger.facts) for ledger in trial.ledgers):
        # An NLI model writes nothing, and does not run on the generating model's engine.
        writing = [used for used in trial.usage if used.output_tokens]
        read = sum(used.prompt_tokens for used in writing) * WIKIPEDIA_FACTS / facts
        written = sum(used.output_tokens for used in writing) * WIKIPEDIA_FACTS / facts
        hours = written / H100_TOKENS_PER_SECOND / 3600
        label = f"projection to {WIKIPEDIA_FACTS / 1e6}M facts: prompt, output tokens, H100 hours"
        yield label, f"{read / 1e9:,.0f}B, {written / 1e9:,.1f}B, {hours:,.0f}"


def _tokens(sample: Sample) -> int:
    """By one rule for every recipe, since an engine counts replies and not samples."""
    return len(sample.text) // BYTES_PER_TOKEN


def dump(runs_made: Sequence[RecipeRun], folder: Path, size: int, seed: int) -> None:
    """Write seeded lists of one recipe's facts and samples, each beside its source."""
    lists: dict[str, list[str]] = {}
    for ledger in (ledger for trial in runs_made for ledger in trial.ledgers):
        for fact in ledger.supported:
            place = ledger.place(fact)
            entry = f"SOURCE: {_source(ledger, [place.id])}\nFACT: {fact.statement}"
            lists.setdefault(f"facts-{place.unit.section_type}", []).append(entry)
        for sample in current_samples(ledger):
            places = [ledger.places[id] for id in sample.segment_ids]
            source = _source(ledger, sample.segment_ids)
            entry = f"SOURCE: {source}\n{sample.format.upper()}: {sample.text}"
            lists.setdefault(f"samples-{places[-1].unit.section_type}", []).append(entry)
    folder.mkdir(parents=True, exist_ok=True)
    for name, entries in lists.items():
        distinct = sorted(set(entries))
        drawn = random.Random(seed).sample(distinct, min(size, len(distinct)))
        numbered = (f"[{number}] {entry}\n" for number, entry in enumerate(drawn, 1))
        text = "\n".join((f"{len(drawn)} of {len(distinct)}\n", *numbered))
        (folder / f"{name}.txt").write_text(text, encoding="utf-8")


def _source(ledger: Ledger, segment_ids: Sequence[int]) -> str:
    first, *rest = (ledger.places[id] for id in segment_ids)
    context = first.context
    around = (context.lead_in, " | ".join(context.header), *context.before, *first.segment.labels)
    own = " ".join(place.segment.text for place in (first, *rest))
    return "\n  ".join(filter(None, (first.topic, *around, f">> {own}")))
