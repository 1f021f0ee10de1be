"""Reads wikitext, by rendering it to a spare HTML that the HTML reader then takes apart."""

import re
from collections.abc import Iterator
from html import unescape

from afcs_store.document.blocks import Block, Category, LeftOut
from afcs_store.document.holes import hole_names
from afcs_store.document.limits import Allowance
from afcs_store.document.marks import CLOSE, OPEN
from afcs_store.sources import wiki
from afcs_store.sources.html.walk import fragment_blocks
from afcs_store.sources.io.stream import Stream
from afcs_store.sources.page import Found, Identity, Page, markup
from afcs_store.sources.wikitext.expansion import expand
from afcs_store.sources.wikitext.inline import finish_inline, with_one_variant
from afcs_store.sources.wikitext.lines import heading_of, lines_to_html
from afcs_store.sources.wikitext.links import with_plain_links, without_categories
from afcs_store.sources.wikitext.tags import without_extension_tags

_REDIRECT = re.compile(
    r"\s*#(?:redirect|weiterleitung|redirection|redirección|rinvia|перенаправление|転送|重定向)"
    r"\s*:?\s*\[\[",
    re.IGNORECASE,
)
_DISAMBIGUATION = re.compile(
    r"\{\{(?i:\s*+(?:(?:[a-z-]++ ){0,3}disambiguation(?: cleanup)?|disambig|disamb|dab|hndis|geodis"
    r"|numberdis|begriffsklärung|homonymie|desambiguación)\s*+[|}])"
)
_ABOUT_DISAMBIGUATION = ("italic ", "r ", "redirect ", "about ")
# A template set tight against the end of a sentence is a footnote mark.
_NOTE_MARK = re.compile(
    rf"⟦(?<=[a-z)\"{CLOSE}][.!?]⟦)[^⟦⟧]*⟧(?:⟦[^⟦⟧]*⟧)*+(?= [A-Z{OPEN}]| *$)", re.MULTILINE
)
_HEADING = re.compile(r"(\n=[^\n]*=[ \t]*+(?![^\n]))")
_TARGET = re.compile(r"\s*+#\w++\s*+:?\s*+\[\[([^\[\]|\n]*+)")


def wikitext_page(wikitext: str, identity: Identity, place: str) -> Page:
    # A dump can mark a page as a redirect whose keyword is of a language that is not known here.
    link = _TARGET.match(wikitext)
    target = unescape(link[1]) if link else ""
    return Page(identity, place, blocks, wikitext, skip=_skip(wikitext), target=target)


def read(stream: Stream) -> Iterator[Found]:
    text = stream.text()
    if "&lt;ref" in text and "<" not in text:
        text = unescape(text)  # It was cut out of an export with its XML escapes still on.
    yield wikitext_page(text, stream.identity(text), stream.name)


@markup("wikitext")
def blocks(page: Page) -> Iterator[Block]:
    text = without_extension_tags(page.body.replace("\r\n", "\n").replace("\r", "\n"))
    text, categories = without_categories(text, page.category_prefix)
    yield from (Category(unescape(name)) for name in categories)
    text = with_plain_links(with_one_variant(_without_back_matter(text), page.identity.language))
    text = finish_inline(expand(text, page.identity))
    for mark in _NOTE_MARK.findall(text):
        yield from (LeftOut(f"mark: {name}") for name in hole_names(mark))
    html = lines_to_html(_NOTE_MARK.sub("", text))
    yield from wiki.without_back_matter(fragment_blocks(html, Allowance()))


def _without_back_matter(text: str) -> str:
    """Empty the sections that will be left out, so that no time goes into their templates."""
    pieces = _HEADING.split(text)
    headings = [heading_of(line.strip()) for line in pieces[1::2]]
    for number in wiki.back_matter(headings):
        pieces[2 * number + 2] = "\n"
    return "".join(pieces)


def _skip(wikitext: str) -> str | None:
    if _REDIRECT.match(wikitext):
        return wiki.REDIRECT
    names = (call[2:].lstrip().lower() for call in _DISAMBIGUATION.findall(wikitext))
    if "__DISAMBIG__" in wikitext or any(not n.startswith(_ABOUT_DISAMBIGUATION) for n in names):
        return wiki.DISAMBIGUATION
    return None
