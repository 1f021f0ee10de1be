"""Work out what `--since` leaves out, and what it reports as stale."""

from collections.abc import Iterator

import msgspec
from msgspec import Struct, field

from afcs_store.db.driver import Database
from afcs_store.db.write import releases
from afcs_store.errors import UsageError
from afcs_store.export.files.manifest import Manifest
from afcs_store.export.files.place import place_named
from afcs_store.export.select.idset import IdSet, in_parts


class Earlier(Struct, frozen=True):
    """What a trainer has after a release and those that it builds on. By default, nothing."""

    held: IdSet = field(default_factory=IdSet)
    passed_over: IdSet = field(default_factory=IdSet)
    repeated: dict[int, IdSet] = {}
    """The held samples that have copies, by the number of their last."""

    def last_copy(self, sample_id: int) -> int:
        return next((copy for copy, ids in self.repeated.items() if sample_id in ids), 0)


def find_chain(database: Database, since: str | None) -> list[Manifest]:
    """The release with this folder or id, and then each one before it."""
    return list(_chain(database, since)) if since is not None else []


def find_earlier(database: Database, chain: list[Manifest]) -> Earlier:
    earlier = Earlier()
    for release in reversed(chain):
        stale = releases.sample_ids(database, "stale", release.id)
        for ids in (earlier.held, *earlier.repeated.values()):
            ids.difference_update(stale)
        earlier.held.update(releases.sample_ids(database, "held", release.id))
        earlier.passed_over.update(releases.sample_ids(database, "passed_over", release.id))
        for copy, ids in releases.repeated(database, release.id).items():
            earlier.repeated.setdefault(copy, IdSet()).update(ids)
    return earlier


def find_stale(database: Database, unselected: IdSet) -> IdSet:
    """Those that have retired, among held samples that were not selected again."""
    stale = IdSet()
    for ids in in_parts(unselected):
        stale.update(releases.not_current(database, ids))
    return stale


def _chain(database: Database, name: str) -> Iterator[Manifest]:
    manifest = place_named(name).manifest()
    release_id: str | None = manifest.id if manifest else name
    while release_id is not None:
        release = releases.find_release(database, release_id)
        if release is None:
            raise UsageError(
                f"--since names {name}, which is no release of this store. Give its folder, or "
                "an id from `afcs sql 'SELECT id, folder FROM releases'`."
            )
        yield msgspec.convert(release.manifest, Manifest)
        release_id = release.since
