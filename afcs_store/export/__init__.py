"""Write releases: selections of the current samples, in the formats that trainers read."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from afcs_store.export.files.manifest import Manifest
from afcs_store.export.options import ExportOptions

if TYPE_CHECKING:
    from afcs_store.db.driver import Database

__all__ = ["ExportOptions", "Manifest", "Progress", "check_export", "export"]

Progress = Callable[[int, int], None]
"""Called with the steps done and the steps in all. A sample is one step to read, one to write."""

DEFAULTS = ExportOptions()


def export(
    database: "Database",
    folder: Path,
    options: ExportOptions = DEFAULTS,
    progress: Progress | None = None,
) -> Manifest:
    """Write a release to `folder`. It appears whole, in place of any release that was there."""
    from afcs_store.export.release import write_release  # Arrow is slow to import

    return write_release(database, Path(folder), options, progress or (lambda done, total: None))


def check_export(folder: Path, options: ExportOptions = DEFAULTS) -> None:
    """Raise now whatever `export` would raise about the folder, tokenizer or benchmark files."""
    from afcs_store.export.job import prepare

    prepare(Path(folder), options)
