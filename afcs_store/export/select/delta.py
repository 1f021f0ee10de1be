"""Work out what `--since` leaves out, and what it reports as stale."""

from pathlib import Path

import msgspec
from msgspec import Struct, field

from afcs_store.db.driver import Database
from afcs_store.db.write import releases
from afcs_store.errors import UsageError
from afcs_store.export.files.manifest import read_manifest
from afcs_store.export.options import WRITTEN_FORMATS, ExportOptions
from afcs_store.export.select.budget import parts_of
from afcs_store.export.select.idset import IdSet, in_parts

INHERITED = ("recipe", "where", "decontaminate", "validation")
"""Without these, all that the earlier release kept out of training would count as new."""


class Earlier(Struct, frozen=True):
    """What a trainer has after a release and those that it builds on. By default, nothing."""

    id: str | None = None
    options: ExportOptions = field(default_factory=ExportOptions)
    recipes: tuple[str, ...] = ()
    held: IdSet = field(default_factory=IdSet)
    passed_over: IdSet = field(default_factory=IdSet)

    def continued(self, options: ExportOptions) -> ExportOptions:
        """The options of a release that adds to this one."""
        mixed = {name for part in parts_of(self.options.mix) for name in part.formats}
        if mixed and not mixed.issuperset(WRITTEN_FORMATS) and not options.mix:
            raise UsageError(
                f"The mix of release {self.id} has only {', '.join(sorted(mixed))}, and all other "
                "samples would count as new. Give --mix again."
            )
        kept = {name: getattr(self.options, name) for name in INHERITED}
        given = {name: getattr(options, name) for name in INHERITED}
        changes = {name: value for name, value in kept.items() if value and not given[name]}
        return msgspec.structs.replace(options, since=self.id, **changes)


def find_earlier(database: Database, folder: Path, options: ExportOptions) -> Earlier:
    if options.since is None:
        return Earlier()
    chain = _chain(database, options.since)
    present = read_manifest(folder.expanduser())
    if present and present.id in {release.id for release in chain}:
        raise UsageError(
            f"{folder} holds the release {present.id}, which this one adds to and would replace. "
            "Export to another folder."
        )
    recipes = sorted({name for release in chain for name in release.manifest["recipes"]})
    last = msgspec.convert(chain[0].manifest["options"], ExportOptions)
    earlier = Earlier(chain[0].id, last, tuple(recipes))
    for release in reversed(chain):
        earlier.held.difference_update(releases.sample_ids(database, "stale", release.id))
        earlier.held.update(releases.sample_ids(database, "held", release.id))
        earlier.passed_over.update(releases.sample_ids(database, "passed_over", release.id))
    return earlier


def find_stale(database: Database, unselected: IdSet) -> IdSet:
    """Those that have retired, among held samples that were not selected again."""
    stale = IdSet()
    for ids in in_parts(unselected):
        stale.update(releases.not_current(database, ids))
    return stale


def _chain(database: Database, name: str) -> list[releases.Release]:
    """The release with this folder or id, and then each one before it."""
    manifest = read_manifest(Path(name).expanduser())
    release_id: str | None = manifest.id if manifest else str(name)
    chain = []
    while release_id is not None:
        release = releases.find_release(database, release_id)
        if release is None:
            raise UsageError(
                f"--since names {name}, which is no release of this store. Give its folder, or "
                "an id from `afcs sql 'SELECT id, folder FROM releases'`."
            )
        chain.append(release)
        release_id = release.since
    return chain
