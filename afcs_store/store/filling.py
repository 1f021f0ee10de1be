"""The methods of `Store` that take documents in."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any

from afcs_store.errors import UsageError
from afcs_store.store.opened import Opened

if TYPE_CHECKING:
    from afcs_store import sync
    from afcs_store.ingest import Ingest, IngestReport
    from afcs_store.sources import ReadOptions
    from afcs_store.sources.record import Fault, Record, Skip
    from afcs_store.synthesis.declaring import Declaration


class Filling(Opened):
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
        from afcs_store.db import cursors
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
        records: Iterable[Record | Skip | Fault],
        *,
        recipes: Sequence[str] = (),
        mirror: bool = False,
        dry_run: bool = False,
        progress: Callable[[IngestReport], None] | None = None,
    ) -> IngestReport:
        """Like `ingest`, for records that come from no file."""
        return self._ingest(recipes, dry_run, progress).run(records, mirror)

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
        from afcs_store.db import declarations
        from afcs_store.synthesis.declaring import declared

        tables = self.settings.recipes
        own = declared({name: tables[name] for name in recipes if name in tables})
        return declarations.declare(self.database, own, recipes, dry_run), own
