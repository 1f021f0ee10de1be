"""The store's record of each release and of the samples in it."""

from collections.abc import Iterable
from typing import Any, Literal

import sqlalchemy as sa
from msgspec import Struct
from psycopg.types.json import Jsonb
from pyroaring import BitMap64
from sqlalchemy.dialects.postgresql import ARRAY, JSONB

from afcs_store.db.driver import Database, Row, run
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


_ADD = """
    INSERT INTO afcs.releases (id, since, manifest, folder)
    VALUES (%(id)s, %(since)s, %(manifest)s, %(folder)s)
    ON CONFLICT DO NOTHING
"""
_ADD_SAMPLES = """
    INSERT INTO afcs.release_samples VALUES (%(id)s, %(role)s, %(first)s, %(ids)s::bigint[])
    ON CONFLICT DO NOTHING
"""
_MARK = "UPDATE afcs.releases SET folder = %(folder)s, exported_at = now() WHERE id = %(id)s"
_FIND = "SELECT id, since, manifest FROM afcs.releases WHERE id = %(id)s"
_PARTS = """
    SELECT release_id, first_id FROM afcs.release_samples
    WHERE role = %(role)s AND (%(id)s::text IS NULL OR release_id = %(id)s)
"""
_READ_PART = """
    SELECT sample_ids FROM afcs.release_samples
    WHERE (release_id, role, first_id) = (%(id)s, %(role)s, %(first)s)
"""
_NOT_CURRENT = """
    SELECT wanted.id FROM unnest(%(ids)s::bigint[]) wanted (id)
    WHERE NOT EXISTS (SELECT FROM afcs.samples s WHERE s.id = wanted.id AND s.current)
"""


def add_release(database: Database, release: Release, folder: str) -> None:
    """Record a release. The same selection gives the same id, and adds nothing."""
    manifest = Jsonb(release.manifest)
    _run(database, _ADD, id=release.id, since=release.since, manifest=manifest, folder=folder)


def add_samples(
    database: Database, release_id: str, role: Role, parts: Iterable[list[int]]
) -> None:
    for ids in parts:
        _run(database, _ADD_SAMPLES, id=release_id, role=role, first=ids[0], ids=id_array(ids))


def mark_exported(database: Database, release_id: str, folder: str) -> None:
    _run(database, _MARK, id=release_id, folder=folder)


def find_release(database: Database, release_id: str) -> Release | None:
    rows = _run(database, _FIND, id=release_id)
    return Release(*rows[0]) if rows else None


def sample_ids(database: Database, role: Role, release_id: str | None = None) -> BitMap64:
    """The samples that have this role in one release, or in any."""
    found = BitMap64()
    for id, first in _run(database, _PARTS, id=release_id, role=role):
        for (ids,) in _run(database, _READ_PART, id=id, role=role, first=first):
            found.update(ids)
    return found


def not_current(database: Database, ids: list[int]) -> list[int]:
    """Those of some samples that have retired, or are gone altogether."""
    return [id for (id,) in _run(database, _NOT_CURRENT, ids=id_array(ids))]


def held_sample_ids() -> sa.Select[Any]:
    """The samples that some release holds. Pruning spares them, so that they can be traced."""
    sample_id = sa.func.unnest(release_samples.c.sample_ids, type_=sa.BigInteger)
    return sa.select(sample_id.label("sample_id")).where(release_samples.c.role == "held")


def id_array(ids: Iterable[int]) -> str:
    """An array literal. The driver would inspect every element of a list."""
    return "{" + ",".join(map(str, ids)) + "}"


def _run(database: Database, sql: str, **parameters: object) -> list[Row]:
    """Run one statement in a transaction of its own, so that none is long."""
    with database.begin() as connection:
        return run(connection, sql, **parameters)
