"""The methods of `Store` that change what it has decided."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from afcs_store.errors import UsageError
from afcs_store.store.opened import Opened

if TYPE_CHECKING:
    from afcs_store.db.overrides import View
    from afcs_store.db.prune import Pruned
    from afcs_store.synthesis.records import Stage


class Overruling(Opened):
    def repair(self, recipes: Sequence[str] = ()) -> int:
        """Queue the uncovered facts again, and return their number."""
        from afcs_store.db import coverage

        return coverage.repair(self.database, self._known_or_all(recipes))

    def retry(self) -> int:
        """Queue again whatever has failed, and return how much that was."""
        from afcs_store.db import overrides

        return overrides.retry(self.database)

    def redo(self, stage: Stage, where: str | None = None, recipes: Sequence[str] = ()) -> int:
        """Run a stage again on the documents that meet a condition, and count those queued."""
        from afcs_store.db import overrides, reading
        from afcs_store.synthesis.records import STAGES

        if stage not in STAGES:
            raise UsageError(f"There is no stage {stage!r}. The stages are: {', '.join(STAGES)}.")
        ids = None if where is None else reading.matching_ids(self.database, "documents", where)
        return overrides.redo(self.database, stage, ids, self._known_or_all(recipes))

    def remove(self, *names: str, where: str | None = None) -> int:
        """Retire documents, by title or source id or by a condition, and return their number."""
        from afcs_store.db import documents, lookups, overrides, reading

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
        view: View,
        ids: Iterable[int] = (),
        *,
        where: str | None = None,
        undo: bool = False,
    ) -> int:
        """Overrule facts or samples, or take that back, and return how many that changed."""
        from afcs_store.db import overrides, reading

        if view not in ("facts", "samples"):
            raise UsageError(f"Only facts and samples can be rejected, not {view!r}.")
        searched = "rejected_samples" if undo and view == "samples" else view
        matching = reading.matching_ids(self.database, searched, where) if where else []
        return overrides.reject(self.database, view, [*ids, *matching], undo=undo)

    def prune(self, *, dry_run: bool = False) -> Pruned:
        """Delete retired rows for good. A revert to their text then costs model calls again."""
        from afcs_store.db import prune

        return prune.prune(self.database, dry_run=dry_run)
