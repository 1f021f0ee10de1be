"""Build a release beside its folder, and put it in place in one step."""

import ctypes
import hashlib
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout
from msgspec import Struct

from afcs_store.errors import AfcsError, UsageError
from afcs_store.export.files import manifest
from afcs_store.export.files.manifest import File

SMALL_FILE = 1 << 20
AT_FDCWD, RENAME_EXCHANGE = -100, 2


class Draft(Struct, frozen=True):
    """A release in the making. It lies on the file system of the folder that it will become."""

    folder: Path
    root: Path

    @property
    def release(self) -> Path:
        return self.root / "release"

    @property
    def scratch(self) -> Path:
        return self.root / "scratch"

    @property
    def previous(self) -> Path:
        return self.root / "previous"

    def sync(self) -> list[File]:
        """Flush every file to the disk, where a full one may only now say so, and list them."""
        for path in (paths := sorted(_files_under(self.release))):
            with path.open("rb+") as file:
                os.fsync(file.fileno())
        return [_describe(path, self.release) for path in paths]

    def publish(self) -> None:
        check_folder(self.folder)  # a file may have been put there while the export ran
        if self.folder.exists():
            shutil.copymode(self.folder, self.release)
            if _exchange(self.release, self.folder):
                return
            self.folder.rename(self.previous)
        self.release.rename(self.folder)

    def clear(self) -> None:
        """Delete all but the lock, after undoing a `publish` that stopped between its renames."""
        if self.previous.exists() and not self.folder.exists():
            self.previous.rename(self.folder)
        for part in (self.release, self.scratch, self.previous):
            shutil.rmtree(part, ignore_errors=True)


@contextmanager
def drafting(folder: Path) -> Iterator[Draft]:
    """An empty draft, which is gone afterwards. That of a killed export goes with it."""
    draft = Draft(folder, folder.with_name(f".{folder.name}.afcs-draft"))
    try:
        draft.root.mkdir(parents=True, exist_ok=True)
        with FileLock(draft.root / "lock", blocking=False):
            try:
                draft.clear()
                draft.release.mkdir()
                draft.scratch.mkdir()
                yield draft
            finally:
                draft.clear()
                shutil.rmtree(draft.root, ignore_errors=True)
    except Timeout:
        raise AfcsError(
            f"Another export is writing to {folder}. Wait for it, or choose another folder."
        ) from None
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else error
        raise AfcsError(
            f"Cannot write the release {folder}: {cause}. The folder is as it was. "
            f"Make sure that {folder.parent} is writable and has room, and export again."
        ) from error


def check_folder(folder: Path) -> None:
    """Refuse a folder that cannot be replaced, or whose replacement would lose a file."""
    if os.path.ismount(folder) or Path.cwd().is_relative_to(folder):
        raise UsageError(
            f"A release replaces its folder, and {folder} is a mount point or holds the "
            f"working directory. Export to a folder inside it, such as {folder / 'release'}."
        )
    above = next(parent for parent in folder.parents if os.path.lexists(parent))
    if not above.is_dir() or not os.access(above, os.W_OK | os.X_OK):
        raise UsageError(f"Cannot write {folder}: {above} is no writable folder. Choose another.")
    if folder.exists() and not folder.is_dir():
        raise UsageError(f"{folder} is a file, and a release is a folder. Choose another name.")
    if foreign := next(_foreign_files(folder), None):
        raise UsageError(
            f"{folder} holds {foreign.relative_to(folder)}, which afcs did not write or which "
            "has changed since. Move it away, or export to an empty folder."
        )


def _foreign_files(folder: Path) -> Iterator[Path]:
    release = manifest.read_manifest(folder)
    written = {folder / file.path: file for file in release.files} if release else {}
    for path in sorted(_files_under(folder)):
        is_manifest = release is not None and path == folder / manifest.NAME
        if not is_manifest and not (path in written and _is_intact(path, written[path])):
            yield path


def _is_intact(path: Path, file: File) -> bool:
    """Small files are the ones that people edit. Shards would take hours to hash."""
    if path.is_symlink() or path.stat().st_size != file.bytes:
        return False
    return file.bytes > SMALL_FILE or _sha256(path) == file.sha256


def _files_under(folder: Path) -> Iterator[Path]:
    return (path for path in folder.rglob("*") if path.is_symlink() or not path.is_dir())


def _describe(path: Path, folder: Path) -> File:
    return File(path.relative_to(folder).as_posix(), path.stat().st_size, _sha256(path))


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _exchange(one: Path, other: Path) -> bool:
    """Swap two folders atomically, where the system can: Linux, on a local file system."""
    swap = getattr(ctypes.CDLL(None), "renameat2", None) if sys.platform == "linux" else None
    return swap is not None and not swap(
        AT_FDCWD, bytes(one), AT_FDCWD, bytes(other), RENAME_EXCHANGE
    )
