"""What a source yields: records to parse, and word of those that it skipped or could not read."""

from collections.abc import Callable
from datetime import datetime

from msgspec import Struct

from afcs_store.document.tree import Document


class Redirect(Struct, frozen=True):
    title: str
    target: str


class Skip(Struct, frozen=True):
    """A page or file that gives no document. It is counted under its reason."""

    reason: str
    file: str | None = None
    """The file's name, where a whole file was not read. The user must be told of it."""
    redirect: Redirect | None = None
    """Where the page is a redirect, and its source gives the target."""


class Fault(Struct, frozen=True):
    """A record or file that could not be read."""

    place: str
    """The file, and the row or page in it."""
    cause: str

    def __str__(self) -> str:
        return f"{self.place}: {self.cause}"


class Parsed(Struct, frozen=True):
    """A document, and a reason for each part of its source that will make no facts."""

    document: Document
    left_out: tuple[str, ...] = ()


class Record(Struct, frozen=True, kw_only=True):
    """A page that is identified but not yet parsed, so that an unchanged one costs little."""

    source: str
    source_id: str
    revision_id: int | None = None
    revised_at: datetime | None = None
    fingerprint: bytes
    """A hash of everything that `parse` reads."""
    place: str
    size: int = 0
    """The characters that `parse` reads, by which a batch is kept small."""
    address: str | None = None
    """The address of the file that the record came from, if it came from one."""
    folder: str | None = None
    """The address of the folder that was given as a source, where the record came from one."""
    parse: Callable[[], Parsed | Skip | Fault]
    """Can be pickled and never raises. A `Skip` retires the stored document, if there is one."""
