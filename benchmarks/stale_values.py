"""Whether a release keeps values that edits removed: `python -m benchmarks.stale_values DATA`.

Each item is a real edit to one sentence. The model is whichever the environment names.
"""

import gzip
import re
import sys
from collections.abc import Mapping, Sequence
from itertools import islice
from pathlib import Path

import click
import msgspec

from afcs_store import Store
from afcs_store.cli.output import printable
from afcs_store.synthesis.terms import terms, tokens
from afcs_store.workers import work
from afcs_store.workers.evaluation.scratch import scratch_store

# VitaminC's text is tokenised, and Wikipedia's is not.
_LOOSE_SPACE = re.compile(r" (?=[,.;:!?%)]|'s\b|n't\b)|(?<=[($]) ")
_QUOTE = re.compile(r"`` ?| ?''")


class Edit(msgspec.Struct, frozen=True):
    id: str
    title: str
    before: str
    after: str

    @property
    def removed(self) -> frozenset[str]:
        """The numbers and the words of names that only the old sentence has."""
        old = {t.term for t in tokens(_joined(self.before)) if t.is_number or t.is_name}
        return frozenset(old - terms(f"{self.title}. {_joined(self.after)}"))


class Sample(msgspec.Struct, frozen=True):
    class Metadata(msgspec.Struct, frozen=True):
        source_id: str

    text: str
    metadata: Metadata


def _joined(text: str) -> str:
    return _LOOSE_SPACE.sub("", _QUOTE.sub('"', text))


def release(store: Store, edits: Sequence[Edit], side: str) -> list[Sample]:
    """Ingest one side of each edit, work, export, and read the samples as a trainer would."""
    source = Path(store.settings.home, f"{side}.jsonl")
    lines = ({"id": e.id, "title": e.title, "text": _joined(getattr(e, side))} for e in edits)
    source.write_bytes(msgspec.json.Encoder().encode_lines(lines))
    ingested, worked = store.ingest(source), work(store)
    if ingested.failed or worked.failed_tasks or worked.stopped_by:
        raise click.ClickException(f"The {side} side did not finish: {ingested}, {worked}")
    folder = source.with_suffix("")
    store.export(folder)
    shards = (gzip.decompress(path.read_bytes()) for path in folder.glob("*/*/*.jsonl.gz"))
    return [each for shard in shards for each in msgspec.json.Decoder(Sample).decode_lines(shard)]


def holding(samples: Sequence[Sample], edits: Mapping[str, Edit]) -> list[Sample]:
    return [each for each in samples if edits[each.metadata.source_id].removed & terms(each.text)]


def tell(moment: str, samples: Sequence[Sample], stale: Sequence[Sample]) -> None:
    items = len({each.metadata.source_id for each in stale})
    click.echo(f"{moment}: {len(stale)} of {len(samples)} samples hold one, in {items} items.")


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, path_type=Path))
@click.option("--items", default=100, type=click.IntRange(1), help="How many, from the first.")
def main(data: Path, items: int) -> None:
    with (data / "gold" / "edits_vitaminc.jsonl").open("rb") as file:
        edits = [msgspec.json.decode(line, type=Edit) for line in islice(file, items)]
    by_id = {edit.id: edit for edit in edits}
    click.echo(f"{sum(bool(e.removed) for e in edits)} of {len(edits)} edits remove a value.")
    with scratch_store() as store:
        before = release(store, edits, "before")
        tell("Before the edits (the control)", before, control := holding(before, by_id))
        after = release(store, edits, "after")
        tell("After the edits", after, stale := holding(after, by_id))
    for sample in stale:
        edit = by_id[sample.metadata.source_id]
        values = ", ".join(sorted(edit.removed & terms(sample.text)))
        click.echo(printable(f"\n{edit.id} keeps {values}\n  {edit.after}\n  {sample.text}"))
    if not control:
        sys.exit("No sample held such a value before the edits, so this shows nothing.")
    sys.exit(bool(stale))


if __name__ == "__main__":
    main()
