"""Build a release beside its folder, and put it in place in one step."""

import ctypes
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout
from msgspec import Struct

from afcs_store.errors import AfcsError, UsageError
from afcs_store.export.files.manifest import NAME, File, Manifest, read_manifest

AT_FDCWD, RENAME_EXCHANGE = -100, 2


class Draft(Struct, frozen=True):
    """A release in the making. It lies on the file system of the folder that it will become."""

    folder: Path

    @property
    def root(self) -> Path:
        return self.folder.with_name(f".{self.folder.name}.afcs-draft")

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
        return [File.of(path, path.relative_to(self.release).as_posix()) for path in paths]

    def clear(self) -> None:
        """Delete all but the lock, after undoing a `publish` that stopped between its renames."""
        if self.previous.exists() and not self.folder.exists():
            self.previous.rename(self.folder)
        for part in (self.release, self.scratch, self.previous):
            shutil.rmtree(part, ignore_errors=True)


@contextmanager
def drafting(folder: Path, name: str) -> Iterator[Draft]:
    """An empty draft, which is gone afterwards. That of a killed export goes with it."""
    draft = Draft(folder)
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
            f"Another export is writing to {name}. Wait for it, or choose another folder."
        ) from None
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else error
        raise AfcsError(
            f"Cannot write the release {name}: {cause}. The folder is as it was. "
            f"Make sure that {folder.parent} is writable and has room, and export again."
        ) from error


class Folder(Struct, frozen=True):
    """A release's place on this machine."""

    path: Path

    @property
    def name(self) -> str:
        return str(self.path)

    @property
    def for_trainer(self) -> str:
        """The path from the working directory, since a release holds no absolute one."""
        return os.path.relpath(self.path)

    def manifest(self) -> Manifest | None:
        """That of the release here, or of one which a killed export had just moved aside."""
        return read_manifest(self.path if os.path.lexists(self.path) else Draft(self.path).previous)

    def check(self) -> None:
        """Refuse a folder that cannot be replaced, or whose replacement would lose a file."""
        folder = self.path
        if os.path.ismount(folder) or Path.cwd().is_relative_to(folder):
            raise UsageError(
                f"A release replaces its folder, and {folder} is a mount point or holds the "
                f"working directory. Export to a folder inside it, such as {folder / 'release'}."
            )
        above = next(parent for parent in folder.parents if os.path.lexists(parent))
        if not above.is_dir() or not os.access(above, os.W_OK | os.X_OK):
            raise UsageError(
                f"Cannot write {folder}: {above} is no writable folder. Choose another."
            )
        if folder.exists() and not folder.is_dir():
            raise UsageError(f"{folder} is a file, and a release is a folder. Choose another name.")
        release = read_manifest(folder)
        written = {file.path: file for file in release.files} if release else {}
        for path in sorted(_files_under(folder)):
            name = path.relative_to(folder).as_posix()
            if not (release and name == NAME) and not _is_intact(path, written.get(name)):
                raise foreign_file(self.name, name)

    def drafting(self) -> AbstractContextManager[Draft]:
        return drafting(self.path, self.name)

    def publish(self, draft: Draft, manifest: Manifest) -> None:
        self.check()  # a file may have been put there while the export ran
        if self.path.exists():
            shutil.copymode(self.path, draft.release)
            if _exchange(draft.release, self.path):
                return
            self.path.rename(draft.previous)
        draft.release.rename(self.path)


def foreign_file(place: str, name: str) -> UsageError:
    return UsageError(
        f"{place} holds {name}, which afcs did not write or which has changed since. "
        "Move it away, or export to an empty folder."
    )


def _is_intact(path: Path, file: File | None) -> bool:
    if file is None or path.is_symlink():
        return False
    return file.is_in(path.stat().st_size, path.read_bytes)


def _files_under(folder: Path) -> Iterator[Path]:
    return (path for path in folder.rglob("*") if path.is_symlink() or not path.is_dir())


def _exchange(one: Path, other: Path) -> bool:
    """Swap two folders atomically, where the system can: Linux, on a local file system."""
    swap = getattr(ctypes.CDLL(None), "renameat2", None) if sys.platform == "linux" else None
    return swap is not None and not swap(
        AT_FDCWD, bytes(one), AT_FDCWD, bytes(other), RENAME_EXCHANGE
    )
