"""What the benchmarks of recipes share: where the data is, and how they show their work."""

import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import click

from afcs_store.workers import WorkReport

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
BASE_MODEL = "HuggingFaceTB/SmolLM2-135M"
LOG_EVERY = 30


def progress_log() -> Callable[[WorkReport], None]:
    started = logged = time.monotonic()

    def log(report: WorkReport) -> None:
        nonlocal logged
        if (now := time.monotonic()) - logged >= LOG_EVERY:
            logged = now
            done = f"{report.output_tokens:,} output tokens, {report.jobs:,} jobs"
            click.echo(f"{now - started:.0f} s: {done}, about {report.jobs_left:,} left", err=True)

    return log


def print_markdown(heading: str, rows: Iterable[Sequence[object]]) -> None:
    """The first row is the header."""
    header, *body = rows
    click.echo(f"\n{heading}\n")
    for row in (header, ["---", *["--:"] * (len(header) - 1)], *body):
        click.echo(f"| {' | '.join(map(str, row))} |")
