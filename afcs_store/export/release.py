"""Run one export: write its files to a draft, record it in the store, and put it in place."""

from collections.abc import Callable, Iterable
from importlib.metadata import version
from pathlib import Path

import msgspec
import pyarrow as pa

from afcs_store.db.core.declarations import fact_owners
from afcs_store.db.driver import Database
from afcs_store.db.read.selection import supported_facts
from afcs_store.db.write import releases
from afcs_store.errors import AfcsError
from afcs_store.export.files import companions
from afcs_store.export.files.card import write_card
from afcs_store.export.files.folder import Draft, drafting
from afcs_store.export.files.manifest import Manifest, Pin, write_manifest
from afcs_store.export.files.shards import open_splits
from afcs_store.export.formats.format import Format
from afcs_store.export.formats.parquet import FACTS
from afcs_store.export.job import Job, prepare
from afcs_store.export.options import ExportOptions
from afcs_store.export.select.delta import find_earlier, find_stale
from afcs_store.export.select.idset import IdSet, in_parts
from afcs_store.export.select.recipes import with_recipe
from afcs_store.export.select.samples import Samples
from afcs_store.export.select.tally import Tally


class Steps:
    """Progress. The number of samples to write is known only at the end, so it is an estimate."""

    def __init__(self, total: int, report: Callable[[int, int], None]) -> None:
        self.total, self._report, self._done = total, report, 0
        report(0, total)

    def advance(self, steps: int) -> None:
        self._done = min(self._done + steps, self.total)
        self._report(self._done, self.total)


def write_release(
    database: Database, folder: Path, options: ExportOptions, progress: Callable[[int, int], None]
) -> Manifest:
    earlier = find_earlier(database, folder, options)
    job = prepare(folder, with_recipe(database, earlier.continued(options), earlier.recipes))
    with drafting(job.folder) as draft:
        samples = Samples(database, job, earlier, draft.scratch)
        supported = supported_facts(database, fact_owners(database, job.options.recipe))
        tally = samples.tally
        steps = Steps(len(tally.selected) * (3 if job.with_facts else 2), progress)
        _write_shards(draft, job, job.format, samples.in_order(steps.advance), steps.advance)
        if not tally.samples and not earlier.id:
            raise AfcsError(_why_empty(tally, job))
        if job.with_facts:
            facts = companions.stated_facts(database, samples, steps.advance)
            _write_shards(draft, job, FACTS, facts, lambda rows: None)
        stale = find_stale(database, earlier.held - tally.selected)
        licenses = _write_companions(draft, job, samples, stale)
        manifest = _describe(job, samples, len(stale), licenses, supported)
        write_card(draft.release, manifest, [job.format, FACTS])
        manifest = manifest.sealed(draft.sync())
        write_manifest(draft.release, manifest)
        _publish(database, draft, manifest, tally, stale)
    steps.advance(steps.total)
    return manifest


def _write_shards(
    draft: Draft, job: Job, format: Format, tables: Iterable[pa.Table], wrote: Callable[[int], None]
) -> None:
    with open_splits(draft.release, format, job.encoding, job.options.shard_size) as write:
        for rows in tables:
            write(rows)
            wrote(len(rows))


def _write_companions(draft: Draft, job: Job, samples: Samples, stale: IdSet) -> dict[str, int]:
    """Write the files beside the shards, and count the documents under each licence."""
    options = job.options
    if options.decontaminate:
        companions.write_rows(draft.release / companions.CONTAMINATED, samples.contaminated)
    if options.since is not None:
        companions.write_stale(draft.release, stale)
    for name, text in job.format.extra_files(job.folder, options).items():
        (draft.release / name).write_text(text, encoding="utf-8")
    return companions.write_sources(draft.release, samples.documents, samples.tally.documents)


def _describe(
    job: Job, samples: Samples, stale: int, licenses: dict[str, int], supported: int
) -> Manifest:
    tally, encoding = samples.tally, job.encoding
    # Supported facts are counted just after the selection, when an edit may have retired some.
    supported = max(len(tally.facts), supported)
    return Manifest(
        afcs_version=version("afcs-store"),
        format=job.options.format,
        samples=tally.total.samples,
        tokens=tally.total.tokens,
        documents=len(tally.documents),
        facts=len(tally.facts),
        supported_facts=supported,
        coverage=round(len(tally.facts) / supported, 6) if supported else 0.0,
        splits=tally.by("split"),
        formats=tally.by("format"),
        recipes=tally.by("recipe"),
        dropped=tally.reasons,
        since=job.options.since,
        stale=stale,
        options=job.options,
        models=[msgspec.convert(samples.pins[pin], Pin) for pin in sorted(tally.pins)],
        tokenizer=job.tokenizer.vocabulary if job.tokenizer else None,
        dtype=encoding.dtype if encoding else None,
        licenses=licenses,
    )


def _publish(
    database: Database, draft: Draft, manifest: Manifest, tally: Tally, stale: IdSet
) -> None:
    """Record the release and then put it in place, so that `--since` knows every one on disk."""
    record = releases.Release(manifest.id, manifest.since, msgspec.json.decode(manifest.to_json()))
    releases.add_release(database, record, str(draft.folder))
    releases.add_samples(database, manifest.id, "held", in_parts(tally.samples))
    releases.add_samples(database, manifest.id, "passed_over", in_parts(tally.passed_over))
    releases.add_samples(database, manifest.id, "stale", in_parts(stale))
    draft.publish()
    releases.mark_exported(database, manifest.id, str(draft.folder))


def _why_empty(tally: Tally, job: Job) -> str:
    if tally.selected:
        reasons = ", ".join(f"{count:,} {reason}" for reason, count in tally.reasons.items())
        return f"Nothing to export: every sample was left out ({reasons}). Widen the selection."
    filters = [f"--recipe {name}" for name in job.options.recipe]
    filters += [f"the formats {', '.join(job.sample_formats)}"] if job.sample_formats else []
    filters += [f"--where {job.options.where!r}"] if job.options.where else []
    if filters:
        return (
            f"Nothing to export: no current sample matches {' and '.join(filters)}. "
            "See what there is with `afcs status`."
        )
    return "Nothing to export: the store has no current samples. Run `afcs work --drain` first."
