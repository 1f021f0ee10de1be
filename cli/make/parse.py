"""`afcs parse`: show how sources are read, with no database."""

import sys
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

import click
import msgspec
from msgspec.structs import asdict

from afcs_store.cli.make.sources import source_options
from afcs_store.cli.output import printable
from afcs_store.document.rows import cell_texts
from afcs_store.document.tree import Document, Segment, Unit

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
            if result.file:
                click.echo(printable(f"{result.file}: not read, of no known format"), err=True)
        else:
            left_out.update(result.left_out)
            click.echo(msgspec.json.encode(_outline(result.document)))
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


def _outline(document: Document) -> dict[str, object]:
    return asdict(document) | {"units": [_unit(unit) for unit in document.units]}


def _unit(unit: Unit) -> dict[str, object]:
    fields: dict[str, object] = {
        "section_type": unit.section_type,
        "section_path": unit.section_path,
        "char_start": unit.start,
        "char_end": unit.end,
        "segments": [_segment(segment) for segment in unit.segments],
    }
    if not unit.is_prose:
        fields |= {"caption": unit.caption, "lead_in": unit.lead_in}
    if unit.section_type in ("table", "infobox"):
        rows = [cell_texts(segment.text) for segment in unit.segments]
        fields |= {"header": unit.header, "legend": unit.legend, "rows": rows}
    return fields


def _segment(segment: Segment) -> dict[str, object]:
    fields: dict[str, object] = {"char_start": segment.start, "char_end": segment.end}
    if segment.labels:
        fields["labels"] = segment.labels
    if segment.header:
        fields["header"] = segment.header
    if segment.hole:
        fields["hole"] = segment.hole
    return fields
