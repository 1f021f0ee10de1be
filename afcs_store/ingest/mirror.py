"""Finds the documents that a whole newer dump no longer holds."""

from collections.abc import Iterator
from datetime import datetime

from afcs_store.db.driver import Database
from afcs_store.db.write.ingests import Member, Seen, members


def absent(
    database: Database, seen: Seen, source: str, *, is_shared: bool, until: datetime | None
) -> Iterator[tuple[int, bool]]:
    """Each document of the source that was not seen, and whether the input speaks for it.

    It does not for one revised after `until`. In a source that unrelated files share, it speaks
    only for the documents that first came with one that it holds.
    """

    def is_seen(member: Member) -> bool:
        return seen.last(source, member.source_id) is not None

    present = filter(is_seen, members(database, source)) if is_shared else ()
    ingests = {member.first_ingest for member in present}
    for member in members(database, source):
        if not is_seen(member):
            is_newer = until and member.revised_at and member.revised_at > until
            is_unrelated = is_shared and member.first_ingest not in ingests
            yield member.id, not (is_newer or is_unrelated)
