"""Write releases: selections of the current samples, in the formats that trainers read."""

import os
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from afcs_store.export.files.manifest import Manifest
from afcs_store.export.options import ExportOptions

if TYPE_CHECKING:
    from afcs_store.db.driver import Database

__all__ = ["ExportOptions", "Manifest", "Progress", "check_export", "export"]

Progress = Callable[[int, int], None]
"""Called with the steps done and the steps in all. A sample is one step to read, one to write."""


def export(
    database: "Database",
    folder: str | os.PathLike[str],
    progress: Progress | None = None,
    **given: Any,
) -> Manifest:
    """Write a release to a folder or URL, in place of any release that was there.

    `given` are fields of `ExportOptions`. The rest are those of the release that this one replaces
    or adds to. With `fresh=True`, the one that it replaces is ignored.
    """
    from afcs_store.export.job import prepare  # Arrow is slow to import

    job = prepare(database, os.fspath(folder), given)
    from afcs_store.export.release import write_release  # while the tokenizer loads

    return write_release(database, job, progress or (lambda done, total: None))


def check_export(
    database: "Database", folder: str | os.PathLike[str], **given: Any
) -> Manifest | None:
    """Raise what `export` would about the options and files, and return what it would replace."""
    from afcs_store.export.job import prepare

    return prepare(database, os.fspath(folder), given).place.manifest()
