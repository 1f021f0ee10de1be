"""Check and load everything that an export needs apart from the store."""

from pathlib import Path

from msgspec import Struct

from afcs_store.db.read.reading import condition
from afcs_store.errors import UsageError
from afcs_store.export.files.folder import check_folder
from afcs_store.export.formats import FORMATS
from afcs_store.export.formats.format import Encoding, Format, TextFormat, TokenFormat
from afcs_store.export.options import ExportOptions
from afcs_store.export.select.budget import parts_of
from afcs_store.export.select.decontamination import Benchmarks
from afcs_store.export.select.questions import read_questions
from afcs_store.export.tokenizer import Tokenizer, load_tokenizer

SEQUENCE_LENGTH = 8192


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
        length = self.options.sequence_length or SEQUENCE_LENGTH
        return Encoding(vocabulary, self.format.dtype(vocabulary.size), length)

    @property
    def sample_formats(self) -> tuple[str, ...]:
        """The formats of sample to select. An empty tuple means all."""
        if isinstance(self.format, TextFormat) and self.format.sample_formats:
            return self.format.sample_formats
        return tuple(name for part in parts_of(self.options.mix) for name in part.formats)

    @property
    def where(self) -> str | None:
        """A `qa` sample can be a whole conversation, which has no one question for a chat."""
        where = self.options.where
        if not (isinstance(self.format, TextFormat) and self.format.sample_formats):
            return where
        return f"question IS NOT NULL AND {condition(where or None)}"

    @property
    def with_facts(self) -> bool:
        return isinstance(self.format, TextFormat) and self.format.with_facts and self.options.facts


def prepare(folder: Path, options: ExportOptions) -> Job:
    format = FORMATS.get(options.format)
    if format is None:
        raise UsageError(f"There is no format {options.format!r}. Use {', '.join(FORMATS)}.")
    options.check()
    if isinstance(format, TokenFormat) and not options.tokenizer:
        raise UsageError(
            f"The format {options.format} holds tokens. Give the tokenizer of the model to train, "
            "such as --tokenizer allenai/dolma2-tokenizer for OLMo 3."
        )
    folder = folder.expanduser().resolve()
    check_folder(folder)
    questions = [
        (path.name, question)
        for path in map(Path, options.decontaminate)
        for question in read_questions(path)
    ]
    tokenizer = load_tokenizer(options.tokenizer, options.eos_token) if options.tokenizer else None
    return Job(folder, options, format, tokenizer, Benchmarks(questions) if questions else None)
