"""Runs a recipe in a store that is thrown away afterwards."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec.structs import asdict

from afcs_store.db import coverage, embedded
from afcs_store.errors import UsageError
from afcs_store.evaluation.recall import Trial, Usage
from afcs_store.settings import Settings, load_settings
from afcs_store.sources.record import Record
from afcs_store.store import Store
from afcs_store.synthesis.records import STAGES, Stage
from afcs_store.workers.options import Progress
from afcs_store.workers.start import work


@contextmanager
def scratch_store(settings: Settings | None = None) -> Iterator[Store]:
    """An empty store with these settings or the environment's, on an embedded server of its own."""
    settings = settings or load_settings()
    with TemporaryDirectory(prefix="afcs-scratch-") as home:
        try:
            own = {"home": home, "database_url": embedded.start(Path(home))}
            with Store(**asdict(settings) | own) as store:
                yield store
        finally:
            embedded.stop(Path(home))


def run_trial(
    store: Store,
    records: Sequence[Record],
    recipe: str,
    stages: Sequence[Stage] = STAGES,
    progress: Progress | None = None,
) -> Trial:
    """Ingest the records of one source into an empty store, and work until the stages are done."""
    ingested = store.ingest_records(records, recipes=[recipe])
    if ingested.faults:
        raise UsageError(f"{ingested.faults[0]}. Mend it or take it out.")
    started = time.monotonic()
    worked = work(store, progress, recipes=[recipe], stages=stages)
    seconds = time.monotonic() - started
    if worked.stopped_by:
        raise KeyboardInterrupt  # the worker took the signal, and half a trial measures nothing
    ledgers = coverage.ledgers_of(store.database, records[0].source, recipe)
    return Trial(
        recipe,
        [ledgers[record.source_id] for record in records],
        [Usage(*row) for row in coverage.usage(store.database, recipe)],
        seconds,
        worked.failures + worked.failed_tasks,
    )
