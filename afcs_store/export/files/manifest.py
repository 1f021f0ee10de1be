"""The record of a release: what it holds, how it was chosen, and its files' checksums."""

import os
from hashlib import sha256
from pathlib import Path
from typing import Any, Self

import msgspec
from msgspec import Struct

from afcs_store.export.options import ExportOptions

NAME = "manifest.json"


class Size(Struct, frozen=True):
    samples: int = 0
    tokens: int = 0


class File(Struct, frozen=True):
    path: str
    bytes: int
    sha256: str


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
    """It holds no time, so that the same store and options give the same bytes."""

    id: str = ""
    afcs_version: str
    format: str
    samples: int
    tokens: int
    documents: int
    facts: int
    """Distinct facts that the samples state."""
    supported_facts: int
    coverage: float
    splits: dict[str, Size]
    formats: dict[str, Size]
    recipes: dict[str, Size]
    dropped: dict[str, int]
    """Samples that were selected and left out, by reason."""
    since: str | None
    stale: int
    options: ExportOptions
    models: list[Pin]
    tokenizer: Vocabulary | None
    dtype: str | None
    licenses: dict[str, int]
    """Documents under each licence. The users' own text counts as `unspecified`."""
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
        return msgspec.json.decode((folder / NAME).read_bytes(), type=Manifest)
    except (OSError, ValueError):
        return None


def write_manifest(folder: Path, manifest: Manifest) -> None:
    with (folder / NAME).open("wb") as file:
        file.write(msgspec.json.format(manifest.to_json()) + b"\n")
        file.flush()
        os.fsync(file.fileno())
