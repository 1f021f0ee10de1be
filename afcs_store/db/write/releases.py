"""The store's record of each release and of the samples in it."""

from collections.abc import Iterable, Iterator
from typing import Any, Literal

import sqlalchemy as sa
from msgspec import Struct
from sqlalchemy.dialects.postgresql import ARRAY, JSONB, insert

from afcs_store.db.driver import Database
from afcs_store.db.tables import Moment, metadata, required

Role = Literal["held", "passed_over", "stale"]
"""In the release; left out by its budget; or in an earlier release and no longer current."""

releases = sa.Table(
    "releases",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("since", sa.Text, sa.ForeignKey("releases.id")),
    required("folder", sa.Text),
    sa.Column("exported_at", Moment),  # null until the folder is in place
    required("manifest", JSONB),
)

# Long sorted arrays, which Postgres compresses to a few bytes a sample.
release_samples = sa.Table(
    "release_samples",
    metadata,
    sa.Column(
        "release_id", sa.Text, sa.ForeignKey("releases.id", ondelete="CASCADE"), primary_key=True
    ),
    required("role", sa.Text, primary_key=True),
    required("first_id", sa.BigInteger, primary_key=True),
    required("sample_ids", ARRAY(sa.BigInteger)),
)


class Release(Struct, frozen=True):
    id: str
    since: str | None
    manifest: dict[str, Any]


def held_sample_ids() -> sa.Select[Any]:
    """The samples that some release holds. Pruning spares them, so that they can be traced."""
    sample_id = sa.func.unnest(release_samples.c.sample_ids, type_=sa.BigInteger)
    return sa.select(sample_id.label("sample_id")).where(release_samples.c.role == "held")


def add_release(database: Database, release: Release, folder: str) -> None:
    """Exporting the same selection again gives the same id, and adds nothing."""
    row = {"id": release.id, "since": release.since, "manifest": release.manifest}
    with database.begin() as connection:
        connection.execute(insert(releases).on_conflict_do_nothing(), row | {"folder": folder})


def add_samples(
    database: Database, release_id: str, role: Role, parts: Iterable[list[int]]
) -> None:
    statement = sa.text("""
        INSERT INTO afcs.release_samples VALUES (:release, :role, :first, CAST(:ids AS bigint[]))
        ON CONFLICT DO NOTHING
    """)
    for ids in parts:
        row = {"release": release_id, "role": role, "first": ids[0], "ids": id_array(ids)}
        with database.begin() as connection:
            connection.execute(statement, row)


def mark_exported(database: Database, release_id: str, folder: str) -> None:
    update = releases.update().where(releases.c.id == release_id)
    with database.begin() as connection:
        connection.execute(update.values(folder=folder, exported_at=sa.func.now()))


def find_release(database: Database, release_id: str) -> Release | None:
    columns = releases.c.id, releases.c.since, releases.c.manifest
    query = sa.select(*columns).where(releases.c.id == release_id)
    with database.connect() as connection:
        row = connection.execute(query).one_or_none()
    return Release(*row) if row else None


def sample_ids(database: Database, release_id: str, role: Role) -> Iterator[list[int]]:
    """A release's ids, one part a transaction."""
    parts = release_samples.c
    query = sa.select(parts.sample_ids).where(parts.release_id == release_id, parts.role == role)
    after = -1
    while True:
        following = query.where(parts.first_id > after).order_by(parts.first_id).limit(1)
        with database.connect() as connection:
            ids = connection.scalar(following)
        if not ids:
            return
        yield ids
        after = ids[0]


def not_current(database: Database, ids: list[int]) -> list[int]:
    """Those of some samples that have retired, or are gone altogether."""
    query = sa.text("""
        SELECT wanted.id FROM unnest(CAST(:ids AS bigint[])) wanted (id)
        WHERE NOT EXISTS (SELECT FROM afcs.samples s WHERE s.id = wanted.id AND s.current)
    """)
    with database.connect() as connection:
        return list(connection.scalars(query, {"ids": id_array(ids)}))


def id_array(ids: Iterable[int]) -> str:
    """An array literal. The driver would inspect every element of a list."""
    return "{" + ",".join(map(str, ids)) + "}"
