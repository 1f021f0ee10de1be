"""Runs recipes in a store of their own, apart from the user's."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from msgspec.structs import asdict

from afcs_store.db.read import comparison
from afcs_store.db.server import embedded
from afcs_store.errors import UsageError
from afcs_store.evaluation.recall import RecipeRun, Usage
from afcs_store.settings import Settings, load_settings
from afcs_store.sources.record import Record
from afcs_store.store import Store
from afcs_store.synthesis.records import STAGES, Stage
from afcs_store.workers.options import Progress, WorkReport
from afcs_store.workers.start import work


@contextmanager
def scratch_store(settings: Settings | None = None, keep: Path | None = None) -> Iterator[Store]:
    """A store with these settings or the environment's, on an embedded server of its own.

    It is empty and is thrown away, unless there is a folder to `keep` it in.
    """
    settings = settings or load_settings()
    if keep and keep.resolve() == Path(settings.home).expanduser().resolve():
        raise UsageError(f"{keep} holds your own store. Name another folder.")
    with nullcontext(str(keep)) if keep else TemporaryDirectory(prefix="afcs-scratch-") as home:
        try:
            own = {"home": home, "database_url": embedded.start(Path(home))}
            with Store(**asdict(settings) | own) as store:
                yield store
        finally:
            embedded.stop(Path(home))


def work_through(
    store: Store, records: Sequence[Record], recipes: Sequence[str], **options: Any
) -> WorkReport:
    """Ingest the records, and work until these recipes are done. `options` go to the worker."""
    ingested = store.ingest_records(records, recipes=recipes)
    if ingested.faults:
        raise UsageError(f"{ingested.faults[0]}. Mend it or take it out.")
    worked = work(store, recipes=recipes, **options)
    if worked.stopped_by:
        raise KeyboardInterrupt  # the worker took the signal, and half a run measures nothing
    return worked


def run_recipe(
    store: Store,
    records: Sequence[Record],
    recipe: str,
    stages: Sequence[Stage] = STAGES,
    progress: Progress | None = None,
) -> RecipeRun:
    """Run a recipe's stages on the records of one source, in an empty store."""
    started = time.monotonic()
    worked = work_through(store, records, [recipe], progress=progress, stages=stages)
    seconds = time.monotonic() - started
    ledgers = comparison.ledgers_of(store.database, records[0].source, recipe)
    return RecipeRun(
        recipe,
        [ledgers[record.source_id] for record in records],
        [Usage(*row) for row in comparison.usage(store.database, recipe)],
        seconds,
        worked.failures + worked.failed_tasks,
    )
