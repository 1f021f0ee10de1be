"""How sources are read, and which of their records are taken."""

from pathlib import Path

from msgspec import Struct


class ReadOptions(Struct, frozen=True, kw_only=True):
    text_field: str = "text"
    id_field: str = "id"
    title_field: str = "title"
    language: str | None = None
    """Of the documents whose source names none. English if unset."""
    source: str | None = None
    """Replaces every record's source, to keep apart two collections that use the same ids."""
    format: str | None = None
    """A file ending such as `jsonl` or `xml.bz2`, used in place of each file's own."""
    limit: int | None = None
    sample: int | None = None
    seed: int = 0
    titles: str | Path | None = None
    """A file with one title a line. Only those documents are read."""
