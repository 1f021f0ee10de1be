"""What every reader produces: a page as a flat run of blocks, whose strings are normalised."""

from typing import TypeAlias

from msgspec import Struct


class Heading(Struct, frozen=True, gc=False):
    level: int
    text: str


class Paragraph(Struct, frozen=True, gc=False):
    text: str


class Code(Struct, frozen=True, gc=False):
    """Preformatted lines. They stay in the document's text and make no facts."""

    text: str


class Item(Struct, frozen=True, gc=False):
    """A list item. Items that follow one another are one list."""

    depth: int
    text: str
    number: int | None = None


class Row(Struct, frozen=True, gc=False):
    """A table row, or the label and value of an infobox field."""

    cells: tuple[str, ...]
    labels: tuple[str, ...] = ()
    header: tuple[str, ...] = ()
    """Only where it is not the table's."""


class Table(Struct, frozen=True):
    caption: str
    header: tuple[str, ...]
    rows: tuple[Row, ...]


class Infobox(Struct, frozen=True):
    title: str
    fields: tuple[Row, ...]


class LeftOut(Struct, frozen=True, gc=False):
    """A part of the source that is not in the document. It is counted under its reason."""

    reason: str


Block: TypeAlias = Heading | Paragraph | Code | Item | Table | Infobox | LeftOut
