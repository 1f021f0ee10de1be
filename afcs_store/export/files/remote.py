"""Put a release at a URL, through fsspec.

An object store cannot swap folders. So the files are uploaded to a hidden folder, and moved into
place only once all are there. The manifest leaves first and arrives last: where there is one, its
release is whole. The next export finishes the moves of one that was killed.
"""

import posixpath
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from glob import has_magic
from pathlib import Path

from afcs_store.errors import AfcsError, UsageError
from afcs_store.export.files.folder import Draft, drafting, foreign_file
from afcs_store.export.files.manifest import NAME, Manifest, parse_manifest, public_name
from afcs_store.hashing import digest
from afcs_store.web import one_line

STAGE = ".afcs-draft"
STAGED, REPLACED = f"{STAGE}/{NAME}", f"{STAGE}/replaced.json"


class Remote:
    def __init__(self, url: str) -> None:
        from fsspec.core import url_to_fs

        self.name = self.for_trainer = public_name(url).rstrip("/")
        if has_magic(url) or url.startswith(("http:", "https:")):
            raise UsageError(
                "A release cannot go to a web address or a pattern. "
                "Give a folder, or a URL such as s3://bucket/corpus."
            )
        with self._explaining():
            self._system, root = url_to_fs(url, use_listings_cache=False)
        self._root: str = root.rstrip("/")

    def manifest(self) -> Manifest | None:
        with self._explaining():
            return self._read(STAGED) or self._read(NAME)

    def check(self) -> None:
        """Refuse a place that cannot be written, or whose replacement would lose a file."""
        with self._explaining():
            self._check_files()
            probe = self._for_writing(f"{STAGE}/probe")
            self._system.pipe_file(probe, b"afcs")
            self._system.rm_file(probe)

    def drafting(self) -> AbstractContextManager[Draft]:
        return drafting(Path.cwd() / f"upload-{digest(self.name).hex()[:8]}", self.name)

    def publish(self, draft: Draft, manifest: Manifest) -> None:
        with self._explaining():
            self._check_files()
            self._move_into_place()
            for name in (*(file.path for file in manifest.files), NAME):
                target = self._for_writing(f"{STAGE}/{name}")
                self._system.put_file(str(draft.release / name), target)
            self._move_into_place()

    def _move_into_place(self) -> None:
        """Publish the staged release if it is whole, and clear the stage. It can be repeated."""
        if staged := self._read(STAGED):
            present = self._sizes()
            if NAME in present:
                self._move(NAME, REPLACED)
            for name in (_paths(self._read(REPLACED)) - _paths(staged)).intersection(present):
                self._system.rm_file(self._path(name))
            for name in sorted(_paths(staged)):
                if f"{STAGE}/{name}" in present:
                    self._move(f"{STAGE}/{name}", name)
            self._move(STAGED, NAME)
        if self._system.exists(self._path(STAGE)):
            self._system.rm(self._path(STAGE), recursive=True)

    def _check_files(self) -> None:
        manifests = list(filter(None, map(self._read, (NAME, STAGED, REPLACED))))
        written = [file for manifest in manifests for file in manifest.files]
        for name, size in sorted(self._sizes().items()):
            read = partial(self._system.cat_file, self._path(name))
            is_ours = name.startswith(f"{STAGE}/") or (name == NAME and self._read(NAME))
            if not is_ours and not any(x.path == name and x.is_in(size, read) for x in written):
                raise foreign_file(self.name, name)

    def _sizes(self) -> dict[str, int]:
        found = self._system.find(self._root, detail=True)
        return {
            path.removeprefix(f"{self._root}/"): about["size"]
            for path, about in found.items()
            if not path.endswith("/")  # a console's marker for an empty folder
        }

    def _read(self, name: str) -> Manifest | None:
        try:
            return parse_manifest(self._system.cat_file(self._path(name)))
        except FileNotFoundError:
            return None

    def _move(self, source: str, target: str) -> None:
        self._system.mv(self._path(source), self._for_writing(target))

    def _for_writing(self, name: str) -> str:
        path = self._path(name)
        if path.startswith("/"):  # in an object store, this would create a misspelt bucket
            self._system.makedirs(posixpath.dirname(path), exist_ok=True)
        return path

    def _path(self, name: str) -> str:
        return f"{self._root}/{name}"

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except AfcsError:
            raise
        except Exception as error:  # each file system has error types of its own
            is_missing = isinstance(error, ImportError)
            advice = "Install that package" if is_missing else "Check the URL and your access to it"
            raise AfcsError(f"Cannot use {self.name}: {one_line(error)}. {advice}.") from error


def _paths(manifest: Manifest | None) -> set[str]:
    return {file.path for file in manifest.files} if manifest else set()
