"""The record of a release: what it holds, how it was chosen, and its files' checksums."""

import os
import re
from collections.abc import Callable
from hashlib import file_digest, sha256
from pathlib import Path
from typing import Any, Self

import msgspec
from msgspec import Struct

from afcs_store.export.options import ExportOptions

NAME = "manifest.json"
SMALL_FILE = 1 << 20
LOGIN = re.compile(r"(?<=://)[^/]*@")


class Size(Struct, frozen=True):
    samples: int = 0
    tokens: int = 0


class File(Struct, frozen=True):
    path: str
    bytes: int
    sha256: str

    @classmethod
    def of(cls, path: Path, name: str) -> Self:
        with path.open("rb") as file:
            return cls(name, path.stat().st_size, file_digest(file, "sha256").hexdigest())

    def is_in(self, size: int, read: Callable[[], Any]) -> bool:
        """Whether a file is this one. People edit small files; shards would take hours to hash."""
        return size == self.bytes and (
            size > SMALL_FILE or sha256(read()).hexdigest() == self.sha256
        )


class Pin(Struct, frozen=True):
    """A model and the versions of its prompts, as a recipe ran them."""

    recipe: str
    model: str
    verifier: str
    prompts: dict[str, Any]
    options: dict[str, Any]


class Vocabulary(Struct, frozen=True, kw_only=True):
    """What a reader must know of the tokenizer."""

    name: str
    sha256: str
    size: int
    eos_token: str
    eos_id: int


class Manifest(Struct, frozen=True, kw_only=True):
    """A release's `manifest.json`. It holds no time, so the same export gives the same bytes."""

    id: str = ""
    afcs_version: str
    format: str
    samples: int
    tokens: int
    documents: int
    facts: int
    """Distinct facts that the samples state."""
    supported_facts: int
    missed: dict[str, int] = {}
    """Facts that are not supported and segments that gave none, by reason."""
    coverage: float
    """`facts` as a share of `supported_facts` and `missed`."""
    splits: dict[str, Size]
    formats: dict[str, Size]
    recipes: dict[str, Size]
    dropped: dict[str, int]
    """Samples that were selected and left out, by reason."""
    since: str | None
    stale: int = 0
    options: ExportOptions
    models: list[Pin]
    tokenizer: Vocabulary | None
    dtype: str | None
    licenses: dict[str, int] = {}
    """Documents under each licence. The users' own text counts as `unspecified`."""
    benchmarks: list[File] = []
    probe: int = 0
    """The questions in `probe.json`."""
    files: list[File] = []

    def sealed(self, files: list[File]) -> Self:
        """With its files, and an id that is the hash of everything else in it."""
        listed = msgspec.structs.replace(self, files=files)
        return msgspec.structs.replace(listed, id=sha256(listed.to_json()).hexdigest()[:16])

    def to_json(self) -> bytes:
        return msgspec.json.encode(self, enc_hook=os.fspath)


def read_manifest(folder: Path) -> Manifest | None:
    """The manifest of the release in a folder, if afcs wrote one there."""
    try:
        return parse_manifest((folder / NAME).read_bytes())
    except OSError:
        return None


def parse_manifest(content: bytes) -> Manifest | None:
    try:
        return msgspec.json.decode(content, type=Manifest)
    except ValueError:
        return None


def public_name(name: str | os.PathLike[str]) -> str:
    """A name that can be published: an absolute path loses its folders, and a URL its login."""
    name = os.fspath(name)
    return Path(name).name if Path(name).is_absolute() else LOGIN.sub("", name)


def write_manifest(folder: Path, manifest: Manifest) -> None:
    with (folder / NAME).open("wb") as file:
        file.write(msgspec.json.format(manifest.to_json()) + b"\n")
        file.flush()
        os.fsync(file.fileno())
