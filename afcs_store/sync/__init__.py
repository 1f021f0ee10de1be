"""Keeps the store in step with live wikis.

The feed only says which pages to look at. What happens to a page follows from its state on the
wiki, so edits, moves, deletions and restores take one path, in any order and any number of times.
"""

import logging
from collections.abc import Callable
from contextlib import closing
from time import sleep

from afcs_store.db.driver import TRANSIENT, Database, first_line
from afcs_store.db.write import cursors
from afcs_store.errors import UsageError
from afcs_store.settings import Settings
from afcs_store.sources.live.address import given_api, wikimedia_api, wikipedia_api
from afcs_store.sources.live.api import Wiki
from afcs_store.sources.live.client import Client, WikiError
from afcs_store.sources.wiki import wiki_of
from afcs_store.sync.feed import read_feed, start_feed
from afcs_store.sync.options import SyncOptions, SyncReport
from afcs_store.sync.refresh import Refresh

__all__ = ["Progress", "SyncOptions", "SyncReport", "sync"]

Progress = Callable[[SyncReport], None]

log = logging.getLogger(__name__)


def sync(
    database: Database,
    settings: Settings,
    options: SyncOptions,
    progress: Progress | None = None,
    on_round: Progress | None = None,
) -> SyncReport:
    """Sync the wikis. Calls `progress` after each batch, and `on_round` after each round."""
    with closing(Client(settings)) as client:
        wikis = _wikis(database, client, settings, options)
        for source, wiki in wikis.items():
            start_feed(database, source, wiki, options)
        while True:
            report = SyncReport()
            try:
                for source, wiki in wikis.items():
                    now = read_feed(database, source, wiki, options, report)
                    Refresh(database, source, wiki, options, report, now).run(progress)
            except (WikiError, *TRANSIENT) as error:
                if not options.follow:
                    raise
                log.warning(
                    "This round ended early, and the next resumes it: %s", first_line(error)
                )
            if on_round:
                on_round(report)
            if not options.follow:
                return report
            sleep(options.interval)


def _wikis(
    database: Database, client: Client, settings: Settings, options: SyncOptions
) -> dict[str, Wiki]:
    """The wikis to follow, by the source that their pages are stored under."""
    with database.begin() as connection:
        stored = cursors.sources(connection)
    if settings.wiki_url:
        apis = [given_api(settings.wiki_url)]
    elif options.languages:
        apis = list(map(wikipedia_api, options.languages))
    else:
        apis = list(filter(None, map(wikimedia_api, stored, stored.values())))
    if not apis:
        raise UsageError(
            "The store has no page from a Wikimedia site, so there is no wiki to follow. "
            "Ingest some, give --wiki, or set AFCS_WIKI_URL."
        )
    if options.source and len(apis) > 1:
        raise UsageError("--source is the name of one wiki's pages. Say which with --wiki.")
    wikis = (Wiki(client, api) for api in apis)
    return {_source(wiki, list(stored), options): wiki for wiki in wikis}


def _source(wiki: Wiki, stored: list[str], options: SyncOptions) -> str:
    """The source that holds a wiki's pages: its database name, or else its host."""
    names = [options.source] if options.source else [wiki.site.name, wiki_of(wiki.site.server)]
    source = next((name for name in names if name in stored), None)
    if not source and not options.all_pages:
        raise UsageError(
            f"The store has no page of {names[0]}, the wiki at {wiki.api}. Its sources are: "
            f"{', '.join(stored) or 'none'}. Ingest some pages, or give --all or --source."
        )
    return source or names[0]
