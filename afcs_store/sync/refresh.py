"""Brings the noted pages in line with the wiki, a batch at a time."""

from collections.abc import Callable, Sequence
from datetime import datetime, timedelta
from functools import partial
from itertools import pairwise
from time import monotonic

from afcs_store.db.driver import Database
from afcs_store.db.write import cursors
from afcs_store.db.write.cursors import Mention, Note
from afcs_store.db.write.documents import is_newer
from afcs_store.document.text import normalise
from afcs_store.ingest import Ingest
from afcs_store.sources.live.api import PAGES_PER_QUERY, Wiki
from afcs_store.sources.live.fetching import HIDDEN, Wanted, fetch
from afcs_store.sources.live.replies import Revision, WikiPage
from afcs_store.sources.reading import records
from afcs_store.sources.record import Fault, Record, Skip
from afcs_store.sync.options import SyncOptions, SyncReport

DELETED = "deleted page"


class Refresh:
    """One pass over the notes that are due."""

    def __init__(
        self,
        database: Database,
        source: str,
        wiki: Wiki,
        options: SyncOptions,
        report: SyncReport,
        now: datetime,
    ) -> None:
        self._database, self._source, self._wiki = database, source, wiki
        self._recipes, self._report = options.recipes, report
        self._settle = timedelta(seconds=options.settle)
        self._epoch = now - timedelta(seconds=monotonic())
        with database.begin() as connection:
            self._usual_markup = cursors.markup(connection, source)

    def run(self, progress: Callable[[SyncReport], None] | None) -> None:
        after = 0
        while notes := self._due(after):
            self._refresh(notes)
            after = notes[-1].id
            if progress:
                progress(self._report)
        with self._database.begin() as connection:
            self._report.waiting += cursors.count_notes(connection, self._source)

    @property
    def _now(self) -> datetime:
        """The time by the wiki's clock. It is kept running, since a pass can take days."""
        return self._epoch + timedelta(seconds=monotonic())

    def _due(self, after: int) -> list[Note]:
        with self._database.begin() as connection:
            settled = self._now - self._settle
            return cursors.due(connection, self._source, settled, after, PAGES_PER_QUERY)

    def _refresh(self, notes: list[Note]) -> None:
        pages = self._wiki.pages([note.page_id for note in notes])
        steps: dict[Note, Wanted | Skip | None] = {}
        settling = {}
        for note in (note for note in notes if not note.is_withdrawn):
            page = pages[note.page_id]
            if page.missing:
                steps[note] = Skip(DELETED) if note.is_current else None
            elif _is_in_step(note, page):
                steps[note] = None
            elif self._settle and self._now - page.latest.timestamp < self._settle:
                steps[note] = self._meanwhile(note, page)
                settling[note.id] = page.latest.timestamp
            else:
                steps[note] = Wanted(page, page.latest, note.markup or self._usual_markup)
        self._note_heirs([note for note in steps if pages[note.page_id].missing])
        failed = self._store(self._fetch(steps))
        with self._database.begin() as connection:
            cursors.postpone(
                connection, {id: at for id, at in settling.items() if id not in failed}
            )
            cursors.clear(connection, {note.id for note in notes} - settling.keys() - failed)
        self._report.pages_checked += len(notes)

    def _meanwhile(self, note: Note, page: WikiPage) -> Wanted | Skip | None:
        """What to do while a page's latest revision is settling."""
        history = self._wiki.history(page.id)
        if any(each.is_hidden and each.id == note.revision_id for each in history):
            return Skip(HIDDEN)
        revision = last_settled(history, self._settle)
        if not revision or revision.id == note.revision_id:
            return None
        wanted = Wanted(page, revision, note.markup or self._usual_markup)
        # A move or a redirect may be the very thing that has yet to settle.
        is_in_place = note.title in (None, normalise(page.title)) and not wanted.skip
        is_later = not note.revised_at or revision.timestamp > note.revised_at
        return wanted if is_in_place and is_later else None

    def _note_heirs(self, gone: list[Note]) -> None:
        """Note the pages that now have the titles of deleted ones. They have new ids."""
        heirs = self._wiki.pages_titled([note.title for note in gone if note.title])
        if mentions := [Mention(page.id, (), None, is_wanted=True) for page in heirs]:
            with self._database.begin() as connection:
                cursors.note(connection, self._source, mentions)

    def _fetch(self, steps: dict[Note, Wanted | Skip | None]) -> dict[Note, Record | Skip | Fault]:
        wanted = {note: step for note, step in steps.items() if isinstance(step, Wanted)}
        fetched = records(fetch(self._wiki, self._source, list(wanted.values())))
        gone = {n: self._removal(n, step) for n, step in steps.items() if isinstance(step, Skip)}
        return dict(zip(wanted, fetched, strict=True)) | gone

    def _removal(self, note: Note, why: Skip) -> Record:
        """A record that retires a page. It is dated now, so that no older dump brings it back."""
        return Record(
            source=self._source,
            source_id=str(note.page_id),
            revised_at=self._now,
            fingerprint=b"",
            place=f"{self._source}, page {note.title!r}",
            parse=partial(Skip, why.reason),
        )

    def _store(self, found: dict[Note, Record | Skip | Fault]) -> set[int]:
        """Ingest the records, and return the ids of the notes whose pages failed."""
        if not found:
            return set()
        with self._database.begin() as connection:
            for note, record in found.items():
                # A restore, or the deletion of some revisions, takes a page back in time.
                if isinstance(record, Record) and is_newer(note, record):
                    cursors.forget_revision(connection, self._source, note)
        batch = Ingest(self._database, self._recipes).run(found.values())
        self._report.add(batch)
        places = {fault.place for fault in batch.faults}
        return {n.id for n, r in found.items() if not isinstance(r, Skip) and r.place in places}


def _is_in_step(note: Note, page: WikiPage) -> bool:
    is_as_stored = note.title == normalise(page.title) and not page.latest.is_hidden
    return note.revision_id == page.latest.id and (is_as_stored or not note.is_current)


def last_settled(history: Sequence[Revision], settle: timedelta) -> Revision | None:
    """The newest revision that stood for long enough and was not then reverted or hidden.

    Without it a page in the news, which is never quiet, would never be taken. `history` is newest
    first.
    """
    for index, (successor, revision) in enumerate(pairwise(history), 1):
        later = {each.sha1 for each in history[:index]}
        earlier = {each.sha1 for each in history[index + 1 :]} - {None}
        is_reverted = revision.sha1 not in later and not later.isdisjoint(earlier)
        has_stood = successor.timestamp - revision.timestamp >= settle
        if has_stood and not is_reverted and not revision.is_hidden:
            return revision
    return None
