"""The questions that afcs puts to one wiki."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import TypeVar
from urllib.parse import quote

import msgspec

from afcs_store.sources.live.client import Client, WikiError
from afcs_store.sources.live.replies import (
    Change,
    ChangeQuery,
    PageQuery,
    Rendering,
    Reply,
    Revision,
    Site,
    SiteQuery,
    WikiPage,
)

Shape = TypeVar("Shape")

PAGES_PER_QUERY = 50
"""The most that MediaWiki takes from a client that is not logged in."""

_LONGEST_TITLE_LIST = 6000
"""Characters once encoded. Servers commonly refuse a URL of over 8,000."""

_ALWAYS = {"action": "query", "format": "json", "formatversion": "2", "maxlag": "5"}
_FEED = {"list": "recentchanges", "rcdir": "newer", "rcprop": "title|ids|timestamp|loginfo"}
_STATE = {"prop": "info|revisions", "rvprop": "ids|timestamp|sha1"}


class Wiki:
    def __init__(self, client: Client, api: str) -> None:
        self._client = client
        self.api = api
        self.site = self._site()

    def now(self) -> datetime:
        """Return the time by the wiki's clock, which stamps its changes."""
        return self._site().time

    def changes(self, start: datetime, end: datetime) -> Iterator[list[Change]]:
        """Oldest first, from every namespace: a move is listed under the one that it left."""
        span = {"rcstart": _stamp(start), "rcend": _stamp(end)}
        wanted = _FEED | span | {"rctype": "edit|new|log", "rclimit": "500"}
        return (part.recentchanges for part in self._query(ChangeQuery, wanted))

    def oldest_change(self) -> datetime | None:
        """How far back the feed reaches."""
        rows = next(self._query(ChangeQuery, _FEED | {"rclimit": "1"})).recentchanges
        return rows[0].timestamp if rows else None

    def pages(self, ids: Sequence[int]) -> dict[int, WikiPage]:
        """Each page at its latest revision. One is missing only if the wiki says so."""
        found = self._pages(_STATE | {"pageids": _joined(ids)})
        pages = {page.id: page for page in found if page.missing or page.revisions}
        if unanswered := sorted(set(ids) - pages.keys()):
            raise WikiError(f"{self.api} did not answer for page {unanswered[0]}. Try again later.")
        return pages

    def pages_titled(self, titles: Sequence[str], *, follow: bool = False) -> list[WikiPage]:
        """Look up pages by title. `follow` gives a redirect's target in its place."""
        wanted = _STATE | ({"redirects": "1"} if follow else {})
        found = (
            page for part in _title_lists(titles) for page in self._pages(wanted | {"titles": part})
        )
        return [page for page in found if page.revisions]

    def history(self, page_id: int) -> list[Revision]:
        """The last few revisions, newest first."""
        wanted = _STATE | {"pageids": str(page_id), "rvlimit": "50"}
        pages = next(self._query(PageQuery, wanted)).pages
        return [revision for page in pages for revision in page.revisions]

    def wikitexts(self, revision_ids: Sequence[int]) -> dict[int, str]:
        """Fetch the wikitext of each revision that can still be read."""
        wanted = {"prop": "revisions", "rvprop": "ids|timestamp|content", "rvslots": "main"}
        pages = self._pages(wanted | {"revids": _joined(revision_ids)}) if revision_ids else ()
        slots = ((each.id, each.slots.get("main")) for page in pages for each in page.revisions)
        return {id: slot.content for id, slot in slots if slot and slot.content is not None}

    def html(self, revision_id: int) -> str:
        """Fetch a revision's HTML. Asking by title would let a move swap the page."""
        url = f"{self.api.removesuffix('api.php')}rest.php/v1/revision/{revision_id}/with_html"
        return _decode(url, self._client.get(url), Rendering).html

    def _site(self) -> Site:
        return next(self._query(SiteQuery, {"meta": "siteinfo"})).general

    def _pages(self, wanted: dict[str, str]) -> Iterator[WikiPage]:
        """A reply that is continued lists each page in every part, with its revisions in one."""
        return (page for part in self._query(PageQuery, wanted) for page in part.pages)

    def _query(self, shape: type[Shape], wanted: dict[str, str]) -> Iterator[Shape]:
        more: dict[str, str] = {}
        while True:
            body = self._client.get(self.api, _ALWAYS | wanted | more)
            reply = _decode(self.api, body, Reply[shape])  # type: ignore[valid-type]
            yield reply.query
            if not (more := reply.more):
                return


def _decode(url: str, body: bytes, shape: type[Shape]) -> Shape:
    try:
        return msgspec.json.decode(body, type=shape)
    except msgspec.DecodeError as error:
        raise WikiError(
            f"{url} gave a reply that is not MediaWiki's ({error}). Check AFCS_WIKI_URL."
        ) from None


def _title_lists(titles: Sequence[str]) -> Iterator[str]:
    """Join titles into as few lists as fit a URL each."""
    part = ""
    for title in titles:
        # This separator lets a title hold a `|`, which makes it invalid rather than two titles.
        entry = f"\x1f{title}"
        if part and len(quote(part + entry, safe="")) > _LONGEST_TITLE_LIST:
            yield part
            part = ""
        part += entry
    if part:
        yield part


def _joined(ids: Sequence[int]) -> str:
    return "|".join(map(str, ids))


def _stamp(moment: datetime) -> str:
    return moment.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
