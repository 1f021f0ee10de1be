"""Reads HTML: Parsoid's rendering of a wiki page, any other page, or a fragment of one."""

import re
from collections.abc import Iterator
from datetime import datetime
from html import unescape
from urllib.parse import unquote, urljoin

import msgspec
from selectolax.lexbor import LexborHTMLParser

from afcs_store.document.blocks import Block, Category, Heading
from afcs_store.document.limits import Allowance
from afcs_store.document.text import normalise, visible
from afcs_store.document.tree import Document
from afcs_store.sources import wiki
from afcs_store.sources.html.text import line_text
from afcs_store.sources.html.tree import parse_tree
from afcs_store.sources.html.walk import blocks_in, fragment_blocks
from afcs_store.sources.io.stream import Stream
from afcs_store.sources.page import Found, Identity, Page, markup
from afcs_store.sources.record import Skip

_OPENING = 20_000
"""Characters that hold a page's head, so that it can be identified without parsing the rest."""

_PAGE_PROPERTY = re.compile(r'Prop/(?<="mw:PageProp/)(redirect|disambiguation)"')
_SKIPS = {"redirect": wiki.REDIRECT, "disambiguation": wiki.DISAMBIGUATION}
_CONTENT = ("#mw-content-text", "main", "[role=main]", "body")
_NOT_CONTENT = "[hidden]:not([role=tabpanel]), [role=navigation], [role=search], [role=doc-noteref]"
_CATEGORY = re.compile(r'Prop/Category" href="[^":]*:([^"#?]*)[^"]*"(?! about=)')
"""Those that a template adds are mostly for upkeep, and wikitext does not show them either."""
_REDIRECT = re.compile(r'"mw:PageProp/redirect" href="\./([^"?]*)')


def parse_html(
    html: str, *, title: str, source: str, source_id: str, language: str = "en"
) -> Document:
    identity = Identity(source=source, source_id=source_id, title=title, language=language)
    return Page(identity, title, blocks, visible(html)).parsed().document


def parsoid_page(html: str, identity: Identity, place: str) -> Page:
    marked = _PAGE_PROPERTY.search(html)
    if not marked:
        return Page(identity, place, wiki_blocks, html)
    redirect = _REDIRECT.search(html)
    target = unquote(unescape(redirect[1])) if redirect else ""
    return Page(identity, place, wiki_blocks, html, skip=_SKIPS[marked[1]], target=target)


def read(stream: Stream) -> Iterator[Found]:
    html = _decoded(stream.whole())
    head = LexborHTMLParser(html[:_OPENING])
    language = _value(head, "html[lang], body[lang]", "lang") or stream.options.language or "en"
    if not _property(head, "mw:pageId"):
        heading = head.css_first("h1") or head.css_first("title")
        identity = stream.identity(html, line_text(heading, 0) if heading else None)
        yield Page(msgspec.structs.replace(identity, language=language), stream.name, blocks, html)
    elif _property(head, "mw:pageNamespace") not in ("", "0"):
        yield Skip(wiki.OTHER_NAMESPACE)
    else:
        yield parsoid_page(html, _parsoid_identity(head, language), stream.name)


def _decoded(content: bytes) -> str:
    """Decode a page as UTF-8, or else in the charset that it declares."""
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError:
        return LexborHTMLParser(content, encoding=True).raw_html.decode("utf-8-sig")


@markup("html")
def blocks(page: Page) -> Iterator[Block]:
    tree = parse_tree(page.body)
    title = Heading(1, normalise(page.identity.title))
    content = next(filter(None, map(tree.css_first, _CONTENT)), None)
    if content is None:
        return iter(())
    for node in reversed(content.css(_NOT_CONTENT)):
        node.decompose()
    found = (block for block in blocks_in(content, Allowance()) if block != title)
    is_wiki_page = "mw-parser-output" in page.body
    return wiki.without_back_matter(found) if is_wiki_page else found


@markup("html", "wiki_blocks")
def wiki_blocks(page: Page) -> Iterator[Block]:
    yield from (Category(unquote(unescape(name))) for name in _CATEGORY.findall(page.body))
    yield from wiki.without_back_matter(fragment_blocks(page.body, Allowance()))


def _value(head: LexborHTMLParser, selector: str, attribute: str) -> str:
    node = head.css_first(selector)
    return normalise(node.attrs.get(attribute) or "") if node else ""


def _property(head: LexborHTMLParser, name: str) -> str:
    return _value(head, f'meta[property="{name}"]', "content")


def _parsoid_identity(head: LexborHTMLParser, language: str) -> Identity:
    url = urljoin("https:", _value(head, 'link[rel="dc:isVersionOf"]', "href"))
    base, _, name = url.partition("/wiki/")
    title = unquote(name or url.rpartition("/")[2]).replace("_", " ")
    revision = _value(head, "html", "about").rpartition("/")[2]
    return wiki.wiki_identity(
        wiki=wiki.wiki_of(url),
        page_id=int(_property(head, "mw:pageId")),
        title=title,
        language=language,
        url=wiki.page_url(f"{base}/wiki/", title) if name else url,
        revision_id=int(revision) if revision.isdecimal() else None,
        revised_at=msgspec.convert(_property(head, "dc:modified") or None, datetime | None),
    )
