"""How far each wiki's feed has been read, and the pages that it named that are not yet in step.

A cursor moves only in the transaction that notes the changes behind it, and a note goes only after
its page is stored. So a sync can die at any point, and a page that keeps failing holds up no other.
"""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import NamedTuple, cast

from afcs_store.db.driver import Connection, arrays, run, value

DOCUMENTS_PER_SWEEP = 50_000


class Mention(NamedTuple):
    """What the feed says of a page."""

    page_id: int
    titles: Sequence[str]
    changed_at: datetime | None
    is_wanted: bool
    """Whether to fetch it even if the store has never had it."""


class Note(NamedTuple):
    """A page to look at, with what the store has of it: all `None` if it has nothing."""

    id: int
    page_id: int
    title: str | None
    revision_id: int | None
    revised_at: datetime | None
    markup: str | None
    is_current: bool
    is_withdrawn: bool


# A deletion can lack the page's id, and a page that is created again has a new one, so titles count
# too. A page keeps the time of its first change: whether it has settled since is asked of the wiki.
_NOTE = """
    WITH mentions AS (
        SELECT * FROM unnest(%(ids)s::bigint[], %(titles)s::text[], %(times)s::timestamptz[],
                             %(wanted)s::bool[]) m (page_id, title, changed_at, is_wanted)
    ), pages AS (
        SELECT page_id, changed_at FROM mentions WHERE is_wanted AND page_id > 0
        UNION ALL
        SELECT m.page_id, changed_at FROM mentions m
        JOIN afcs.followed d ON d.source = %(source)s AND d.source_id = m.page_id::text
        UNION ALL
        SELECT d.source_id::bigint, changed_at FROM mentions m
        JOIN afcs.followed d ON d.source = %(source)s AND d.title = m.title
    )
    INSERT INTO afcs.notes (source, page_id, changed_at)
    SELECT %(source)s, page_id, CASE WHEN every(changed_at IS NOT NULL) THEN min(changed_at) END
    FROM pages GROUP BY page_id ORDER BY page_id
    ON CONFLICT (source, page_id) DO UPDATE
    SET id = DEFAULT,
        changed_at = CASE WHEN excluded.changed_at IS NOT NULL THEN notes.changed_at END
"""
_COMPARED_UNTIL = "SELECT compared_until FROM afcs.cursors WHERE source = %(source)s FOR UPDATE"
_SWEEP = """
    WITH swept AS (
        SELECT id, source_id::bigint AS page_id FROM afcs.followed
        WHERE source = %(source)s AND id > %(after)s ORDER BY id LIMIT %(limit)s
    ), noted AS (
        INSERT INTO afcs.notes (source, page_id)
        SELECT DISTINCT %(source)s, page_id FROM swept ORDER BY page_id
        ON CONFLICT (source, page_id) DO UPDATE SET id = DEFAULT, changed_at = NULL
    )
    UPDATE afcs.cursors SET compared_until = (SELECT max(id) FROM swept)
    WHERE source = %(source)s AND EXISTS (SELECT FROM swept) RETURNING 1
"""
_RECHECK = """
    INSERT INTO afcs.notes (source, page_id)
    SELECT DISTINCT source, source_id::bigint
    FROM afcs.followed, (SELECT max(id) AS last FROM afcs.documents) everything
    WHERE source = %(source)s
      AND id > floor(last * %(start)s)::bigint AND id <= floor(last * %(end)s)::bigint
    ORDER BY 2 ON CONFLICT DO NOTHING
"""
_FOLLOWED = """
    SELECT source, source_id::bigint FROM afcs.followed JOIN afcs.cursors USING (source)
    WHERE id = ANY(%(ids)s) ORDER BY 1, 2
"""
_READ_UNTIL = "SELECT read_until FROM afcs.cursors WHERE source = %(source)s"
_ADVANCE = """
    UPDATE afcs.cursors SET read_until = greatest(read_until, %(moment)s) WHERE source = %(source)s
"""
_COUNT_NOTES = "SELECT count(*) FROM afcs.notes WHERE source = %(source)s"
_CLEAR = "DELETE FROM afcs.notes WHERE id = ANY(%(ids)s)"
_MARKUP = "SELECT markup FROM afcs.documents WHERE source = %(source)s AND source_id = %(id)s"
_FIRST_MARKUP = """
    SELECT markup FROM afcs.documents
    WHERE source = %(source)s AND markup IS NOT NULL ORDER BY id LIMIT 1
"""
_NEWEST_REVISION = "SELECT max(revised_at) FROM afcs.documents WHERE source = %(source)s"
_START = """
    INSERT INTO afcs.cursors VALUES (%(source)s, %(moment)s, 0)
    ON CONFLICT (source) DO UPDATE SET read_until = excluded.read_until, compared_until = 0
"""
_DUE = """
    SELECT n.id, n.page_id, d.title, d.revision_id, d.revised_at, d.markup,
           d.removed IS FALSE, d.removed_by IS NOT NULL
    FROM afcs.notes n
    LEFT JOIN afcs.documents d ON d.source = n.source AND d.source_id = n.page_id::text
    WHERE n.source = %(source)s AND n.id > %(after)s
      AND (n.changed_at IS NULL OR n.changed_at <= %(settled)s)
    ORDER BY n.id LIMIT %(limit)s
"""
_POSTPONE = """
    UPDATE afcs.notes n SET changed_at = later.changed_at
    FROM unnest(%(ids)s::bigint[], %(times)s::timestamptz[]) later (id, changed_at)
    WHERE n.id = later.id
"""
_FORGET_REVISIONS = """
    UPDATE afcs.documents SET revision_id = NULL, revised_at = NULL, fingerprint = ''
    WHERE source = %(source)s AND source_id = %(id)s AND revised_at IS NOT DISTINCT FROM %(was)s
"""
# One step down the index for each source, where DISTINCT would read every document.
_SOURCES = """
    WITH RECURSIVE sources AS (
        SELECT min(source) AS source FROM afcs.documents
        UNION ALL
        SELECT (SELECT min(source) FROM afcs.documents WHERE source > s.source)
        FROM sources s WHERE s.source IS NOT NULL
    )
    SELECT s.source, coalesce(page.url, '') FROM sources s
    LEFT JOIN LATERAL (
        SELECT url FROM afcs.documents WHERE source = s.source AND url IS NOT NULL LIMIT 1
    ) page ON true
    WHERE s.source IS NOT NULL
"""


