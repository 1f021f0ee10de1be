"""Check and load everything that an export needs apart from the store."""

from pathlib import Path

from msgspec import Struct

from afcs_store.errors import UsageError
from afcs_store.export.files.folder import check_folder
from afcs_store.export.formats import FORMATS, format_named
from afcs_store.export.formats.format import Encoding, Format, TextFormat, TokenFormat
from afcs_store.export.options import ExportOptions, flag
from afcs_store.export.select.budget import parts_of
from afcs_store.export.select.decontamination import Benchmarks
from afcs_store.export.tokenizer import Tokenizer, load_tokenizer
from afcs_store.sources.benchmark import Row, read_rows


class Job(Struct, frozen=True):
    folder: Path
    options: ExportOptions
    format: Format
    tokenizer: Tokenizer | None
    benchmarks: Benchmarks | None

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


def prepare(folder: Path, options: ExportOptions) -> Job:
    format = format_named(options.format)
    options.check()
    _check_format(format, options)
    folder = folder.expanduser().resolve()
    check_folder(folder)
    questions = [
        (path.name, row.asked)
        for path in map(Path, options.decontaminate)
        for row in read_rows(path, Row)
    ]
    tokenizer = load_tokenizer(options.tokenizer, options.eos_token) if options.tokenizer else None
    return Job(folder, options, format, tokenizer, Benchmarks(questions) if questions else None)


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
