"""What a user can ask of an export, and which of those requests go together."""

import math
import re
from collections.abc import Iterator
from typing import Any, Literal, get_args

from msgspec import Struct
from msgspec.structs import asdict

from afcs_store.errors import UsageError

WRITTEN_FORMATS = ("summary", "rewrite", "continuation", "qa")
SAMPLE_FORMATS = (*WRITTEN_FORMATS, "source")

Level = Literal["question", "fact", "article"]
LEVELS = get_args(Level)


class ExportOptions(Struct, frozen=True, kw_only=True):
    """The options of `afcs export`, under the same names. docs/exports.md describes each."""

    format: str = "jsonl"
    tokenizer: str | None = None
    eos_token: str | None = None
    sequence_length: int | None = None
    shard_size: int = 500_000_000
    facts: bool = True

    recipe: tuple[str, ...] = ()
    where: str | None = None
    decontaminate: tuple[str, ...] = ()
    decontaminate_level: Level = "question"
    since: str | None = None

    tokens: int | None = None
    share: float | None = None
    of: int | None = None
    base: tuple[str, ...] = ()
    mix: dict[str, float] = {}
    realizations: int = 1
    document_share: float | None = None
    repeat: bool = False

    seed: int = 0
    validation: float = 0.0
    probe: int = 0

    @property
    def budget(self) -> int | None:
        """The tokens asked for, in either of the two ways."""
        if self.share is not None and self.of is not None:
            return math.ceil(round(self.share * self.of, 3))
        return self.tokens

    @property
    def is_budgeted(self) -> bool:
        """Whether samples compete for a place. A mix alone is as large as its formats allow."""
        return self.budget is not None or bool(self.mix)

    def changes(self) -> dict[str, Any]:
        """The options that are not at their defaults."""
        defaults = asdict(ExportOptions())
        return {name: value for name, value in asdict(self).items() if value != defaults[name]}

    def check(self) -> None:
        for fault in (*self._out_of_range(), *self._mismatches(), *self._mix_faults()):
            raise UsageError(fault)

    def _out_of_range(self) -> Iterator[str]:
        for name in ("sequence_length", "shard_size", "tokens", "of", "realizations"):
            if (count := getattr(self, name)) is not None and count < 1:
                yield f"{flag(name)} is {count}. Give 1 or more."
        for name in ("share", "document_share"):
            if (share := getattr(self, name)) is not None and not 0 < share <= 1:
                yield f"{flag(name)} is {share}. Give a share above 0 and up to 1, such as 0.05."
        if not 0 <= self.validation < 1:
            yield f"--validation is {self.validation}. Give a share below 1, such as 0.01."
        if self.probe < 0:
            yield f"--probe is {self.probe}. Give a number of questions, such as 500."
        if self.decontaminate_level not in LEVELS:
            yield f"--decontaminate-level is {self.decontaminate_level}. Use {', '.join(LEVELS)}."
        if self.where is not None and not self.where.strip():
            yield "--where is empty. Give a condition, or leave it out to export every sample."

    def _mismatches(self) -> Iterator[str]:
        if (self.share is None) != (self.of is None):
            yield "--share and --of go together, as in --share 0.05 --of 100B."
        if self.share is not None and self.tokens is not None:
            yield "--tokens and --share both set the size. Give one of them."
        if self.base and self.share is None:
            yield "--base names the rest of a mix. Add --share and --of."
        if self.budget is None and (self.repeat or self.document_share or self.realizations > 1):
            yield "--repeat, --realizations and --document-share need a budget. Add --tokens."
        if self.repeat and self.document_share:
            yield "--repeat would take documents past their --document-share. Give one of them."
        if self.decontaminate_level != "question" and not self.decontaminate:
            yield "--decontaminate-level needs a benchmark. Add --decontaminate."
        if self.eos_token is not None and self.tokenizer is None:
            yield "--eos-token names a token of a tokenizer. Add --tokenizer."

    def _mix_faults(self) -> Iterator[str]:
        for name, share in self.mix.items():
            if name not in SAMPLE_FORMATS:
                yield f"--mix names {name!r}. The formats are {', '.join(SAMPLE_FORMATS)}."
            if not 0 <= share <= 1:
                yield f"--mix gives {name} a share of {share}. Give one from 0 to 1."
        total = round(sum(self.mix.values()), 6)
        if total > 1 or (total < 1 and self.mix.keys() >= set(WRITTEN_FORMATS)):
            yield f"The shares of --mix add up to {total}. Make them add up to 1."


def chooses_recipes(where: str | None) -> bool:
    """Whether a condition names these columns, outside its strings and comments."""
    code = re.sub(r"'[^']*'|--.*", " ", where or "")
    return re.search(r"\b(?:recipe|style)\b", code, re.IGNORECASE) is not None


def flag(field: str) -> str:
    return "--" + field.replace("_", "-")
