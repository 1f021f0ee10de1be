"""Fetches revisions as pages, each in the markup that keeps most of what was made from it."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple
from urllib.parse import urljoin

from msgspec.structs import replace

from afcs_store.sources.html import parsoid_page
from afcs_store.sources.live.api import Wiki
from afcs_store.sources.live.client import WikiError
from afcs_store.sources.live.replies import ARTICLES, Revision, WikiPage
from afcs_store.sources.page import Identity, Page
from afcs_store.sources.record import Fault
from afcs_store.sources.wiki import OTHER_NAMESPACE, REDIRECT, page_url, wiki_identity
from afcs_store.sources.wikitext import wikitext_page

HIDDEN = "hidden text"


class Wanted(NamedTuple):
    page: WikiPage
    revision: Revision
    markup: str | None
    """Of the stored document. All but wikitext were made from HTML, or are closest to it."""

    @property
    def skip(self) -> str | None:
        """Why it is no article, where that is known without its text."""
        if self.page.ns != ARTICLES or self.page.model != "wikitext":
            return OTHER_NAMESPACE
        return REDIRECT if self.page.redirect else HIDDEN if self.revision.is_hidden else None

    @property
    def as_wikitext(self) -> bool:
        return self.markup == "wikitext" and not self.skip


def fetch(wiki: Wiki, source: str, batch: Sequence[Wanted]) -> Iterator[Page | Fault]:
    """One result for each. Wikitext takes one request for all, and HTML one for each."""
    wikitexts = wiki.wikitexts([each.revision.id for each in batch if each.as_wikitext])
    for wanted in batch:
        identity, id = _identity(wiki, source, wanted), wanted.revision.id
        place = f"{source}, page {identity.title!r}"
        if wanted.skip:
            yield replace(wikitext_page("", identity, place), skip=wanted.skip)
        elif id in wikitexts:
            yield wikitext_page(wikitexts[id], identity, place)
        elif wanted.as_wikitext:
            yield Fault(place, f"the wiki withheld revision {id}; try again later")
        else:
            try:
                yield parsoid_page(wiki.html(id), identity, place)
            except WikiError as error:
                yield Fault(place, str(error))


def _identity(wiki: Wiki, source: str, wanted: Wanted) -> Identity:
    site = wiki.site
    # Wikimedia names its servers with no scheme.
    base = urljoin(wiki.api, site.server) + site.article_path.partition("$1")[0]
    return wiki_identity(
        wiki=source,
        page_id=wanted.page.id,
        title=wanted.page.title,
        language=site.language,
        url=page_url(base, wanted.page.title),
        revision_id=wanted.revision.id,
        revised_at=wanted.revision.timestamp,
    )
