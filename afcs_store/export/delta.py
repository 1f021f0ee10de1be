"""Work out what `--since` leaves out, and what it reports as stale."""

from pathlib import Path

from msgspec import Struct, field

from afcs_store.db import releases
from afcs_store.db.driver import Database
from afcs_store.errors import UsageError
from afcs_store.export.idset import IdSet, in_parts
from afcs_store.export.job import Job
from afcs_store.export.manifest import read_manifest
from afcs_store.export.options import flag

FILTERS = ("recipe", "where", "mix", "decontaminate", "validation")
"""Without one that the earlier release had, all that it kept out of training would count as new."""


class Earlier(Struct, frozen=True):
    """What a trainer has after a release and those that it builds on."""

    id: str | None = None
    held: IdSet = field(default_factory=IdSet)
    passed_over: IdSet = field(default_factory=IdSet)


def find_earlier(database: Database, job: Job) -> Earlier:
    if job.options.since is None:
        return Earlier()
    chain = _chain(database, job.options.since)
    _check(chain, job)
    earlier = Earlier(chain[0].id)
    for release in reversed(chain):
        for ids in releases.sample_ids(database, release.id, "stale"):
            earlier.held.difference_update(IdSet(ids))
        for ids in releases.sample_ids(database, release.id, "held"):
            earlier.held.update(ids)
        for ids in releases.sample_ids(database, release.id, "passed_over"):
            earlier.passed_over.update(ids)
    return earlier


def find_stale(database: Database, unselected: IdSet) -> IdSet:
    """Of the held samples that were not selected again, some are current and only filtered out."""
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


def _check(chain: list[releases.Release], job: Job) -> None:
    present = read_manifest(job.folder)
    if present and present.id in {release.id for release in chain}:
        raise UsageError(
            f"{job.folder} holds the release {present.id}, which this one adds to and would "
            "replace. Export to another folder."
        )
    for name in FILTERS:
        if (had := chain[0].manifest["options"][name]) and not getattr(job.options, name):
            raise UsageError(
                f"The release {chain[0].id} was made with {flag(name)} {had}, and what that kept "
                f"out would count as new. Give {flag(name)} again."
            )
