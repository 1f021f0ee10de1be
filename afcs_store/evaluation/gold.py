"""Reads labelled files: claims to verify, and texts or tables with what they should yield."""

from collections.abc import Iterator
from pathlib import Path
from typing import Literal, TypeVar

import msgspec
from msgspec import Struct
from msgspec.structs import force_setattr, replace

from afcs_store.document.text import normalise
from afcs_store.errors import UsageError
from afcs_store.hashing import number

Split = Literal["tune", "test"]
Kind = Literal["prose", "table", "infobox"]


class Item(Struct, frozen=True, kw_only=True):
    id: str | int | None = None
    """The line number, where the file gives none."""
    source: str | None = None
    title: str | None = None
    table_id: str | int | None = None
    pair: str | int | None = None
    cluster: str | int | None = None

    @property
    def split(self) -> Split:
        """Items about one page or table fall together, in every file."""
        key = self.title or self.table_id or self.pair or self.cluster or self.id
        return "test" if number(str(key)) % 2 else "tune"


class Claim(Item, frozen=True, kw_only=True):
    evidence: str
    claim: str
    label: Literal["supported", "refuted", "not_enough_info"] | None = None
    kind: Kind | None = None
    caption: str | None = None

    @property
    def is_true(self) -> bool | None:
        return None if self.label is None else self.label == "supported"


class SourceFact(Item, frozen=True, kw_only=True, omit_defaults=True):
    """A fact of the document that has this `title` and, if one is given, this `source_id`."""

    title: str
    source_id: str | int | None = None
    kind: str | None = None
    """The section type of its unit."""
    statement: str

    def __post_init__(self) -> None:
        """Normalise the text as ingest does, so that a title matches its document's."""
        for name in ("title", "kind", "statement"):
            force_setattr(self, name, normalise(getattr(self, name) or ""))
        if not self.statement:
            raise ValueError("Expected a `statement` that is not empty")


class GoldEntry(Struct, frozen=True):
    """An answer to a question, or a statement that has none."""

    answer: str | int | float | None = None
    statement: str | None = None
    question: str | None = None

    def __post_init__(self) -> None:
        if self.answer is None and not self.statement:
            raise ValueError("Expected `answer` or `statement`")


class Passage(Item, frozen=True, kw_only=True):
    """Prose with `text` and `gold`, or a table with `html` and `grid`."""

    text: str | None = None
    gold: list[GoldEntry] | None = None
    html: str | None = None
    grid: list[list[str]] | None = None
    kind: Kind | None = None

    def __post_init__(self) -> None:
        if None in (self.text, self.gold) and None in (self.html, self.grid):
            raise ValueError("Expected `text` and `gold`, or `html` and `grid`")

    @property
    def is_infobox(self) -> bool:
        return self.kind == "infobox" or self.source == "infotabs"


Shape = TypeVar("Shape", bound=Item)


def read_gold(
    path: Path, shape: type[Shape], split: Split | None = None, limit: int | None = None
) -> list[Shape]:
    """The first `limit` items of a split. The whole file is checked before any model is loaded."""
    try:
        items = [item for item in _items(path, shape) if split in (None, item.split)]
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}. Check the path.") from None
    except UnicodeDecodeError:
        raise UsageError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    if not items:
        where = f" in the {split} split. Leave out --split." if split else ". Check the file."
        raise UsageError(f"{path} has no items{where}")
    return items[:limit]


def _items(path: Path, shape: type[Shape]) -> Iterator[Shape]:
    with path.open(encoding="utf-8-sig") as lines:
        for line_number, line in enumerate(lines, 1):
            if line.isspace():
                continue
            try:
                item = msgspec.json.decode(line, type=shape)
            except msgspec.DecodeError as error:
                raise UsageError(
                    f"{path}, line {line_number}: {error}. "
                    "Write one JSON object a line, with the fields that --help names."
                ) from None
            yield replace(item, id=line_number) if item.id is None else item
