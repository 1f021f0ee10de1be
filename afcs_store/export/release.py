"""Run one export: write its files to a draft, record it in the store, and put it in place."""

import logging
from collections.abc import Callable, Iterable
from importlib.metadata import version
from typing import Any

import msgspec
import pyarrow as pa
from msgspec.structs import replace

from afcs_store.db.core.declarations import fact_owners
from afcs_store.db.driver import Database
from afcs_store.db.read.coverage import Completeness, completeness
from afcs_store.db.read.selection import read_totals
from afcs_store.db.write import releases
from afcs_store.errors import AfcsError
from afcs_store.export.files import companions
from afcs_store.export.files.card import write_card
from afcs_store.export.files.folder import Draft
from afcs_store.export.files.manifest import Manifest, Pin, public_name, write_manifest
from afcs_store.export.files.shards import open_splits
from afcs_store.export.formats.format import Format
from afcs_store.export.formats.parquet import FACTS
from afcs_store.export.job import Job
from afcs_store.export.select.delta import find_earlier, find_stale
from afcs_store.export.select.idset import IdSet, in_parts
from afcs_store.export.select.recipes import with_recipe
from afcs_store.export.select.samples import Samples
from afcs_store.export.select.selection import Selection
from afcs_store.export.shortfalls import shortfalls, why_empty

log = logging.getLogger(__name__)


class Steps:
    """Progress. The number of samples to write is known only at the end, so it is an estimate."""

    def __init__(self, total: int, report: Callable[[int, int], None]) -> None:
        self.total, self._report, self._done = total, report, 0
        report(0, total)

    def advance(self, steps: int) -> None:
        self._done = min(self._done + steps, self.total)
        self._report(self._done, self.total)


def write_release(database: Database, job: Job, progress: Callable[[int, int], None]) -> Manifest:
    if job.kept.note:
        log.warning("%s", job.kept.note)
    recipes = sorted({name for release in job.chain for name in release.recipes})
    job = replace(job, options=with_recipe(database, job.options, recipes))
    earlier = find_earlier(database, job.chain)
    with job.place.drafting() as draft:
        selection = Selection(database, job, earlier, draft.scratch)
        samples = Samples(selection, job, draft.scratch)
        totals = read_totals(database, fact_owners(database, job.options.recipe))
        tally = selection.tally
        steps = Steps(len(tally.selected) * (3 if job.with_facts else 2), progress)
        _write_shards(draft, job, job.format, samples.in_order(steps.advance), steps.advance)
        if not tally.samples and not job.chain:
            raise AfcsError(why_empty(database, job, tally))
        if job.with_facts:
            facts = companions.stated_facts(database, selection, steps.advance)
            _write_shards(draft, job, FACTS, facts, lambda rows: None)
        stale = find_stale(database, earlier.held - tally.selected)
        stale |= earlier.held & tally.contaminated
        if job.chain:
            companions.write_stale(draft.release, stale, earlier)
        _write_companions(draft, job, samples)
        licenses = companions.write_sources(draft.release, selection.documents, tally.documents)
        manifest = _describe(job, selection, completeness(totals))
        manifest = replace(manifest, stale=len(stale), licenses=licenses, probe=len(samples.probe))
        write_card(draft.release, manifest, [job.format, FACTS])
        manifest = manifest.sealed(draft.sync())
        write_manifest(draft.release, manifest)
        # The record comes first, so that `--since` knows every release that is in place.
        _record(database, job, manifest, selection, stale)
        job.place.publish(draft, manifest)
        releases.mark_exported(database, manifest.id, job.place.name, job.paths)
    steps.advance(steps.total)
    for shortfall in shortfalls(manifest, tally):
        log.warning("%s", shortfall)
    return manifest


def _write_shards(
    draft: Draft, job: Job, format: Format, tables: Iterable[pa.Table], wrote: Callable[[int], None]
) -> None:
    with open_splits(draft.release, format, job.encoding, job.options.shard_size) as write:
        for rows in tables:
            write(rows)
            wrote(len(rows))


def _write_companions(draft: Draft, job: Job, samples: Samples) -> None:
    if samples.probe:
        companions.write_probe(draft.release, samples.probe)
    for name, text in job.format.extra_files(job.place.for_trainer, job.options).items():
        (draft.release / name).write_text(text, encoding="utf-8")


def _describe(job: Job, selection: Selection, store: Completeness) -> Manifest:
    tally, encoding = selection.tally, job.encoding
    # The store's facts are counted just after the selection, when an edit may have retired some.
    known = Completeness(len(tally.facts), max(len(tally.facts), store.supported), store.missed)
    return Manifest(
        afcs_version=version("afcs-store"),
        format=job.options.format,
        samples=tally.total.samples,
        tokens=tally.total.tokens,
        documents=len(tally.documents),
        facts=len(tally.facts),
        supported_facts=known.supported,
        missed=known.missed,
        coverage=round(known.share, 6),
        splits=tally.by("split"),
        formats=tally.by("format"),
        recipes=tally.by("recipe"),
        dropped=tally.reasons,
        since=job.options.since,
        options=job.public_options,
        models=[msgspec.convert(_public(selection.pins[pin]), Pin) for pin in sorted(tally.pins)],
        tokenizer=job.tokenizer.vocabulary if job.tokenizer else None,
        dtype=encoding.dtype if encoding else None,
        benchmarks=job.benchmark_files,
    )


def _public(value: Any) -> Any:
    """A pin, or a part of one, without the folders of any local model or prompts."""
    if isinstance(value, dict):
        return {name: _public(each) for name, each in value.items()}
    return public_name(value) if isinstance(value, str) else value


def _record(
    database: Database, job: Job, manifest: Manifest, selection: Selection, stale: IdSet
) -> None:
    tally = selection.tally
    record = releases.Release(manifest.id, manifest.since, msgspec.json.decode(manifest.to_json()))
    releases.add_release(database, record, job.place.name)
    roles = {"held": tally.samples, "passed_over": tally.passed_over, "stale": stale}
    if job.format.numbers_copies:
        roles |= {releases.repeated_role(n): ids for n, ids in tally.repeated.items() if n}
    for role, ids in roles.items():
        releases.add_samples(database, manifest.id, role, in_parts(ids))
    for matches in selection.contaminated:
        releases.add_matches(database, manifest.id, matches.to_pydict())
