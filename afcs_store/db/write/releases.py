"""The store's record of each release and of the samples in it."""

from collections.abc import Iterable
from typing import Any

from msgspec import Struct
from psycopg.types.json import Jsonb
from pyroaring import BitMap64

from afcs_store.db.driver import Database, Row, run

REPEATED = "repeated "
"""A sample's role is `held`, `passed_over` by a budget or for a probe, `stale` where an earlier
release held it, or this and the number of its last copy."""


class Release(Struct, frozen=True):
    id: str
    since: str | None
    manifest: dict[str, Any]
    paths: dict[str, str] = {}
    """Where its tokenizer and benchmarks lie, by their SHA-256."""


_ADD = """
    INSERT INTO afcs.releases (id, since, manifest, folder)
    VALUES (%(id)s, %(since)s, %(manifest)s, %(folder)s)
    ON CONFLICT DO NOTHING
"""
_ADD_SAMPLES = """
    INSERT INTO afcs.release_samples VALUES (%(id)s, %(role)s, %(first)s, %(ids)s::bigint[])
    ON CONFLICT DO NOTHING
"""
_ADD_MATCHES = """
    INSERT INTO afcs.release_matches
    SELECT %(release)s, *
    FROM unnest(%(id)s::bigint[], %(benchmark)s::text[], %(question)s::text[])
    ON CONFLICT DO NOTHING
"""
_MARK = """
    UPDATE afcs.releases SET folder = %(folder)s, paths = %(paths)s, exported_at = now()
    WHERE id = %(id)s
"""
_FIND = "SELECT id, since, manifest, paths FROM afcs.releases WHERE id = %(id)s"
_PARTS = """
    SELECT release_id, first_id FROM afcs.release_samples
    WHERE role = %(role)s AND (%(id)s::text IS NULL OR release_id = %(id)s)
"""
_REPEATED_ROLES = """
    SELECT DISTINCT role FROM afcs.release_samples
    WHERE release_id = %(id)s AND starts_with(role, %(prefix)s)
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


def add_samples(database: Database, release_id: str, role: str, parts: Iterable[list[int]]) -> None:
    for ids in parts:
        _run(database, _ADD_SAMPLES, id=release_id, role=role, first=ids[0], ids=id_array(ids))


def add_matches(database: Database, release_id: str, matches: dict[str, list[Any]]) -> None:
    """Record contaminated samples, given as the columns `id`, `benchmark` and `question`."""
    _run(database, _ADD_MATCHES, release=release_id, **matches)


def mark_exported(database: Database, release_id: str, folder: str, paths: dict[str, str]) -> None:
    _run(database, _MARK, id=release_id, folder=folder, paths=Jsonb(paths))


def find_release(database: Database, release_id: str) -> Release | None:
    rows = _run(database, _FIND, id=release_id)
    return Release(*rows[0]) if rows else None


def sample_ids(database: Database, role: str, release_id: str | None = None) -> BitMap64:
    """The samples that have this role in one release, or in any."""
    found = BitMap64()
    for id, first in _run(database, _PARTS, id=release_id, role=role):
        for (ids,) in _run(database, _READ_PART, id=id, role=role, first=first):
            found.update(ids)
    return found


def repeated_role(last_copy: int) -> str:
    return f"{REPEATED}{last_copy}"


def repeated(database: Database, release_id: str) -> dict[int, BitMap64]:
    """The samples that a release holds more than once, by the number of their last copy."""
    roles = _run(database, _REPEATED_ROLES, id=release_id, prefix=REPEATED)
    return {
        int(role.removeprefix(REPEATED)): sample_ids(database, role, release_id)
        for (role,) in roles
    }


def not_current(database: Database, ids: list[int]) -> list[int]:
    """Those of some samples that have retired, or are gone altogether."""
    return [id for (id,) in _run(database, _NOT_CURRENT, ids=id_array(ids))]


def id_array(ids: Iterable[int]) -> str:
    """An array literal. The driver would inspect every element of a list."""
    return "{" + ",".join(map(str, ids)) + "}"


def _run(database: Database, sql: str, **parameters: object) -> list[Row]:
    """Run one statement in a transaction of its own, so that none is long."""
    with database.begin() as connection:
        return run(connection, sql, **parameters)
