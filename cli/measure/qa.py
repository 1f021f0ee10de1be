"""`afcs eval qa`: closed-book question answering."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from afcs_store.cli.options import PATH, SEED, given, model_options, open_store
from afcs_store.cli.output import (
    counted,
    counting_bar,
    json_option,
    print_json,
    print_table,
    printable,
)

if TYPE_CHECKING:
    from afcs_store.evaluation.qa.figures import QaReport

PLACES = {
    "documents": "Its article is in the store",
    "in_source": "Its answer is in the source",
    "in_facts": "Its answer is in a supported fact",
    "in_samples": "Its answer is in a sample",
}


@click.command()
@click.argument("file", type=PATH)
@click.option("--run", metavar="FILE", type=PATH, help="Keep the answers here, and resume from it.")
@click.option("--against", metavar="FILE", type=PATH, help="Another --run to compare with.")
@click.option(
    "--samples", type=click.IntRange(min=2), metavar="N", help="Sample N more answers, for pass@k."
)
@click.option("--judge", metavar="MODEL", help="Grade with this model, and not by alias match.")
@click.option("--judge-url", metavar="URL", help="The judge's server, if it has its own.")
@click.option("--shots", type=click.IntRange(0, 5), help="Solved examples.  [default: 5]")
@click.option("--chat", is_flag=True, default=None, help="Ask through the chat template.")
@click.option("--max-tokens", type=click.IntRange(min=1), help="Of an answer.  [default: 32]")
@click.option("--seed", type=SEED, help="For --samples.  [default: 0]")
@click.option("--limit", type=click.IntRange(min=1), metavar="N", help="Only the first N.")
@click.option("--in-corpus", is_flag=True, help="Ask no model: look for the answers in your store.")
@click.option("--recipe", "recipes", multiple=True, help="With --in-corpus, only this recipe's.")
@model_options
@json_option
def qa(file: Path, in_corpus: bool, recipes: Sequence[str], as_json: bool, **options: Any) -> None:
    """Ask a model the questions in FILE, closed-book.

    FILE is SimpleQA, SimpleQA Verified, PopQA or HotpotQA as published, or any CSV, TSV, JSON,
    JSON Lines or Parquet file with `question`, and `answer` or `answers`.
    """
    if in_corpus and any(options[name] for name in ("run", "against", "samples", "judge")):
        raise click.UsageError("--in-corpus takes no --run, --against, --samples or --judge.")
    if recipes and not in_corpus:
        raise click.UsageError("--recipe needs --in-corpus.")
    if options["judge_url"] and not options["judge"]:
        raise click.UsageError("--judge-url needs --judge.")
    if in_corpus:
        _look_in_corpus(file, recipes, as_json, options)
    else:
        _ask(file, as_json, given(options))


def _ask(file: Path, as_json: bool, options: dict[str, Any]) -> None:
    from afcs_store.workers.evaluation.qa import evaluate_qa

    with counting_bar("Asking") as show:
        report = evaluate_qa(file, progress=show, **options)
    print_json(report) if as_json else _describe(report)
    if report.errors:
        click.echo(
            f"{report.errors:,} answers are missing or ungraded, because a request failed or the "
            "judge gave no grade. The figures leave them out. With --run, the same command asks "
            "again for those only.",
            err=True,
        )
    sys.exit(bool(report.errors))


def _describe(report: "QaReport") -> None:
    grades = counted({grade.replace("_", " "): count for grade, count in report.grades.items()})
    click.echo(printable(f"{report.model}, graded by {report.grader}: {grades}\n"))
    rows = ((each.name, each.questions, each.estimate.brief) for each in report.figures)
    print_table(("", "questions", "score (95% interval)"), rows)
    if report.against:
        click.echo(printable(f"\nLess {report.against}, question by question:\n"))
        rows = ((each.name, each.questions, each.estimate.brief) for each in report.differences)
        print_table(("", "questions", "difference (95% interval)"), rows)


def _look_in_corpus(
    file: Path, recipes: Sequence[str], as_json: bool, options: dict[str, Any]
) -> None:
    from afcs_store.evaluation.rates import Rate
    from afcs_store.workers.evaluation.qa import answers_in_corpus

    with open_store(options) as store:
        found = list(answers_in_corpus(store, file, recipes, options["limit"]))
    for places in found if as_json else ():
        print_json(places)
    for field, label in PLACES.items():
        click.echo(f"{label}: {Rate.of(bool(getattr(p, field)) for p in found)}", err=as_json)
