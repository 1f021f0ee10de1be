"""Audit recipes on some documents, and price what they cover: `python -m benchmarks.recipes`."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import click
from rapidfuzz.distance import Prefix

from afcs_store import Store, sources
from afcs_store.cli.measure.audit import print_report
from afcs_store.evaluation.audit.figures import AuditReport
from afcs_store.workers import audit
from afcs_store.workers.evaluation.audit import MOST_PARTS
from afcs_store.workers.evaluation.scratch import scratch_store, work_through
from benchmarks.study import print_markdown, progress_log

PROMPT_WEIGHT = 0.1
"""What reading a token costs, where writing one costs 1."""
FINDING, EVERYTHING = ["extract", "verify"], ["extract", "verify", "generate"]

_OF_STAGES = "WHERE recipe = :recipe AND stage = ANY(:stages)"
_USAGE = f"SELECT calls, prompt_tokens, output_tokens FROM usage {_OF_STAGES} AND output_tokens > 0"
_PROMPTS = f"SELECT messages FROM calls {_OF_STAGES}"
_WRITTEN = "SELECT coalesce(sum(tokens), 0) FROM samples WHERE recipe = :recipe"


class Cost(NamedTuple):
    calls: int
    tokens: float
    """Output tokens, and a tenth of the prompt tokens that a prefix cache does not hold."""


def uncached_share(prompts: Iterable[str]) -> float:
    """The share of the prompts' text that is left when each shared beginning is read once."""
    ordered = sorted(prompts)
    shared = sum(Prefix.similarity(*pair) for pair in pairwise(ordered))
    return 1 - shared / (sum(map(len, ordered)) or 1)


def cost(store: Store, recipe: str, stages: list[str]) -> Cost:
    """Of the generating model. An NLI model writes no tokens, and is left out."""
    usage = list(store.sql(_USAGE, recipe=recipe, stages=stages))
    calls, read, written = (sum(row[at] for row in usage) for at in range(3))
    kept = store.sql(_PROMPTS, recipe=recipe, stages=stages)
    prompts = ("".join(message["content"] for message in messages) for (messages,) in kept)
    return Cost(calls, written + PROMPT_WEIGHT * read * uncached_share(prompts))


def costs(store: Store, report: AuditReport, recipes: Sequence[str]) -> Iterator[list[object]]:
    yield [
        *("", "Source facts covered", "Extracting and verifying, a fact", "Their calls, a fact"),
        *("All stages, a fact", "Training tokens", "All stages, a training token"),
    ]
    for recipe in recipes:
        covered = sum(v.recipe == recipe and v.verdict == "covered" for v in report.verdicts)
        finding, everything = cost(store, recipe, FINDING), cost(store, recipe, EVERYTHING)
        [(written,)] = store.sql(_WRITTEN, recipe=recipe)
        each = (finding.tokens, finding.calls, everything.tokens)
        yield [
            *(recipe, covered, *(_quotient(spent, covered) for spent in each)),
            *(f"{written:,}", _quotient(everything.tokens, written)),
        ]


def _quotient(spent: float, count: int) -> str:
    return f"{spent / count:,.2f}" if count else ""


@click.command(context_settings={"show_default": True})
@click.argument("files", metavar="SOURCE...", nargs=-1, required=True)
@click.option("--recipe", "recipes", multiple=True, default=["afcs", "afcs-paper"])
@click.option("--home", type=Path, help="Keep the store here, and resume it.")
@click.option("--concurrency", type=click.IntRange(1), help="Calls in flight.")
@click.option("--grade", default=1000, help="This and the rest are options of `afcs audit`.")
@click.option("--judge-model")
@click.option("--judge-url")
@click.option("--reference", type=Path)
@click.option("--save-reference", type=Path)
def main(
    files: Sequence[str], recipes: Sequence[str], home: Path | None, concurrency: int, **judging
) -> None:
    """Run recipes with the configured model, audit all of the source, and print their costs."""
    with scratch_store(keep=home) as store:
        working = {"keep_calls": True, "concurrency": concurrency, "progress": progress_log()}
        worked = work_through(store, list(sources.read(files)), recipes, **working)
        click.echo(f"Failures: {worked.failures + worked.failed_tasks}")
        report = audit(store, recipes, sample=MOST_PARTS, **judging)
        print_report(report)
        print_markdown("Model tokens", costs(store, report, recipes))


if __name__ == "__main__":
    main()
