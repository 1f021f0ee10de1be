"""`afcs export`, and the export options that `afcs run` shares."""

from pathlib import Path
from typing import Any

import click

from afcs_store.cli.options import BYTES, PATH, TOKENS, stacked
from afcs_store.cli.output import counting_bar
from afcs_store.export import ExportOptions, Manifest
from afcs_store.export.formats import FORMATS


def _mix(_context: click.Context, _option: click.Parameter, text: str | None) -> dict[str, float]:
    try:
        pairs = [item.split("=") for item in text.split(",")] if text else []
        return {name.strip(): float(share) for name, share in pairs}
    except ValueError:
        raise click.BadParameter(f"{text!r} is no mix. Write it as qa=0.2,rewrite=0.5.") from None


export_options = stacked(
    click.option(
        "--format",
        default=ExportOptions().format,
        show_default=True,
        help=f"One of {', '.join(FORMATS)}.",
    ),
    click.option(
        "--tokenizer",
        type=click.Path(),
        metavar="NAME",
        help="A Hugging Face model, or a tokenizer.json or its folder.",
    ),
    click.option(
        "--shard-size",
        type=BYTES,
        default=ExportOptions().shard_size,
        help="Text or tokens in a shard, before compression.  [default: 500MB]",
    ),
)


@click.command()
@click.argument("folder", metavar="DIR", type=PATH)
@export_options
@click.option("--eos-token", help="The token that ends each sample, if not the tokenizer's own.")
@click.option("--sequence-length", type=int, help="Tokens in a packed window.  [default: 8192]")
@click.option("--facts/--no-facts", default=True, help="Add the facts to a parquet release.")
@click.option(
    "--recipe",
    multiple=True,
    help="A recipe to export. Repeat it to mix several.  [default: the only one, or else afcs]",
)
@click.option("--where", metavar="SQL", help="A condition on the samples view.")
@click.option(
    "--decontaminate",
    metavar="FILE",
    type=click.Path(),
    multiple=True,
    help="Drop samples that ask this benchmark's questions. More files can follow it.",
)
@click.argument("more_benchmarks", metavar="", nargs=-1)
@click.option(
    "--since",
    metavar="RELEASE",
    type=click.Path(),
    help="Only what is new since this folder or id.",
)
@click.option("--tokens", type=TOKENS, help="A budget, such as 5B. Facts not yet stated go first.")
@click.option("--share", type=float, help="Size the release as this share of a run: see --of.")
@click.option("--of", type=TOKENS, help="The tokens of the whole run, such as 100B.")
@click.option("--base", metavar="GLOB", multiple=True, help="The other shards of an OLMo mix.")
@click.option("--mix", callback=_mix, help="Shares of tokens by format, such as qa=0.2.")
@click.option("--realizations", default=1, help="State fewer facts, each this many times.")
@click.option("--document-share", type=float, help="The most of the budget for one document.")
@click.option("--repeat", is_flag=True, help="Fill a large budget with reshuffled passes.")
@click.option("--validation", default=0.0, help="The share of documents to hold out.")
@click.option("--seed", default=0, show_default=True, help="Decides the order and any choice.")
@click.option("--json", "as_json", is_flag=True, help="Print the manifest, on one line.")
def export(folder: Path, more_benchmarks: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Write the current samples to DIR, as shards for a trainer."""
    from afcs_store.store import Store

    if more_benchmarks and not options["decontaminate"]:
        raise click.UsageError(f"Got unexpected extra argument ({more_benchmarks[0]})")
    options["decontaminate"] += more_benchmarks
    with Store() as store, counting_bar("Exporting") as progress:
        manifest = store.export(folder, progress, **options)
    click.echo(manifest.to_json() if as_json else describe(manifest, folder))


def describe(manifest: Manifest, folder: Path) -> str:
    """A few lines on a release, for people."""
    lines = [
        f"Release {manifest.id} is in {folder}, as {manifest.format}: {manifest.samples:,} samples "
        f"and {manifest.tokens:,} tokens from {manifest.documents:,} documents."
    ]
    if manifest.since:
        lines.append(f"Stale since {manifest.since}: {manifest.stale:,} samples, in stale.txt.")
    elif manifest.supported_facts:
        lines.append(
            f"It states {manifest.facts:,} of {manifest.supported_facts:,} supported facts "
            f"({manifest.coverage:.1%})."
        )
    if held_out := manifest.splits.get("validation"):
        lines.append(f"Held out for validation: {held_out.samples:,} samples.")
    if manifest.dropped:
        counts = (f"{count:,} {why.replace('_', ' ')}" for why, count in manifest.dropped.items())
        lines.append(f"Left out: {', '.join(counts)}.")
    if (vocabulary := manifest.tokenizer) and manifest.dtype:
        lines.append(
            f"Ids are {manifest.dtype}, and each sample ends in {vocabulary.eos_token} "
            f"({vocabulary.eos_id})."
        )
    return "\n".join(lines)
