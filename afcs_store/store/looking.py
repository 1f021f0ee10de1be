"""The methods of `Store` that only read."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING

from afcs_store.store.opened import Opened

if TYPE_CHECKING:
    from afcs_store.db.articles import Article
    from afcs_store.db.coverage import Coverage
    from afcs_store.db.reading import Rows
    from afcs_store.db.status import Status
    from afcs_store.db.traces import Trace
    from afcs_store.export.origins import Origin
    from afcs_store.search import Searcher


class Looking(Opened):
    def sql(self, query: str, **parameters: object) -> Rows:
        """Stream a read-only query's rows. `:name` in it stands for the argument `name`."""
        from afcs_store.db import reading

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
    ) -> Rows:
        """The rows of the `facts` view that meet every condition given."""
        from afcs_store.db import declarations, lookups

        if recipe is not None:
            [recipe] = declarations.fact_owners(self.database, [recipe])
        kinds = {"section_type": section_type, "value_type": value_type}
        equal = kinds | {"title": title, "status": status, "recipe": recipe}
        return lookups.facts(self.database, equal, where, limit)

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
        from afcs_store.db import articles

        return articles.named(self.database, name, recipe)

    def trace(self, sample: int | Origin) -> Trace:
        """From a sample's id, or from what `locate` found in a shard, back to its sources."""
        from afcs_store.db import traces
        from afcs_store.export.origins import Origin

        if isinstance(sample, Origin):
            return traces.of_sample(self.database, sample.sample_id, sample.release_id)
        return traces.of_sample(self.database, sample)

    def trace_fact(self, fact_id: int) -> Trace:
        """From a fact on to its samples and the releases that hold them."""
        from afcs_store.db import traces

        return traces.of_fact(self.database, fact_id)

    def changes(self, since: datetime | None = None, title: str | None = None) -> Rows:
        """The facts that each edit added, retired or changed, oldest edit first."""
        from afcs_store.db import lookups

        return lookups.changes(self.database, since, title)

    def status(self) -> Status:
        """Counts of documents, facts, samples, tasks, usage, drops and failures."""
        from afcs_store.db import driver, status

        with driver.snapshot(self.database) as connection:
            return status.status(connection)

    def coverage(self, recipes: Sequence[str] = ()) -> list[Coverage]:
        """How many supported facts the samples state, by section type, value type and density."""
        from afcs_store.db import coverage

        return coverage.breakdown(self.database, self._known_or_all(recipes))

    def uncovered(self, recipes: Sequence[str] = (), limit: int | None = None) -> Rows:
        """The rows of the `facts` view that are supported and that no sample states."""
        from afcs_store.db import coverage

        return coverage.uncovered(self.database, self._known_or_all(recipes), limit)
