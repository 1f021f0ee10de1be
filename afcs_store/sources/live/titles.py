"""Reads the sources that are written `wiki:LANGUAGE:TITLE`."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from functools import cache, partial
from typing import NamedTuple

from afcs_store.errors import UsageError
from afcs_store.settings import Settings
from afcs_store.sources.live.address import given_api, wikipedia_api
from afcs_store.sources.live.api import Wiki
from afcs_store.sources.live.client import Client, WikiError
from afcs_store.sources.live.fetching import Wanted, fetch
from afcs_store.sources.page import Found
from afcs_store.sources.record import Fault

MarkupOf = Callable[[str, str], str | None]
"""From a source and an id to the markup of that document, if it is stored."""


class _Name(NamedTuple):
    text: str
    language: str
    title: str
    api: str


def read_titles(sources: Sequence[str], settings: Settings, markup_of: MarkupOf) -> Iterator[Found]:
    """A source or a setting that is malformed raises `UsageError` here, before any request."""
    names = [_name(source, settings) for source in dict.fromkeys(sources)]
    return _read(Client(settings), names, markup_of)


def _name(source: str, settings: Settings) -> _Name:
    language, _, title = source.partition(":")[2].partition(":")
    if not title.strip() or not title.isprintable():
        raise UsageError(f"{source}: names no page; write it like wiki:en:Ada_Lovelace")
    api = given_api(settings.wiki_url) if settings.wiki_url else wikipedia_api(language)
    return _Name(source, language, title, api)


def _read(client: Client, names: list[_Name], markup_of: MarkupOf) -> Iterator[Found]:
    wiki_at = cache(partial(Wiki, client))
    with closing(client):
        for name in names:
            try:
                yield from _page(wiki_at(name.api), name, markup_of)
            except WikiError as error:
                yield Fault(name.text, str(error))


def _page(wiki: Wiki, name: _Name, markup_of: MarkupOf) -> Iterator[Found]:
    site = wiki.site
    if name.language != site.language and f"{name.language.replace('-', '_')}wiki" != site.name:
        cause = f"{wiki.api} is the wiki for {site.language!r}"
        yield Fault(name.text, f"{cause}; use that code, or change AFCS_WIKI_URL")
    elif pages := wiki.pages_titled([name.title], follow=True):
        wanted = [Wanted(page, page.latest, markup_of(site.name, str(page.id))) for page in pages]
        yield from fetch(wiki, site.name, wanted)
    else:
        yield Fault(name.text, f"{wiki.api} has no such page; check the title and its capitals")
