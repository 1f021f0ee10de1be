"""A page as a reader finds it: what identifies it, its body, and the markup to read that as."""

from collections.abc import Callable, Iterable
from datetime import datetime
from typing import TypeAlias

from msgspec import Struct
from msgspec.structs import astuple

from afcs_store.document import layout
from afcs_store.document.blocks import Block
from afcs_store.document.limits import check_size
from afcs_store.document.text import normalise
from afcs_store.document.tree import Document
from afcs_store.errors import AfcsError
from afcs_store.hashing import digest
from afcs_store.sources.record import Fault, Parsed, Record, Skip

OWN_SOURCE = "local"
"""The source of every document that is no wiki page, so that an id means the same in any file."""


class Identity(Struct, frozen=True, kw_only=True):
    """All of a document but its content."""

    source: str = OWN_SOURCE
    source_id: str
    title: str
    language: str = "en"
    url: str | None = None
    revision_id: int | None = None
    revised_at: datetime | None = None
    license: str | None = None


class Page(Struct, frozen=True):
    identity: Identity
    place: str
    markup: "Markup"
    """A module-level function, so that a page can be pickled, named with `@markup`."""
    body: str
    infoboxes: str = ""
    """For the sources that keep them apart from the body."""
    skip: str | None = None
    """Why the page is not an article. It still gives a record, to retire a stored article."""

    def record(self) -> Record:
        identity = self.identity
        name = "afcs_store.sources." + ".".join(_NAMES[self.markup])
        return Record(
            source=identity.source,
            source_id=identity.source_id,
            revision_id=identity.revision_id,
            revised_at=identity.revised_at,
            fingerprint=digest(
                layout.VERSION, astuple(identity), name, self.body, self.infoboxes, self.skip
            ),
            place=self.place,
            size=len(self.body) + len(self.infoboxes),
            parse=self.parse,
        )

    def parse(self) -> Parsed | Skip | Fault:
        if self.skip:
            return Skip(self.skip)
        try:
            return self.parsed()
        except AfcsError as error:
            return Fault(self.place, str(error))
        except Exception as error:  # One odd page must not end an ingest of millions.
            return Fault(self.place, f"could not be parsed ({error!r}); please report this page")

    def parsed(self) -> Parsed:
        """Like `parse`, but a record beyond the limits raises."""
        check_size(len(self.body))
        identity = self.identity
        title = normalise(identity.title)
        laid_out = layout.Layout(title, self.markup(self), identity.language.split("-")[0].lower())
        document = Document(
            source=identity.source,
            source_id=identity.source_id,
            title=title,
            text=laid_out.text,
            units=tuple(laid_out.units),
            language=identity.language,
            url=identity.url,
            revision_id=identity.revision_id,
            revised_at=identity.revised_at,
            license=identity.license,
            markup=_NAMES[self.markup][0],
        )
        return Parsed(document, tuple(laid_out.left_out))


Found: TypeAlias = Page | Skip | Fault
Markup: TypeAlias = Callable[[Page], Iterable[Block]]
_NAMES: dict[Markup, tuple[str, str]] = {}


def markup(name: str, dialect: str = "blocks") -> Callable[[Markup], Markup]:
    """Name a markup's reader. Stored fingerprints hold the name, so it must never change."""

    def register(blocks: Markup) -> Markup:
        _NAMES[blocks] = name, dialect
        return blocks

    return register
