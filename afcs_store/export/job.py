"""Settle an export's options, and check and load the files that they name."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from afcs_store.db.driver import Database
from afcs_store.errors import UsageError
from afcs_store.export.files.manifest import File, Manifest, public_name
from afcs_store.export.files.place import Place, place_named
from afcs_store.export.formats import FORMATS, format_named
from afcs_store.export.formats.format import Encoding, Format, TextFormat, TokenFormat
from afcs_store.export.inheritance import Kept, keep
from afcs_store.export.options import ExportOptions, flag
from afcs_store.export.select.benchmarks import Benchmarks
from afcs_store.export.select.budget import parts_of
from afcs_store.export.select.decontamination import read_benchmarks
from afcs_store.export.select.delta import find_chain
from afcs_store.export.tokenizer import Tokenizer, load_tokenizer


class Job(Struct, frozen=True):
    place: Place
    options: ExportOptions
    kept: Kept
    chain: list[Manifest]
    """The releases that this one adds to, the latest first."""
    format: Format
    tokenizer: Tokenizer | None
    benchmarks: Benchmarks | None
    benchmark_files: list[File]

    @property
    def paths(self) -> dict[str, str]:
        """Where the local files that it reads lie, by their hashes. Only the store holds these."""
        hashes = (file.sha256 for file in self.benchmark_files)
        names = dict(zip(hashes, self.options.decontaminate, strict=True))
        if self.tokenizer and self.options.tokenizer:
            names[self.tokenizer.vocabulary.sha256] = self.options.tokenizer
        paths = {sha256: Path(name).expanduser() for sha256, name in names.items()}
        return {sha256: str(path.resolve()) for sha256, path in paths.items() if path.exists()}

    @property
    def public_options(self) -> ExportOptions:
        return replace(
            self.options,
            tokenizer=self.tokenizer.vocabulary.name if self.tokenizer else None,
            decontaminate=tuple(file.path for file in self.benchmark_files),
        )

    @property
    def encoding(self) -> Encoding | None:
        if isinstance(self.format, TextFormat) or self.tokenizer is None:
            return None
        vocabulary = self.tokenizer.vocabulary
        dtype = self.format.dtype(vocabulary.size)
        return Encoding(vocabulary, dtype, self.options.sequence_length)

    @property
    def sample_formats(self) -> tuple[str, ...]:
        """The formats of sample to select. An empty tuple means all."""
        if self.format.questions_only:
            return ("qa",)
        return tuple(name for part in parts_of(self.options.mix) for name in part.formats)

    @property
    def with_facts(self) -> bool:
        return self.format.with_facts and self.options.facts


def prepare(database: Database, folder: str, given: Mapping[str, Any]) -> Job:
    place = place_named(folder)
    place.check()
    given = dict(given)
    present = place.manifest()
    kept_from = None if given.pop("fresh", False) else present
    since = given.get("since")
    chain = find_chain(database, None if since is None else os.fspath(since))
    if present and present.id in {release.id for release in chain}:
        raise UsageError(
            f"{place.name} holds the release {present.id}, which this one adds to and would "
            "replace. Export to another folder."
        )
    kept = keep(database, given, kept_from, chain[0] if chain else None)
    try:
        chain = chain or find_chain(database, kept.options.get("since"))
        given["since"] = chain[0].id if chain else None
        options = ExportOptions(**kept.options | given)
        return _load(place, options, kept, chain)
    except UsageError as error:
        if not kept.note:
            raise
        advice = " Add --fresh to keep nothing." if kept.release is present else ""
        raise UsageError(f"{error}\n{kept.note}{advice}") from error


def _load(place: Place, options: ExportOptions, kept: Kept, chain: list[Manifest]) -> Job:
    format = format_named(options.format)
    options.check()
    _check_format(format, options)
    names = options.decontaminate
    benchmarks = read_benchmarks(names, options.decontaminate_level) if names else None
    files = [File.of(Path(name), public_name(name)) for name in names]
    tokenizer = load_tokenizer(options.tokenizer, options.eos_token) if options.tokenizer else None
    kept.check_files(tokenizer.vocabulary if tokenizer else None, files)
    return Job(place, options, kept, chain, format, tokenizer, benchmarks, files)


def _check_format(format: Format, options: ExportOptions) -> None:
    for other in FORMATS:
        for name in format_named(other).own_options:
            if getattr(options, name) and name not in format.own_options:
                raise UsageError(
                    f"{flag(name)} does not apply to {options.format}. "
                    f"Leave it out, or use --format {other}."
                )
    if format.questions_only and options.mix:
        raise UsageError(f"--format {options.format} holds only qa samples. Leave out --mix.")
    if isinstance(format, TokenFormat) and not options.tokenizer:
        raise UsageError(
            f"The format {options.format} holds tokens. Give the tokenizer of the model to train, "
            "such as --tokenizer allenai/dolma2-tokenizer for OLMo 3."
        )
