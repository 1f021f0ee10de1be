"""`afcs parse`: show how sources are read, with no database."""

import sys
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

import click
import msgspec

from afcs_store.cli.make.sources import source_options
from afcs_store.cli.output import printable
from afcs_store.document.outline import outline

if TYPE_CHECKING:
    from afcs_store.sources import ReadOptions

_REASONS_SHOWN = 8


@click.command()
@source_options
def parse(sources: Sequence[str], options: "ReadOptions") -> None:
    """Print each document as JSON, with its units and segments.

    SOURCE is a file, folder, pattern or URL, wiki:en:TITLE, or - for standard input.
    """
    from afcs_store.sources import read
    from afcs_store.sources.record import Fault, Record, Skip

    skipped: Counter[str] = Counter()
    left_out: Counter[str] = Counter()
    failed = False
    for found in read(sources, options):
        result = found.parse() if isinstance(found, Record) else found
        if isinstance(result, Fault):
            click.echo(printable(str(result)), err=True)
            failed = True
        elif isinstance(result, Skip):
            skipped[result.reason] += 1
        else:
            left_out.update(result.left_out)
            click.echo(msgspec.json.encode(outline(result.document)))
    _report("Skipped", skipped)
    _report("Left out", left_out)
    if failed:
        sys.exit(1)


def _report(heading: str, reasons: Counter[str]) -> None:
    shown = reasons.most_common(_REASONS_SHOWN)
    if rest := reasons.total() - sum(count for _, count in shown):
        shown.append(("other", rest))
    if shown:
        counts = ", ".join(f"{reason} ({count:,})" for reason, count in shown)
        click.echo(printable(f"{heading}: {counts}"), err=True)
