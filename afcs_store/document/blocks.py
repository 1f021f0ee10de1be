"""What every reader produces: a page as a flat run of blocks, whose strings are normalised.

`marked` is a block's text with its inline marks, or empty where it has none.
"""

from typing import Literal, TypeAlias

from msgspec import Struct


class Heading(Struct, frozen=True, gc=False):
    level: int
    text: str


class Paragraph(Struct, frozen=True, gc=False):
    text: str
    marked: str = ""
    role: Literal["", "indented", "note"] = ""
    """An indented one belongs to the list item above it, and a note to the table above it."""


class Quotation(Struct, frozen=True):
    """Someone else's words, set apart from the page's own."""

    paragraphs: tuple[Paragraph, ...]
    speaker: str = ""


class Code(Struct, frozen=True, gc=False):
    """Preformatted lines. They stay in the document's text and make no facts."""

    text: str


class Item(Struct, frozen=True, gc=False):
    """A list item. Items that follow one another are one list."""

    depth: int
    text: str
    number: int | None = None
    marked: str = ""


class Row(Struct, frozen=True, gc=False):
    """A table row, or the label and value of an infobox field."""

    cells: tuple[str, ...]
    labels: tuple[str, ...] = ()
    header: tuple[str, ...] = ()
    """Only where it is not the table's."""
    marked: str = ""
    colours: tuple[str, ...] = ()
    """The background of each cell, where any has one."""


class Key(Struct, frozen=True, gc=False):
    """What a symbol, a code or a colour means in the tables near it."""

    symbol: str
    meaning: str
    colour: str = ""


class Table(Struct, frozen=True):
    caption: str
    header: tuple[str, ...]
    rows: tuple[Row, ...]
    legend: tuple[str, ...] = ()
    marked: str = ""
    """Of the header."""
    keys: tuple[Key, ...] = ()
    """Its rows as keys, where they could be that. Only the tables near it can tell."""


class Infobox(Struct, frozen=True):
    title: str
    fields: tuple[Row, ...]
    legend: tuple[str, ...] = ()


class Category(Struct, frozen=True, gc=False):
    """A category that the page's own text puts it in."""

    name: str


class LeftOut(Struct, frozen=True, gc=False):
    """A part of the source that is not in the document. It is counted under its reason."""

    reason: str


Block: TypeAlias = (
    Heading | Paragraph | Quotation | Code | Item | Key | Table | Infobox | Category | LeftOut
)
