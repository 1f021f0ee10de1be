"""What a reader is given: an open file, and the options to read it with."""

from io import BufferedIOBase
from pathlib import Path
from urllib.parse import unquote

from msgspec import Struct

from afcs_store.document.limits import check_size
from afcs_store.errors import AfcsError
from afcs_store.hashing import digest
from afcs_store.sources.page import Identity
from afcs_store.sources.record import Fault

_CHUNK_BYTES = 2**16


class ReadOptions(Struct, frozen=True, kw_only=True):
    text_field: str = "text"
    id_field: str = "id"
    title_field: str = "title"
    language: str | None = None
    """Of the documents whose source names none. English if unset."""
    license: str | None = None
    """Of the documents whose source names none."""
    source: str | None = None
    """Replaces every record's source, to keep apart two collections that use the same ids."""
    format: str | None = None
    """A file ending such as `jsonl` or `xml.bz2`, used in place of each file's own."""
    limit: int | None = None
    sample: int | None = None
    seed: int = 0
    titles: str | Path | None = None
    """A file with one title a line. Only those documents are read."""


class Stream(Struct, frozen=True):
    name: str
    """As the user gave it, for messages."""
    address: str | None
    """The same however the file was reached, for ids. Standard input has none."""
    stem: str
    """The file's name without its folder and endings."""
    content: BufferedIOBase
    """Already decompressed."""
    options: ReadOptions

    def text(self) -> str:
        return self.whole().decode("utf-8-sig")

    def whole(self) -> bytes:
        """Read the whole file, where that is one document."""
        content = bytearray()
        while chunk := self.content.read(_CHUNK_BYTES):
            content += chunk
            check_size(len(content))
        return bytes(content)

    def row_id(self, number: int) -> str:
        """Name a row that has no id of its own. Standard input has no name to give it."""
        return f"{self.address}#{number}" if self.address else ""

    def identity(self, text: str, title: str | None = None) -> Identity:
        """Identify a file that is one document."""
        return Identity(
            source_id=self.address or digest(text).hex(),
            title=title or unquote(self.stem).replace("_", " "),
            language=self.options.language or "en",
        )


def fault_of(place: str, error: Exception) -> Fault:
    """Say what went wrong in reading, in the user's terms."""
    match error:
        case AfcsError():
            return Fault(place, str(error))
        case UnicodeDecodeError():
            return Fault(place, f"is not UTF-8 text ({error.reason}); save it as UTF-8")
        case EOFError():
            return Fault(place, "is cut off, and was read up to the cut; fetch the file again")
        case _:
            return Fault(place, f"could not be read ({error}); check the file and its format")
