"""The parts of MediaWiki's replies that afcs reads, in `formatversion=2`."""

from datetime import datetime
from typing import Generic, TypeVar

from msgspec import Struct, field

Query = TypeVar("Query")

ARTICLES = 0
"""The namespace that they are in."""


class Reply(Struct, Generic[Query], frozen=True):
    query: Query
    more: dict[str, str] = field(default={}, name="continue")


class Site(Struct, frozen=True):
    name: str = field(name="wikiid")
    language: str = field(name="lang")
    server: str
    article_path: str = field(name="articlepath")
    time: datetime


class SiteQuery(Struct, frozen=True):
    general: Site


class Change(Struct, frozen=True):
    """A row of recent changes. A hidden log row has only its time."""

    class Details(Struct, frozen=True):
        target_ns: int | None = None
        target_title: str | None = None

    timestamp: datetime
    page_id: int = field(default=0, name="pageid")
    ns: int | None = None
    title: str | None = None
    log_type: str | None = field(default=None, name="logtype")
    details: Details | list[object] = field(default=Details(), name="logparams")
    """PHP writes an empty object as a list."""

    @property
    def article_titles(self) -> list[str]:
        """A move is listed under its old name, with the new one in its details."""
        names = [(self.ns, self.title)]
        if isinstance(self.details, self.Details):
            names.append((self.details.target_ns, self.details.target_title))
        return [title for ns, title in names if ns == ARTICLES and title]


class ChangeQuery(Struct, frozen=True):
    recentchanges: list[Change]


class Slot(Struct, frozen=True):
    content: str | None = None


class Revision(Struct, frozen=True):
    id: int = field(name="revid")
    timestamp: datetime
    sha1: str | None = None
    is_hidden: bool = field(default=False, name="sha1hidden")
    slots: dict[str, Slot] = {}


class WikiPage(Struct, frozen=True):
    """A page that does not exist has only what it was asked for by, and says that it is missing."""

    id: int = field(default=0, name="pageid")
    ns: int | None = None
    title: str = ""
    missing: bool = False
    redirect: bool = False
    model: str = field(default="wikitext", name="contentmodel")
    revisions: list[Revision] = []
    """Newest first."""

    @property
    def latest(self) -> Revision:
        return self.revisions[0]


class PageQuery(Struct, frozen=True):
    pages: list[WikiPage] = []


class Rendering(Struct, frozen=True):
    html: str
