"""Finds the documents that a whole newer dump no longer holds."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from os.path import exists

from afcs_store.db.driver import Database
from afcs_store.db.write.ingests import Member, Seen, members
from afcs_store.sources.record import Record


@dataclass
class Extent:
    """What an input covers of one source."""

    newest: datetime | None = None
    """The time of its last revision."""
    places: set[str] = field(default_factory=set)
    """The addresses of its folders, and of its files that were named by themselves."""

    def add(self, record: Record) -> None:
        self.newest = max(filter(None, (self.newest, record.revised_at)), default=None)
        if place := record.folder or record.address:
            self.places.add(place.rstrip("/"))

    def is_later_than(self, moment: datetime) -> bool:
        return self.newest is not None and self.newest > moment

    def covers(self, file: str | None) -> bool:
        while file and file not in self.places:
            file = file.rpartition("/")[0]
        return bool(file)


def absent(
    database: Database, seen: Seen, source: str, extent: Extent, *, is_shared: bool, is_old: bool
) -> Iterator[tuple[int, bool]]:
    """Each document of the source that was not seen, and whether that shows it to be gone.

    A dump that `is_old` shows nothing about pages that were revised after it. In a source that
    unrelated files share, the input speaks for its own folders and files, and for a renamed dump.
    """
    until = extent.newest if is_old else None

    def is_seen(member: Member) -> bool:
        return seen.last(source, member.source_id) is not None

    present = filter(is_seen, members(database, source)) if is_shared else ()
    ingests = {member.first_ingest for member in present}

    def belongs(member: Member) -> bool:
        is_elsewhere = member.source_id == member.file and exists(member.file)  # noqa: PTH110
        return extent.covers(member.file) or (member.first_ingest in ingests and not is_elsewhere)

    for member in members(database, source):
        if not is_seen(member):
            is_newer = until and member.revised_at and member.revised_at > until
            yield member.id, not is_newer and (not is_shared or belongs(member))
