"""`afcs trace`: where a sample came from, and where a fact went."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from afcs_store.cli.options import ID
from afcs_store.cli.output import json_option, print_json, printable

if TYPE_CHECKING:
    from afcs_store.db.read.history import DocumentRow, FactRow, SampleRow
    from afcs_store.db.read.traces import AuditRow, PinRow, Trace, VerdictRow
    from afcs_store.export.origins import Origin

Block = tuple[str, list[tuple[str, object]]]
"""A heading, and labelled lines. A line without a value is left out."""


@click.command()
@click.argument("start", metavar="[SAMPLE | SHARD", type=click.Path(), required=False)
@click.argument("position", metavar="POSITION]", type=ID, required=False)
@click.option("--fact", type=ID, help="Go from this fact to samples and releases.")
@click.option("--no-store", is_flag=True, help="Tell only what the shard's release says itself.")
@json_option
def trace(
    start: str | None, position: int | None, fact: int | None, no_store: bool, as_json: bool
) -> None:
    """Follow a sample to its sources, or a fact to its releases.

    Give a sample's id, or a SHARD and a POSITION in it, counted from 0: a token in a token shard,
    and a line or row in a text shard.
    """
    if (start is None) == (fact is None):
        raise click.UsageError("Give a sample's id, a shard and a position, or --fact.")
    origin, found = None, None
    if start is not None and position is not None:
        origin, found = _of_position(Path(start), position, no_store)
    elif no_store or not (start or "0").isdecimal():
        raise click.UsageError("Give the shard and then a position in it, counted from 0.")
    else:
        found = _of_id(ID(start) if fact is None else fact, is_fact=fact is not None)
    if as_json:
        from msgspec.structs import asdict

        print_json(({"origin": origin} if origin else {}) | (asdict(found) if found else {}))
    else:
        blocks = [_origin(origin)] if origin else []
        blocks += _blocks(found, facts_first=fact is not None) if found else []
        click.echo("\n\n".join(map(_lines, blocks)))


def _of_id(id: int, *, is_fact: bool) -> "Trace":
    from afcs_store import Store

    with Store() as store:
        return store.trace_fact(id) if is_fact else store.trace(id)


def _of_position(shard: Path, position: int, no_store: bool) -> tuple["Origin", "Trace | None"]:
    from afcs_store import Store
    from afcs_store.export.origins import locate

    origin = locate(shard, position)
    if no_store:
        return origin, None
    with Store() as store:
        return origin, store.trace(origin)


def _blocks(found: "Trace", *, facts_first: bool) -> Iterator[Block]:
    samples = [_sample(sample, found) for sample in found.samples]
    facts = [_fact(fact, found) for fact in found.facts]
    yield from facts + samples if facts_first else samples + facts
    if found.texts:
        lines = (("text" if each.current else "retired", each.text) for each in found.texts)
        yield "Written from", [*lines]
    for release in found.releases:
        exported = f"{release.exported_at:%Y-%m-%d %H:%M %Z}"
        yield f"Release {release.id}", [("folder", release.folder), ("exported", exported)]
    yield from map(_document, found.documents)
    yield from map(_pin, found.pins)


def _origin(origin: "Origin") -> Block:
    rest = f" to {origin.end - 1:,}" if origin.end - origin.start > 1 else ""
    return f"At {origin.start:,}{rest} in the shard", [
        ("release", origin.release_id),
        ("sample", origin.sample_id),
        ("facts", _listed(origin.fact_ids)),
        ("document", f"{origin.document_id}, {origin.title}"),
        ("url", origin.url),
        ("revision", origin.revision_id),
    ]


def _sample(sample: "SampleRow", found: "Trace") -> Block:
    return f"Sample {sample.id}: {sample.format}, {sample.state}", [
        ("text", sample.text),
        ("dropped", sample.dropped),
        ("states", _listed(sample.fact_ids)),
        ("releases", ", ".join(sample.release_ids)),
        ("written", f"by {sample.recipe}, under pin {sample.pin_id}"),
        *(_audit(each) for each in found.audits if each.sample_id == sample.id),
    ]


def _fact(fact: "FactRow", found: "Trace") -> Block:
    place = [
        f"document {fact.document_id}",
        fact.revision_id and f"revision {fact.revision_id}",
        " > ".join(fact.section_path or ()),
        fact.char_end and f"characters {fact.char_start} to {fact.char_end}",
    ]
    return f"Fact {fact.id}: {fact.status}, {fact.state}", [
        ("statement", fact.statement),
        ("evidence", fact.evidence),
        ("from", _listed(place)),
        ("extracted", f"under pin {fact.pin_id}"),
        *(("verdict", _verdict(each)) for each in found.verdicts if each.fact_id == fact.id),
        *(_audit(each) for each in found.audits if each.fact_id == fact.id),
    ]


def _audit(audit: "AuditRow") -> tuple[str, str]:
    return "audit", f"{audit.verdict}, by {audit.judge}"


def _verdict(verdict: "VerdictRow") -> str:
    score = None if verdict.score is None else f"{verdict.score:.2f}"
    context = None if verdict.latest else "in another context"
    return _listed([verdict.status, score, verdict.reason, f"under pin {verdict.pin_id}", context])


def _document(document: "DocumentRow") -> Block:
    return f"Document {document.id}: {document.title}{', removed' * document.removed}", [
        ("source", f"{document.source}, id {document.source_id}"),
        ("url", document.url),
        ("revision", document.revision_id),
    ]


def _pin(pin: "PinRow") -> Block:
    prompts = ", ".join(f"{name} {version}" for name, version in sorted(pin.prompts.items()))
    lines = {"model": pin.model, "verifier": pin.verifier, "prompts": prompts}
    return f"Pin {pin.id}: recipe {pin.recipe}", [*lines.items()]


def _listed(parts: Iterable[object]) -> str:
    return ", ".join(str(part) for part in parts if part)


def _lines(block: Block) -> str:
    """A value's own line breaks are indented, so that text cannot pass for a line of the trace."""
    heading, values = block
    lines = (f"  {label:<11}{printable(str(value))}" for label, value in values if value)
    indented = (line.replace("\n", "\n" + " " * 13) for line in lines)
    return "\n".join([click.style(printable(heading).replace("\n", " "), bold=True), *indented])
