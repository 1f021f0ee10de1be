"""A document as afcs stores it: canonical text, cut into units and segments.

Offsets count code points of `Document.text` from 0, end exclusive.
"""

from datetime import datetime
from typing import Any, Literal

from msgspec import Struct

SectionType = Literal["prose", "numeric", "list", "table", "infobox"]


class Segment(Struct, frozen=True, gc=False):
    """A sentence, list item, table row or infobox field: the least that an edit can change.

    A list item's text has no bullet. A row or a field is one pipe row: `| Born | 1921 |`.
    """

    hash: bytes
    """Of the text, what labels it (header and labels) and its occurrence number among equals."""
    start: int
    text: str
    labels: tuple[str, ...] = ()
    """A row's band, a field's group or an item's parents, outermost first."""
    header: tuple[str, ...] = ()
    """The header of this row, only where one in mid-table has replaced the unit's."""
    hole: str | None = None
    """Why part of the text is missing, such as a template's name. It is not extracted from."""

    @property
    def end(self) -> int:
        return self.start + len(self.text)


class Unit(Struct, frozen=True):
    """A paragraph, list, table or infobox."""

    section_type: SectionType
    section_path: tuple[str, ...]
    start: int
    end: int
    segments: tuple[Segment, ...]
    caption: str = ""
    """A table's caption or an infobox's title."""
    lead_in: str = ""
    """The sentence or legend that introduces a table or list."""
    header: tuple[str, ...] = ()
    """One string for each column of a table; all empty where it has no header."""
    legend: tuple[str, ...] = ()
    """Short lines that explain a table's codes, marks and colours: `Pld: Matches played`."""

    @property
    def is_prose(self) -> bool:
        return self.section_type in ("prose", "numeric")


class Link(Struct, frozen=True, gc=False):
    """A stretch of a document's text that links to another page of its wiki."""

    start: int
    end: int
    target: str
    """The page's title, with spaces and without a section. It may be a redirect's."""


class Document(Struct, frozen=True, kw_only=True):
    """One page at one revision. `source` and `source_id` identify it across revisions."""

    source: str
    source_id: str
    title: str
    text: str
    units: tuple[Unit, ...]
    language: str = "en"
    url: str | None = None
    revision_id: int | None = None
    revised_at: datetime | None = None
    license: str | None = None
    """An SPDX id such as `CC-BY-SA-4.0`, where the source has a known one."""
    markup: str | None = None
    """What it was read from, such as `wikitext` or `html`."""
    links: tuple[Link, ...] = ()
    """In order, and never overlapping. They are no part of any hash."""
    wikidata_id: str | None = None
    categories: tuple[str, ...] = ()
    metadata: dict[str, Any] = {}
    """The other fields of a user's row or front matter, as JSON values."""
