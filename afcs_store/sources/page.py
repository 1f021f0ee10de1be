"""A page as a reader finds it: what identifies it, its body, and the markup to read that as."""

import math
from collections.abc import Callable, Iterable, Mapping
from datetime import date, datetime
from typing import Any, TypeAlias

from msgspec import Struct
from msgspec.structs import astuple

from afcs_store.document import layout
from afcs_store.document.blocks import Block
from afcs_store.document.limits import check_nesting, check_size
from afcs_store.document.links import page_title
from afcs_store.document.text import normalise, visible
from afcs_store.document.tree import Document
from afcs_store.errors import AfcsError
from afcs_store.hashing import digest
from afcs_store.sources.record import Fault, Parsed, Record, Redirect, Skip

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
    wikidata_id: str | None = None
    categories: tuple[str, ...] = ()
    metadata: dict[str, Any] = {}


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
    target: str = ""
    """Where it leads, if it is a redirect."""
    category_prefix: str = ""
    """What its wiki calls the namespace of categories, where the source says."""
    address: str | None = None
    folder: str | None = None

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
            address=self.address,
            folder=self.folder,
            parse=self.parse,
        )

    def parse(self) -> Parsed | Skip | Fault:
        if self.skip:
            target = page_title(self.target.partition("#")[0].lstrip(": "))
            return Skip(
                self.skip, redirect=Redirect(self.identity.title, target) if target else None
            )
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
        categories = map(page_title, identity.categories or laid_out.categories)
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
            links=tuple(laid_out.links),
            wikidata_id=identity.wikidata_id,
            categories=tuple(dict.fromkeys(filter(None, categories))),
            metadata=identity.metadata,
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


def metadata_of(fields: Mapping[str, Any]) -> dict[str, Any]:
    """Keep the fields that have a value, in a form that JSON and Postgres can both hold."""
    values = {normalise(name): _json_value(fields[name], 0) for name in sorted(fields)}
    return {name: value for name, value in values.items() if name and value not in (None, "")}


def _json_value(value: object, depth: int) -> object:
    check_nesting(depth)
    match value:
        case None | bytes():
            return None
        case float():
            return value if math.isfinite(value) else None
        case int() if -(2**63) <= value < 2**63:
            return value
        case Mapping():
            return {visible(str(key)): _json_value(each, depth + 1) for key, each in value.items()}
        case list() | tuple():
            return [_json_value(each, depth + 1) for each in value]
        case date():
            return value.isoformat()
        case _:
            return visible(str(value)).strip()
