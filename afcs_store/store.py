"""`Store`, the Python API. Each command is a thin call into it.

A method imports what it needs when it is called, so that no command waits for another's libraries.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

from afcs_store.db.connection import open_database
from afcs_store.errors import UsageError
from afcs_store.settings import load_settings

if TYPE_CHECKING:
    from afcs_store import sync
    from afcs_store.db.read.articles import Article
    from afcs_store.db.read.coverage import Coverage
    from afcs_store.db.read.reading import Rows
    from afcs_store.db.read.status import Status
    from afcs_store.db.read.traces import Trace
    from afcs_store.db.write.annotations import Annotated, On
    from afcs_store.db.write.bill import Discard
    from afcs_store.db.write.prune import Pruned
    from afcs_store.db.write.rejections import View
    from afcs_store.db.write.topup import TopUp
    from afcs_store.export import Manifest, Progress
    from afcs_store.export.origins import Origin
    from afcs_store.ingest import Ingest, IngestReport
    from afcs_store.search import Searcher
    from afcs_store.sources import ReadOptions
    from afcs_store.synthesis.recipes.declaring import Declaration
    from afcs_store.synthesis.records import Stage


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
        *paths: str | os.PathLike[str],
        options: ReadOptions | None = None,
        recipes: Sequence[str] = (),
        mirror: bool = False,
        dry_run: bool = False,
        progress: Callable[[IngestReport], None] | None = None,
    ) -> IngestReport:
        """Add or update documents, and queue their work. A dry run returns a `Bill`.

        `mirror` also removes the documents of the same source that these files do not hold.
        """
        from afcs_store import sources
        from afcs_store.db.write import cursors
        from afcs_store.sources.reading import LIVE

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
        return self._ingest(recipes, dry_run, progress).run(found, mirror, options.source)

    def ingest_records(
        self,
        records: Iterable[Any],
        *,
        options: ReadOptions | None = None,
        recipes: Sequence[str] = (),
        mirror: bool = False,
        dry_run: bool = False,
        progress: Callable[[IngestReport], None] | None = None,
    ) -> IngestReport:
        """Like `ingest`, for dictionaries, an Arrow table or data frame, or `Record` objects."""
        from afcs_store import sources

        options = options or sources.ReadOptions()
        found = sources.records_of(records, options)
        return self._ingest(recipes, dry_run, progress).run(found, mirror, options.source)

    def annotate(self, *paths: str | os.PathLike[str], on: On = "title") -> Annotated:
        """Add the columns of tables, or Wikimedia's page views, to `documents.metadata`."""
        from afcs_store.db.write import annotations
        from afcs_store.ingest.annotation_files import KEYS, read

        if on not in KEYS:
            raise UsageError(f"Rows cannot be matched on {on!r}. Give {' or '.join(KEYS)}.")
        wikis = annotations.wikis(self.database)
        rows = (row for path in paths for row in read(os.fspath(path), on, wikis))
        return annotations.annotate(self.database, rows, on)

    def prioritize(self, expression: str) -> int:
        """Order the queue by an SQL expression on `documents`, and count those with a value."""
        from afcs_store.db.write import ranking

        return ranking.prioritize(self.database, expression)

    def sync(
        self,
        progress: sync.Progress | None = None,
        on_round: sync.Progress | None = None,
        **options: Any,
    ) -> sync.SyncReport:
        """Bring wiki pages up to date. Keyword arguments are the fields of `SyncOptions`."""
        from afcs_store.sync import SyncOptions, sync

        options["recipes"], _ = self._declare(options.get("recipes", ()), dry_run=False)
        return sync(self.database, self.settings, SyncOptions(**options), progress, on_round)

    def sql(self, query: str, **parameters: object) -> Rows:
        """Stream a read-only query's rows. `:name` in it stands for the argument `name`."""
        from afcs_store.db.read import reading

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
        as_of: datetime | None = None,
    ) -> Rows:
        """The rows of `facts` that meet every condition given, or of `fact_history` at a time."""
        from afcs_store.db.core import declarations
        from afcs_store.db.read import lookups

        if recipe is not None:
            [recipe] = declarations.fact_owners(self.database, [recipe])
        kinds = {"section_type": section_type, "value_type": value_type}
        equal = kinds | {"title": title, "status": status, "recipe": recipe}
        return lookups.facts(self.database, equal, where, limit, as_of)

    def search(
        self,
        text: str,
        *,
        section_type: str | None = None,
        status: str | None = None,
        title: str | None = None,
        limit: int = 10,
        words_only: bool = False,
    ) -> Rows:
        """The rows of the `facts` view that best match a text, each with its `relevance`."""
        filters = {"section_type": section_type, "status": status, "title": title}
        return self._searcher.search(text, filters, limit, words_only)

    @cached_property
    def _searcher(self) -> Searcher:
        """Kept, because it holds the embedding model once that is loaded."""
        from afcs_store.search import Searcher

        return Searcher(self.database, self.settings)

    def show(self, name: str | int, recipe: str | None = None) -> Article:
        """A document, by title, source id or id, with its facts under each segment."""
        from afcs_store.db.read import articles

        return articles.named(self.database, name, recipe)

    def trace(self, sample: int | Origin) -> Trace:
        """From a sample's id, or from what `locate` found in a shard, back to its sources."""
        from afcs_store.db.read import traces
        from afcs_store.export.origins import Origin

        if isinstance(sample, Origin):
            return traces.of_sample(self.database, sample.sample_id, sample.release_id)
        return traces.of_sample(self.database, sample)

    def trace_fact(self, fact_id: int) -> Trace:
        """From a fact on to its samples and the releases that hold them."""
        from afcs_store.db.read import traces

        return traces.of_fact(self.database, fact_id)

    def changes(self, since: datetime | None = None, title: str | None = None) -> Rows:
        """The facts that each edit added, retired or changed, oldest edit first."""
        from afcs_store.db.read import lookups

        return lookups.changes(self.database, since, title)

    def conflicts(self, title: str | None = None) -> Rows:
        """The rows of the `conflicts` view, which `afcs_store.workers.find_conflicts` fills."""
        from afcs_store.db.read import lookups

        return lookups.conflicts(self.database, title)

    def status(self) -> Status:
        """Counts of documents, facts, samples, tasks, usage, drops and failures."""
        from afcs_store.db import driver
        from afcs_store.db.read import status

        with driver.snapshot(self.database) as connection:
            return status.status(connection)

    def coverage(self, recipes: Sequence[str] = ()) -> list[Coverage]:
        """How many supported facts the samples state, by section type, value type and density."""
        from afcs_store.db.read import coverage

        return coverage.breakdown(self.database, self._known_or_all(recipes))

    def uncovered(self, recipes: Sequence[str] = (), limit: int | None = None) -> Rows:
        """The rows of the `facts` view that are supported and that no sample states."""
        from afcs_store.db.read import coverage

        return coverage.uncovered(self.database, self._known_or_all(recipes), limit)

    def repair(self, recipes: Sequence[str] = ()) -> int:
        """Queue the uncovered facts again, and return their number."""
        from afcs_store.db.write import overrides

        return overrides.repair(self.database, self._known_or_all(recipes))

    def retry(self) -> int:
        """Queue again whatever has failed, and return how much that was."""
        from afcs_store.db.write import overrides

        return overrides.retry(self.database)

    def redo(self, stage: Stage, where: str | None = None, recipes: Sequence[str] = ()) -> int:
        """Run a stage again on the documents that meet a condition, and count those queued."""
        from afcs_store.db.write import overrides

        ids = self._matching(where)
        return overrides.redo(self.database, _stage(stage), ids, self._known_or_all(recipes))

    def redo_cost(
        self, stage: Stage, where: str | None = None, recipes: Sequence[str] = ()
    ) -> Discard:
        """What `redo` would discard, and about what making it again would cost."""
        from afcs_store.db.write import bill

        ids, names = self._matching(where), self._known_or_all(recipes)
        with self.database.begin() as connection:
            return bill.of_redo(connection, _stage(stage), ids, names)

    def topup(self, realizations: int, where: str | None = None) -> int:
        """Have documents' facts worded this many times, and count the documents that had fewer."""
        from afcs_store.db.write import topup

        return topup.top_up(self.database, realizations, self._matching(where))

    def topup_cost(self, realizations: int, where: str | None = None) -> TopUp:
        """About what `topup` would cost."""
        from afcs_store.db.write import topup

        return topup.cost(self.database, realizations, self._matching(where))

    def remove(self, *names: str, where: str | None = None, undo: bool = False) -> int:
        """Keep documents out, by title, source id or condition, and return their number.

        `undo` brings them back. Its condition is on the view `removed_documents`.
        """
        from afcs_store.db.core.reconcile import in_batches
        from afcs_store.db.write import removals

        ids = self._matching(where or None, "removed_documents" if undo else "documents") or []
        among: removals.Among = "removed" if undo else "current"
        ids += [removals.named(self.database, name, among) for name in names]
        return in_batches(self.database, ids, removals.restore if undo else removals.remove)

    def rollback(self, *names: str, where: str | None = None, undo: bool = False) -> int:
        """Go back to documents' text from before their last edit, and return their number.

        No ingest or sync brings that edit again, until `undo` lets it.
        """
        from afcs_store.db.write import removals

        ids = self._matching(where or None) or []
        ids += [removals.named(self.database, name, "all") for name in names]
        with self.database.begin() as connection:
            return (removals.stop_refusing if undo else removals.roll_back)(connection, ids)

    def reject(
        self,
        view: View,
        ids: Iterable[int] = (),
        *,
        where: str | None = None,
        undo: bool = False,
    ) -> int:
        """Overrule facts or samples, or take that back, and return how many that changed."""
        from afcs_store.db.write import rejections

        if view not in ("facts", "samples"):
            raise UsageError(f"Only facts and samples can be rejected, not {view!r}.")
        searched = "rejected_samples" if undo and view == "samples" else view
        matching = self._matching(where or None, searched) or []
        return rejections.reject(self.database, view, [*ids, *matching], undo=undo)

    def prune(self, *, dry_run: bool = False) -> Pruned:
        """Delete retired rows for good. A revert to their text then costs model calls again."""
        from afcs_store.db.write import prune

        return prune.prune(self.database, dry_run=dry_run)

    def export(
        self, folder: str | os.PathLike[str], progress: Progress | None = None, **options: Any
    ) -> Manifest:
        """Write a release to a folder or URL. Keyword arguments are those of `afcs export`."""
        from afcs_store.export import export

        return export(self.database, folder, progress, **options)

    def index_embeddings(self, memory: str | None = None) -> bool:
        """Build the HNSW index with this much memory, as in "8GB". False if it was there."""
        from afcs_store.db.vectors import nearest_index

        return nearest_index.build(self.database, memory)

    def drop_embeddings(self) -> None:
        """Delete every vector, and turn the embed stage off."""
        from afcs_store.db.vectors import embeddings

        with self.database.begin() as connection:
            embeddings.turn_off(connection)

    def _matching(self, where: str | None, view: str = "documents") -> list[int] | None:
        from afcs_store.db.read import reading

        return None if where is None else reading.matching_ids(self.database, view, where)

    def _known_or_all(self, recipes: Sequence[str]) -> list[str]:
        from afcs_store.db.core import declarations

        return declarations.known(self.database, recipes)

    def _ingest(
        self, recipes: Sequence[str], dry_run: bool, progress: Callable[[IngestReport], None] | None
    ) -> Ingest:
        from afcs_store.ingest import Ingest

        needed, own = self._declare(recipes, dry_run)
        return Ingest(self.database, needed, dry_run, progress, own)

    def _declare(
        self, recipes: Sequence[str], dry_run: bool
    ) -> tuple[list[str], dict[str, Declaration]]:
        """These recipes with those that they need, and what the settings declare of them."""
        from afcs_store.db.core import declarations
        from afcs_store.synthesis.recipes.declaring import declared

        tables = self.settings.recipes
        own = declared({name: tables[name] for name in recipes if name in tables})
        return declarations.declare(self.database, own, recipes, dry_run), own


def _stage(name: Stage) -> Stage:
    from afcs_store.synthesis.records import STAGES

    if name not in STAGES:
        raise UsageError(f"There is no stage {name!r}. The stages are: {', '.join(STAGES)}.")
    return name
