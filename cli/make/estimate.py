"""`afcs estimate`: what a whole source would make and cost, from a sample of it."""

import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import click

from afcs_store.cli.make.sources import source_options
from afcs_store.cli.make.work import concurrency_option, describe_progress
from afcs_store.cli.options import model_options, recipe_option
from afcs_store.cli.output import json_option, print_result, printable, progress_bar
from afcs_store.settings import load_settings

if TYPE_CHECKING:
    from afcs_store.sources import ReadOptions
    from afcs_store.workers import Estimate

ROWS = {
    "documents": ("Documents", 1),
    "facts": ("Facts", 1),
    "sample_tokens": ("Training tokens", 1),
    "calls": ("Model calls", 1),
    "prompt_tokens": ("Prompt tokens", 1),
    "output_tokens": ("Output tokens", 1),
    "seconds": ("Hours of one worker", 3600),
    "disk_bytes": ("Store, GB", 10**9),
}
"""Each figure's label, and the unit that it is shown in."""


@click.command()
@source_options
@recipe_option
@model_options
@concurrency_option
@json_option
def estimate(
    sources: Sequence[str],
    options: "ReadOptions",
    recipes: Sequence[str],
    concurrency: int | None,
    as_json: bool,
    **settings: Any,
) -> None:
    """Project the tokens, hours and disk that SOURCE would take.

    It reads all of SOURCE, and runs --sample documents (30) in a scratch store. Your own store is
    not opened.
    """
    from afcs_store import workers

    with progress_bar(time_left=False) as bar:
        task = bar.add_task("Reading", total=None)
        result = workers.estimate(
            *sources,
            options=options,
            recipes=recipes,
            settings=load_settings(**settings),
            reading=lambda count: bar.update(task, description=f"Reading: {count:,} documents"),
            progress=lambda report: bar.update(task, description=describe_progress(report)),
            concurrency=concurrency,
        )
    print_result(result, describe(result), as_json)
    for fault in result.faults:
        click.echo(printable(fault), err=True)
    if result.failures:
        click.echo(f"The sample had {result.failures:,} failures, so figures are low.", err=True)
    sys.exit(bool(result.faults or result.failures))


def describe(result: "Estimate") -> str:
    lines = [f"From a sample of {result.sampled:,} documents, with 95% intervals:"]
    for name, (label, unit) in ROWS.items():
        value, low, high = (
            _shown(n, unit) for n in (getattr(result, name), *result.intervals[name])
        )
        lines.append(f"{label:<20}{value:>18}" + (f"   {low} to {high}" if low != high else ""))
    return "\n".join(lines)


def _shown(number: int, unit: int) -> str:
    value = number / unit
    return f"{value:,.0f}" if unit == 1 or value >= 100 else f"{value:.3g}"
