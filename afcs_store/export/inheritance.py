"""The options that a release keeps from the one that it replaces, or that it adds to."""

import os
import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from msgspec import Struct

from afcs_store.db.driver import Database
from afcs_store.db.write import releases
from afcs_store.errors import UsageError
from afcs_store.export.files.manifest import File, Manifest, Vocabulary
from afcs_store.export.formats import format_named
from afcs_store.export.options import ExportOptions, chooses_recipes, flag
from afcs_store.export.tokenizer import END_OF_TURN

SIZE = ("tokens", "share", "of", "base", "realizations", "document_share", "repeat", "probe")
"""What a delta does not keep: these size its base, and it holds whatever is new."""


class Kept(Struct, frozen=True):
    """Options that were not given, and the release that they come from."""

    options: dict[str, Any] = {}
    release: Manifest | None = None

    @property
    def note(self) -> str:
        if self.release is None or not self.options:
            return ""
        flags = " ".join(_as_typed(name, value) for name, value in self.options.items())
        return f"Keeping from release {self.release.id}: {flags}."

    def check_files(self, vocabulary: Vocabulary | None, benchmarks: list[File]) -> None:
        """Refuse a kept file that is not the one which the earlier release read."""
        if self.release is None:
            return
        if "tokenizer" in self.options and _hash(vocabulary) != _hash(self.release.tokenizer):
            raise UsageError("The tokenizer has changed. Give --tokenizer again.")
        if "decontaminate" not in self.options:
            return
        if self.release.benchmarks:
            is_same = list(map(_hash, benchmarks)) == list(map(_hash, self.release.benchmarks))
        else:  # 0.1.0 recorded no hash, nor the folder that a relative path starts from
            is_same = all(map(os.path.isabs, self.options["decontaminate"]))
        if not is_same:
            raise UsageError("A benchmark may have changed. Give --decontaminate again.")


def keep(
    database: Database, given: Mapping[str, Any], present: Manifest | None, base: Manifest | None
) -> Kept:
    """`present` is the release in the folder, and `base` the one that `--since` names."""
    release, unwanted = present, set(given)
    if base and not (present and present.since == base.id):
        release, unwanted = base, unwanted.union(SIZE)
    if release is None:
        return Kept()
    unwanted |= _displaced(given, release.options)
    options = release.options.changes() | _files(database, release)
    return Kept({name: options[name] for name in options if name not in unwanted}, release)


def _displaced(given: Mapping[str, Any], earlier: ExportOptions) -> set[str]:
    """The earlier options that would contradict the given ones."""
    names: set[str] = set()
    if given.get("format", earlier.format) != earlier.format:
        names.update(format_named(earlier.format).own_options)
    if given.get("tokens"):
        names.update(("share", "of", "base"))
    if given.get("share"):
        names.add("tokens")
    if chooses_recipes(given.get("where")):
        names.add("recipe")
    return names


def _files(database: Database, release: Manifest) -> dict[str, Any]:
    """The options that name files, so that they lead to those files from any working directory."""
    record = releases.find_release(database, release.id)
    paths = record.paths if record else {}

    def found(name: str, sha256: str) -> str:
        path = paths.get(sha256, name)
        return name if Path(name).resolve() == Path(path) else path

    options: dict[str, Any] = {}
    if release.tokenizer:
        options["tokenizer"] = found(release.tokenizer.name, release.tokenizer.sha256)
        if release.tokenizer.eos_token in END_OF_TURN:  # which 0.1.0 chose by itself
            options["eos_token"] = release.tokenizer.eos_token
    if release.benchmarks:
        options["decontaminate"] = tuple(found(x.path, x.sha256) for x in release.benchmarks)
    return options


def _hash(file: File | Vocabulary | None) -> str | None:
    return file.sha256 if file else None


def _as_typed(name: str, value: object) -> str:
    if isinstance(value, bool):
        return flag(name if value else f"no_{name}")
    if isinstance(value, dict):
        value = ",".join(f"{format}={share}" for format, share in value.items())
    values = value if isinstance(value, tuple) else (value,)
    return " ".join(f"{flag(name)} {shlex.quote(str(each))}" for each in values)
