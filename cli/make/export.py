"""`afcs export`, and the export options that `afcs run` shares."""

from typing import Any

import click
from click.core import ParameterSource

from afcs_store.cli.options import BYTES, TOKENS, stacked
from afcs_store.cli.output import counting_bar, printable
from afcs_store.export import ExportOptions, Manifest
from afcs_store.export.files.manifest import LOGIN
from afcs_store.export.formats import FORMATS
from afcs_store.export.options import LEVELS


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
fresh_option = click.option(
    "--fresh", is_flag=True, help="Keep no option of the release that is in DIR."
)


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path())
@export_options
@fresh_option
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
@click.option(
    "--decontaminate-level",
    type=click.Choice(LEVELS),
    default=LEVELS[0],
    show_default=True,
    help="Drop its questions in any wording, also their facts, or also their articles.",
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
@click.option("--probe", default=0, help="Hold out this many questions on facts that it trains.")
@click.option("--seed", default=0, show_default=True, help="Decides the order and any choice.")
@click.option("--json", "as_json", is_flag=True, help="Print the manifest, on one line.")
def export(folder: str, more_benchmarks: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Write the current samples to DIR, as shards for a trainer.

    DIR is a folder or a URL. A release that is there passes on the options that you leave out.
    """
    from afcs_store.store import Store

    if more_benchmarks and not options["decontaminate"]:
        raise click.UsageError(f"Got unexpected extra argument ({more_benchmarks[0]})")
    options["decontaminate"] += more_benchmarks
    with Store() as store, counting_bar("Exporting") as progress:
        manifest = store.export(folder, progress, **typed(options))
    click.echo(manifest.to_json() if as_json else describe(manifest, folder))


def typed(options: dict[str, Any]) -> dict[str, Any]:
    """Those that the user gave, so that an earlier release can pass on the rest."""
    source = click.get_current_context().get_parameter_source
    return {name: options[name] for name in options if source(name) != ParameterSource.DEFAULT}


def shown(folder: str) -> str:
    """A folder as the user typed it, but a URL without its login."""
    return LOGIN.sub("", str(folder))


def describe(manifest: Manifest, folder: str) -> str:
    """A few lines on a release, for people."""
    from afcs_store.export.files.card import coverage

    lines = [
        f"Release {manifest.id} is in {shown(folder)}, as {manifest.format}: "
        f"{manifest.samples:,} samples and {manifest.tokens:,} tokens "
        f"from {manifest.documents:,} documents."
    ]
    if manifest.since:
        lines.append(f"Stale since {manifest.since}: {manifest.stale:,} samples, in stale.txt.")
    if sentence := coverage(manifest):
        lines.append(sentence)
    if held_out := manifest.splits.get("validation"):
        lines.append(f"Held out for validation: {held_out.samples:,} samples.")
    if manifest.probe:
        lines.append(f"Held out for `afcs eval qa`: {manifest.probe:,} questions, in probe.json.")
    if manifest.dropped:
        counts = (f"{count:,} {why.replace('_', ' ')}" for why, count in manifest.dropped.items())
        lines.append(f"Left out: {', '.join(counts)}.")
    if "contaminated" in manifest.dropped:
        lines.append("The view `contaminated` has each such sample with the question that it met.")
    if (vocabulary := manifest.tokenizer) and manifest.dtype:
        lines.append(
            f"Ids are {manifest.dtype}, and each sample ends in {vocabulary.eos_token} "
            f"({vocabulary.eos_id})."
        )
    return "\n".join(map(printable, lines))
