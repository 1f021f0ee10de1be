"""`Store`, the Python API. Each command is a thin call into it."""

import os
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from afcs_store import export, sources
from afcs_store.db import coverage, cursors, documents, lookups, overrides, prune, reading, status
from afcs_store.db.connection import open_database
from afcs_store.errors import UsageError
from afcs_store.ingest import Ingest, IngestReport
from afcs_store.settings import load_settings
from afcs_store.sources.reading import LIVE
from afcs_store.sources.record import Fault, Record, Skip
from afcs_store.synthesis.recipes import RECIPES, recipe_named
from afcs_store.synthesis.records import STAGES, Stage

if TYPE_CHECKING:
    from afcs_store import sync

Source = str | os.PathLike[str]
Progress = Callable[[IngestReport], None]


class Store:
    """A fact store. Keyword arguments are settings, and win over `AFCS_*` and afcs.toml."""

    def __init__(self, database_url: str | None = None, **settings: Any) -> None:
        self.settings = load_settings(database_url=database_url, **settings)
        self.database = open_database(self.settings)

    def close(self) -> None:
        """Close the connections. The embedded server keeps running."""
        self.database.dispose()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def ingest(
        self,
        *paths: Source,
        options: sources.ReadOptions | None = None,
        recipes: Sequence[str] = (),
        mirror: bool = False,
        dry_run: bool = False,
        progress: Progress | None = None,
    ) -> IngestReport:
        """Add or update documents, and queue their work. A dry run returns a `Bill`.

        `mirror` also removes the documents of the same source that these files do not hold.
        """
        options = options or sources.ReadOptions()
        if mirror and any(n is not None for n in (options.limit, options.sample, options.titles)):
            raise UsageError("--mirror needs a whole dump. Leave out --limit, --sample, --titles.")
        names = [os.fspath(path) for path in paths]
        if mirror and any(name.startswith(LIVE) for name in names):
            raise UsageError("--mirror needs a whole dump. Leave out the wiki: sources.")

        def markup_of(source: str, source_id: str) -> str | None:
            with self.database.begin() as connection:
                return cursors.markup(connection, options.source or source, source_id)

        found = sources.read(names, options, self.settings, markup_of)
        ingest = Ingest(self.database, _known(recipes), dry_run, progress)
        return ingest.run(found, mirror, options.source)

    def ingest_records(
        self,
        records: Iterable[Record | Skip | Fault],
        *,
        recipes: Sequence[str] = (),
        mirror: bool = False,
        dry_run: bool = False,
        progress: Progress | None = None,
    ) -> IngestReport:
        """Like `ingest`, for records that come from no file."""
        return Ingest(self.database, _known(recipes), dry_run, progress).run(records, mirror)

    def sync(
        self,
        progress: "sync.Progress | None" = None,
        on_round: "sync.Progress | None" = None,
        **options: Any,
    ) -> "sync.SyncReport":
        """Bring wiki pages up to date. Keyword arguments are the fields of `SyncOptions`."""
        from afcs_store.sync import SyncOptions, sync

        _known(options.get("recipes", ()))
        return sync(self.database, self.settings, SyncOptions(**options), progress, on_round)

    def export(
        self, folder: Source, progress: export.Progress | None = None, **options: Any
    ) -> export.Manifest:
        """Write a release. Keyword arguments are the options of `afcs export`."""
        return export.export(self.database, Path(folder), export.ExportOptions(**options), progress)

    def sql(self, query: str, **parameters: object) -> reading.Rows:
        """Stream a read-only query's rows. `:name` in it stands for the argument `name`."""
        return reading.query(self.database, query, parameters)

    def facts(
        self,
        *,
        title: str | None = None,
        section_type: str | None = None,
        value_type: str | None = None,
        status: str | None = None,
        recipe: str | None = None,
        where: str | None = None,
        limit: int | None = None,
    ) -> reading.Rows:
        """The rows of the `facts` view that meet every condition given."""
        kinds = {"section_type": section_type, "value_type": value_type}
        equal = kinds | {"title": title, "status": status, "recipe": recipe}
        return lookups.facts(self.database, equal, where, limit)

    def changes(self, since: datetime | None = None, title: str | None = None) -> reading.Rows:
        """The facts that each edit added, retired or changed, oldest edit first."""
        return lookups.changes(self.database, since, title)

    def status(self) -> status.Status:
        with self.database.connect() as connection:
            connection.execution_options(isolation_level="REPEATABLE READ").begin()
            return status.status(connection)

    def coverage(self, recipes: Sequence[str] = ()) -> list[coverage.Coverage]:
        """How many supported facts the samples state, by section type, value type and density."""
        return coverage.breakdown(self.database, _known(recipes) or list(RECIPES))

    def uncovered(self, recipes: Sequence[str] = (), limit: int | None = None) -> reading.Rows:
        """The rows of the `facts` view that are supported and that no sample states."""
        return coverage.uncovered(self.database, _known(recipes) or list(RECIPES), limit)

    def repair(self, recipes: Sequence[str] = ()) -> int:
        """Queue the uncovered facts again, and return their number."""
        return coverage.repair(self.database, _known(recipes) or list(RECIPES))

    def retry(self) -> int:
        """Queue again whatever has failed, and return how much that was."""
        return overrides.retry(self.database)

    def redo(self, stage: Stage, where: str | None = None, recipes: Sequence[str] = ()) -> int:
        """Run a stage again on the documents that meet a condition, and count those queued."""
        if stage not in STAGES:
            raise UsageError(f"There is no stage {stage!r}. The stages are: {', '.join(STAGES)}.")
        ids = None if where is None else reading.matching_ids(self.database, "documents", where)
        return overrides.redo(self.database, stage, ids, _known(recipes) or list(RECIPES))

    def remove(self, *names: str, where: str | None = None) -> int:
        """Retire documents, by title or source id or by a condition, and return their number."""
        ids = reading.matching_ids(self.database, "documents", where) if where else []
        for name in names:
            if len(named := lookups.documents_named(self.database, name)) != 1:
                raise UsageError(
                    f"{len(named) or 'No'} documents have the title or source id {name!r}, so "
                    "nothing was removed. Look in the documents view, and use --where."
                )
            ids += named
        return overrides.in_batches(self.database, ids, documents.remove)

    def reject(
        self,
        view: overrides.View,
        ids: Iterable[int] = (),
        *,
        where: str | None = None,
        undo: bool = False,
    ) -> int:
        """Overrule facts or samples, or take that back, and return how many that changed."""
        if view not in ("facts", "samples"):
            raise UsageError(f"Only facts and samples can be rejected, not {view!r}.")
        searched = "rejected_samples" if undo and view == "samples" else view
        matching = reading.matching_ids(self.database, searched, where) if where else []
        return overrides.reject(self.database, view, [*ids, *matching], undo=undo)

    def prune(self, *, dry_run: bool = False) -> prune.Pruned:
        """Delete retired rows for good. A revert to their text then costs model calls again."""
        return prune.prune(self.database, dry_run=dry_run)


def _known(recipes: Sequence[str]) -> list[str]:
    for name in recipes:
        recipe_named(name)
    return list(recipes)