def sources(connection: Connection) -> dict[str, str]:
    """Each source in the store, with the URL of one of its documents."""
    return {row[0]: row[1] for row in run(connection, _SOURCES)}


def markup(connection: Connection, source: str, source_id: str | None = None) -> str | None:
    """The markup of a document, or without an id that of the source's first document."""
    sql = _MARKUP if source_id else _FIRST_MARKUP
    return cast(str | None, value(connection, sql, source=source, id=source_id))


def newest_revision(connection: Connection, source: str) -> datetime | None:
    return cast(datetime | None, value(connection, _NEWEST_REVISION, source=source))


def read_until(connection: Connection, source: str) -> datetime | None:
    return cast(datetime | None, value(connection, _READ_UNTIL, source=source))


def start(connection: Connection, source: str, moment: datetime) -> None:
    """Read the feed from this moment, and compare every document for what came before it."""
    run(connection, _START, source=source, moment=moment)


def advance(connection: Connection, source: str, moment: datetime, by: Iterable[Mention]) -> None:
    run(connection, _ADVANCE, source=source, moment=moment)
    note(connection, source, by)


def note(connection: Connection, source: str, mentions: Iterable[Mention]) -> None:
    """Note the pages that are wanted, or that the store has by id or by title."""
    rows = (
        (each.page_id, title, each.changed_at, each.is_wanted)
        for each in mentions
        for title in each.titles or (None,)
    )
    run(connection, _NOTE, source=source, **arrays("ids titles times wanted", rows))


def recheck(connection: Connection, source: str, start: float, end: float) -> None:
    """Note the documents in one part of the store, whose whole range is from 0 to 1."""
    run(connection, _RECHECK, source=source, start=start, end=end)


def look_again(connection: Connection, document_ids: list[int]) -> None:
    """Have the next sync look at these documents, whose changes it has passed over."""
    for source, page_id in run(connection, _FOLLOWED, ids=document_ids):
        note(connection, source, [Mention(page_id, (), None, is_wanted=True)])


def sweep(connection: Connection, source: str) -> bool:
    """Note some of the documents that were never compared. False once none is left."""
    after = value(connection, _COMPARED_UNTIL, source=source)
    return bool(run(connection, _SWEEP, source=source, after=after, limit=DOCUMENTS_PER_SWEEP))


def due(
    connection: Connection, source: str, settled: datetime, after: int, limit: int
) -> list[Note]:
    rows = run(connection, _DUE, source=source, settled=settled, after=after, limit=limit)
    return [Note(*row) for row in rows]


def count_notes(connection: Connection, source: str) -> int:
    return int(value(connection, _COUNT_NOTES, source=source))


def postpone(connection: Connection, changed_at: dict[int, datetime]) -> None:
    run(connection, _POSTPONE, **arrays("ids times", changed_at.items()))


def clear(connection: Connection, note_ids: Iterable[int]) -> None:
    run(connection, _CLEAR, ids=list(note_ids))


def forget_revision(connection: Connection, source: str, note: Note) -> None:
    """Let an older revision replace the stored one, unless that has changed since it was read."""
    run(connection, _FORGET_REVISIONS, source=source, id=str(note.page_id), was=note.revised_at)
