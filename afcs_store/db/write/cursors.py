"""How far each wiki's feed has been read, and the pages that it named that are not yet in step.

A cursor moves only in the transaction that notes the changes behind it, and a note goes only after
its page is stored. So a sync can die at any point, and a page that keeps failing holds up no other.
"""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import NamedTuple

import sqlalchemy as sa

from afcs_store.db.driver import Connection, arrays, column, run
from afcs_store.db.tables import Moment, key, metadata, required

DOCUMENTS_PER_SWEEP = 50_000

cursors = sa.Table(
    "cursors",
    metadata,
    required("source", sa.Text, primary_key=True),
    required("read_until", Moment),
    required("compared_until", sa.BigInteger),  # the id of the last document noted for comparison
)

notes = sa.Table(
    "notes",
    metadata,
    key(),  # renewed by each change, so that clearing a note cannot clear a later change
    required("source", sa.Text),
    required("page_id", sa.BigInteger),
    sa.Column("changed_at", Moment),  # null where the page is to be looked at without waiting
    sa.Index("notes_page", "source", "page_id", unique=True),
)


class Mention(NamedTuple):
    """What the feed says of a page."""

    page_id: int
    titles: Sequence[str]
    changed_at: datetime | None
    is_wanted: bool
    """Even if the store has never had it."""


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


# A page with no recipe has only ever come as a redirect or the like.
_IS_PAGE = """
    d.source = %(source)s AND d.source_id ~ '^[0-9]{1,18}$' AND NOT d.withdrawn
    AND cardinality(d.recipes) > 0
"""
# A page keeps the time of its first change. Whether it has settled since is asked of the wiki.
_RENEW = """
    ON CONFLICT (source, page_id) DO UPDATE
    SET id = DEFAULT,
        changed_at = CASE WHEN excluded.changed_at IS NOT NULL THEN notes.changed_at END
"""
# A deletion can lack the page's id, and a page that is created again has a new one.
_NOTE = f"""
    WITH mentions AS (
        SELECT * FROM unnest(%(ids)s::bigint[], %(titles)s::text[], %(times)s::timestamptz[],
                             %(wanted)s::bool[]) m (page_id, title, changed_at, is_wanted)
    ), pages AS (
        SELECT page_id, changed_at FROM mentions WHERE is_wanted AND page_id > 0
        UNION ALL
        SELECT page_id, changed_at FROM mentions
        JOIN afcs.documents d ON d.source_id = page_id::text AND {_IS_PAGE}
        UNION ALL
        SELECT d.source_id::bigint, changed_at FROM mentions m
        JOIN afcs.documents d ON d.title = m.title AND {_IS_PAGE}
    )
    INSERT INTO afcs.notes (source, page_id, changed_at)
    SELECT %(source)s, page_id, CASE WHEN every(changed_at IS NOT NULL) THEN min(changed_at) END
    FROM pages GROUP BY page_id ORDER BY page_id {_RENEW}
"""
_SWEEP = f"""
    WITH swept AS (
        SELECT id, source_id::bigint AS page_id FROM afcs.documents d
        WHERE {_IS_PAGE} AND id > %(after)s ORDER BY id LIMIT {DOCUMENTS_PER_SWEEP}
    ), noted AS (
        INSERT INTO afcs.notes (source, page_id)
        SELECT DISTINCT %(source)s, page_id FROM swept ORDER BY page_id {_RENEW}
    )
    UPDATE afcs.cursors SET compared_until = (SELECT max(id) FROM swept)
    WHERE source = %(source)s AND EXISTS (SELECT FROM swept) RETURNING 1
"""
_START = """
    INSERT INTO afcs.cursors VALUES (%(source)s, %(moment)s, 0)
    ON CONFLICT (source) DO UPDATE SET read_until = excluded.read_until, compared_until = 0
"""
_DUE = """
    SELECT n.id, n.page_id, d.title, d.revision_id, d.revised_at, d.markup,
           d.removed IS FALSE, d.withdrawn IS TRUE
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
    """Of a document, or else of the first that its source brought."""
    one = "AND source_id = %(id)s" if source_id else "AND markup IS NOT NULL ORDER BY id LIMIT 1"
    sql = f"SELECT markup FROM afcs.documents WHERE source = %(source)s {one}"
    return next(iter(column(connection, sql, source=source, id=source_id)), None)


def newest_revision(connection: Connection, source: str) -> datetime | None:
    sql = "SELECT max(revised_at) FROM afcs.documents WHERE source = %(source)s"
    moment: datetime | None = column(connection, sql, source=source)[0]
    return moment


def read_until(connection: Connection, source: str) -> datetime | None:
    query = sa.select(cursors.c.read_until).where(cursors.c.source == source)
    moment: datetime | None = connection.scalar(query)
    return moment


def start(connection: Connection, source: str, moment: datetime) -> None:
    """Read the feed from this moment, and compare every document for what came before it."""
    run(connection, _START, source=source, moment=moment)


def advance(connection: Connection, source: str, moment: datetime, by: Iterable[Mention]) -> None:
    later = sa.func.greatest(cursors.c.read_until, moment)
    connection.execute(cursors.update().where(cursors.c.source == source).values(read_until=later))
    note(connection, source, by)


def note(connection: Connection, source: str, mentions: Iterable[Mention]) -> None:
    """Note the pages that are wanted, or that the store has by id or by title."""
    rows = (
        (each.page_id, title, each.changed_at, each.is_wanted)
        for each in mentions
        for title in each.titles or (None,)
    )
    run(connection, _NOTE, source=source, **arrays("ids titles times wanted", rows))


def sweep(connection: Connection, source: str) -> bool:
    """Note some of the documents that were never compared. False once none is left."""
    where = cursors.c.source == source
    after = connection.scalar(sa.select(cursors.c.compared_until).where(where).with_for_update())
    return bool(run(connection, _SWEEP, source=source, after=after))


def due(
    connection: Connection, source: str, settled: datetime, after: int, limit: int
) -> list[Note]:
    rows = run(connection, _DUE, source=source, settled=settled, after=after, limit=limit)
    return [Note(*row) for row in rows]


def count_notes(connection: Connection, source: str) -> int:
    return connection.scalar(sa.select(sa.func.count()).where(notes.c.source == source)) or 0


def postpone(connection: Connection, changed_at: dict[int, datetime]) -> None:
    run(connection, _POSTPONE, **arrays("ids times", changed_at.items()))


def clear(connection: Connection, note_ids: Iterable[int]) -> None:
    connection.execute(notes.delete().where(notes.c.id.in_(list(note_ids))))


def forget_revision(connection: Connection, source: str, note: Note) -> None:
    """Let an older revision replace the stored one, unless that has changed since it was read."""
    run(connection, _FORGET_REVISIONS, source=source, id=str(note.page_id), was=note.revised_at)
