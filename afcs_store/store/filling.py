"""The methods of `Store` that take documents in."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any

from afcs_store.errors import UsageError
from afcs_store.store.opened import Opened

if TYPE_CHECKING:
    from afcs_store import sync
    from afcs_store.ingest import IngestReport
    from afcs_store.sources import ReadOptions
    from afcs_store.sources.record import Fault, Record, Skip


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
        from afcs_store.ingest import Ingest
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
        ingest = Ingest(self.database, self._declared(recipes), dry_run, progress)
        return ingest.run(found, mirror, options.source)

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
        from afcs_store.ingest import Ingest

        return Ingest(self.database, self._declared(recipes), dry_run, progress).run(
            records, mirror
        )

    def sync(
        self,
        progress: sync.Progress | None = None,
        on_round: sync.Progress | None = None,
        **options: Any,
    ) -> sync.SyncReport:
        """Bring wiki pages up to date. Keyword arguments are the fields of `SyncOptions`."""
        from afcs_store.sync import SyncOptions, sync

        options["recipes"] = self._declared(options.get("recipes", ()))
        return sync(self.database, self.settings, SyncOptions(**options), progress, on_round)
