"""Runs a sample of a source in a scratch store, and projects what all of it would make and cost."""

import os
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from msgspec import Struct
from msgspec.structs import replace
from numpy.typing import ArrayLike

from afcs_store.db.read import pilot
from afcs_store.errors import UsageError
from afcs_store.settings import Settings, load_settings
from afcs_store.sources import ReadOptions, read
from afcs_store.workers.blocking import run_blocking
from afcs_store.workers.estimating.survey import Floats, Range, Survey
from afcs_store.workers.evaluation.scratch import scratch_store, work_through
from afcs_store.workers.options import Progress, WorkOptions
from afcs_store.workers.setup import Setup

SAMPLE = 30
PROMPT_WEIGHT = 0.1
"""The time that a token takes to read, against one to write."""


class Estimate(Struct, frozen=True, kw_only=True):
    """Figures for the whole source."""

    documents: int
    facts: int
    sample_tokens: int
    calls: int
    prompt_tokens: int
    output_tokens: int
    seconds: int
    """For one worker on this engine, without loading the model."""
    disk_bytes: int
    intervals: dict[str, tuple[int, int]]
    """For each of those, a 95% interval for the error of sampling."""
    sampled: int
    """The documents that were run."""
    failures: int
    """The tasks, segments and facts among them that failed, and so were counted too low."""
    faults: list[str]
    """Of the files and records that could not be read."""


def estimate(
    *sources: str | os.PathLike[str],
    options: ReadOptions | None = None,
    recipes: Sequence[str] = (),
    settings: Settings | None = None,
    reading: Callable[[int], None] | None = None,
    progress: Progress | None = None,
    concurrency: int | None = None,
) -> Estimate:
    """Project a source's facts, tokens, time and disk from `options.sample` of its documents."""
    options, settings = options or ReadOptions(), settings or load_settings()
    size = SAMPLE if options.sample is None else options.sample
    if size < 1:
        raise UsageError("An estimate needs a sample of one document or more.")
    names = [os.fspath(source) for source in sources]
    found = read(names, replace(options, sample=None), settings)
    # Reading a dump takes long, so first find what would stop the pilot.
    WorkOptions.of({"concurrency": concurrency})
    run_blocking(Setup.of(settings, recipes=recipes)).scope(recipes)
    surveyed = Survey(found, size, options.seed, reading)
    faults = list(map(str, surveyed.passed_over.faults))
    if not surveyed.pilot:
        raise UsageError(f"{faults[0] if faults else 'The source holds no documents'}.")
    totals, failures = _run(surveyed, settings, recipes, progress=progress, concurrency=concurrency)
    return Estimate(
        **{name: round(total.estimate) for name, total in totals.items()},
        intervals={name: (round(total.low), round(total.high)) for name, total in totals.items()},
        sampled=len(surveyed.pilot),
        failures=failures,
        faults=faults,
    )


def _run(
    surveyed: Survey, settings: Settings, recipes: Sequence[str], **options: Any
) -> tuple[dict[str, Range], int]:
    with scratch_store(settings) as store:
        empty = pilot.disk_bytes(store.database)
        report = work_through(store, surveyed.pilot, recipes, keep_calls=True, **options)
        made = pilot.made_by_document(store.database)
        disk = pilot.disk_bytes(store.database) - empty
    rows = [made[record.source, record.source_id] for record in surveyed.pilot]
    facts, sample_tokens, calls, read, written = np.array(rows, float).T
    prompt_tokens = _shared(report.prompt_tokens, read)
    output_tokens = _shared(report.output_tokens, written)
    figures = {
        "facts": facts,
        "sample_tokens": sample_tokens,
        "calls": _shared(report.calls, calls),
        "prompt_tokens": prompt_tokens,
        "output_tokens": output_tokens,
        "seconds": _shared(report.busy_seconds, output_tokens + PROMPT_WEIGHT * prompt_tokens),
        "disk_bytes": _shared(disk, sample_tokens),
    }
    totals = {name: surveyed.total(values) for name, values in figures.items()}
    return {"documents": surveyed.documents()} | totals, report.failures + report.failed_tasks


def _shared(total: float, weights: ArrayLike) -> Floats:
    """Share out what is known only for the whole pilot. With no weights, all get the same."""
    shares = np.asarray(weights, float) + 1e-9
    return np.asarray(total * shares / shares.sum())
