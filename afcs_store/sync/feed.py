"""Reads a wiki's recent changes into notes, and makes up for what the feed no longer holds."""

import logging
from datetime import datetime, timedelta

from afcs_store.db.driver import Database
from afcs_store.db.write import cursors
from afcs_store.document.text import normalise
from afcs_store.sources.live.api import Wiki
from afcs_store.sources.live.replies import Change
from afcs_store.sync.options import SyncOptions, SyncReport

OVERLAP = timedelta(minutes=2)
"""A row can appear after later ones, and a replica can lag. A row read twice does no harm."""
SURELY_KEPT = timedelta(hours=1)
LONGEST_KEPT = timedelta(days=29)
"""Wikimedia keeps 30 days, and deletes what is older in no fixed order."""
RECHECK = timedelta(days=7)
"""Every page is compared this often, since one that is suppressed leaves no row in the feed."""

log = logging.getLogger(__name__)


def start_feed(database: Database, source: str, wiki: Wiki, options: SyncOptions) -> None:
    """Set the cursor where there is none, or where the options overrule it."""
    with database.begin() as connection:
        cursor = cursors.read_until(connection, source)
        if cursor and not options.since and not options.compare:
            return
        start = options.since or cursor
        if not start and options.all_pages:
            # Comparing finds no page that was created after the dump.
            start = cursors.newest_revision(connection, source)
        now = wiki.site.time
        cursors.start(connection, source, min((start or now).astimezone(), now))


def read_feed(
    database: Database, source: str, wiki: Wiki, options: SyncOptions, report: SyncReport
) -> datetime:
    """Note every page that may differ from the store, and return the wiki's time."""
    now = wiki.now()
    with database.begin() as connection:
        cursor = cursors.read_until(connection, source) or now
    if _has_gap(wiki, cursor, now):
        log.warning(
            "The feed of %s does not reach back to %s. Comparing revisions.", source, cursor
        )
        # Comparing covers the stored pages, so only a search for others needs the rest of the feed.
        cursor = cursor if options.all_pages else now
        with database.begin() as connection:
            cursors.start(connection, source, cursor)
    for changes in filter(None, wiki.changes(cursor - OVERLAP, now)):
        mentions = (_mention(change, options) for change in changes)
        with database.begin() as connection:
            cursors.advance(connection, source, changes[-1].timestamp, mentions)
        report.changes_read += len(changes)
    with database.begin() as connection:
        cursors.advance(connection, source, now, ())
        for start, end in _parts_due(cursor, now):
            cursors.recheck(connection, source, start, end)
    while True:
        with database.begin() as connection:
            if not cursors.sweep(connection, source):
                return now


def _parts_due(cursor: datetime, now: datetime) -> list[tuple[float, float]]:
    """The parts of the store that a hand has passed, which goes round it once in `RECHECK`."""
    start = cursor.timestamp() / RECHECK.total_seconds() % 1
    end = start + min((now - cursor) / RECHECK, 1)
    return [(start, end), (0, end - 1)] if end > 1 else [(start, end)]


def _has_gap(wiki: Wiki, cursor: datetime, now: datetime) -> bool:
    """Whether the feed may have dropped rows since the cursor. It does not say so itself."""
    if now - cursor < SURELY_KEPT:
        return False
    return now - cursor > LONGEST_KEPT or (wiki.oldest_change() or now) > cursor


def _mention(change: Change, options: SyncOptions) -> cursors.Mention:
    titles = list(map(normalise, change.article_titles))
    # What an administrator deletes or hides may be libel, so it does not wait.
    changed_at = None if change.log_type == "delete" else change.timestamp
    return cursors.Mention(change.page_id, titles, changed_at, options.all_pages and bool(titles))
