"""`afcs export`, and the export options that `afcs run` shares."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from decimal import Decimal
from pathlib import Path
from typing import Any, TypeVar

import click

from afcs_store.cli import output
from afcs_store.export import ExportOptions, Manifest, Progress

Command = TypeVar("Command", bound=Callable[..., Any])


class Quantity(click.ParamType[int]):
    """A whole number with an optional unit, such as `1.5B` or `500MB`."""

    def __init__(self, name: str, units: dict[str, int], example: str) -> None:
        self.name, self.units, self.example = name, {"": 1} | units, example

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> int:
        found = re.fullmatch(r"(\d[\d_]*(?:\.\d+)?(?:E\d\d?)?) ?([A-Z]*)", str(value).upper())
        if not found or found[2] not in self.units:
            self.fail(f"{value!r} is no number of {self.name}. Write it as in {self.example}.")
        return int(Decimal(found[1]) * self.units[found[2]])


TOKENS = Quantity("tokens", {"K": 10**3, "M": 10**6, "B": 10**9, "T": 10**12}, "500M or 1.5B")
BYTES = Quantity(
    "bytes",
    {"B": 1, "K": 10**3, "M": 10**6, "G": 10**9}
    | {"KB": 10**3, "MB": 10**6, "GB": 10**9, "KIB": 2**10, "MIB": 2**20, "GIB": 2**30},
    "500MB or 2GiB",
)


def _mix(_context: click.Context, _option: click.Parameter, text: str | None) -> dict[str, float]:
    try:
        pairs = [item.split("=") for item in text.split(",")] if text else []
        return {name.strip(): float(share) for name, share in pairs}
    except ValueError:
        raise click.BadParameter(f"{text!r} is no mix. Write it as qa=0.2,rewrite=0.5.") from None


def export_options(command: Command) -> Command:
    """Add `format`, `tokenizer` and `shard_size`, which are fields of `ExportOptions`."""
    options = (
        click.option(
            "--format",
            default=ExportOptions().format,
            show_default=True,
            help="jsonl, parquet, chat, or the token formats olmo, megatron, datatrove and packed.",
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
    for option in reversed(options):
        command = option(command)
    return command


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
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
    with Store() as store, progress_bar() as progress:
        manifest = store.export(folder, progress, **options)
    click.echo(manifest.to_json() if as_json else describe(manifest, folder))


@contextmanager
def progress_bar() -> Iterator[Progress]:
    with output.progress_bar() as bar:
        task = bar.add_task("Exporting", total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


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
