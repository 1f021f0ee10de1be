"""Reads wikitext, by rendering it to a spare HTML that the HTML reader then takes apart."""

import re
from collections.abc import Iterator
from html import unescape

from afcs_store.document.blocks import Block, LeftOut
from afcs_store.document.holes import hole_names
from afcs_store.document.limits import Allowance
from afcs_store.sources import wiki
from afcs_store.sources.html.walk import fragment_blocks
from afcs_store.sources.io.stream import Stream
from afcs_store.sources.page import Found, Identity, Page, markup
from afcs_store.sources.wikitext.expansion import expand
from afcs_store.sources.wikitext.inline import finish_inline, without_plain_links
from afcs_store.sources.wikitext.lines import lines_to_html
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
_NOTE_MARK = re.compile(r"⟦(?<=[a-z)\"][.!?]⟦)[^⟦⟧]*⟧(?:⟦[^⟦⟧]*⟧)*+(?= [A-Z]| *$)", re.MULTILINE)


def wikitext_page(wikitext: str, identity: Identity, place: str) -> Page:
    return Page(identity, place, blocks, wikitext, skip=_skip(wikitext))


def read(stream: Stream) -> Iterator[Found]:
    text = stream.text()
    if "&lt;ref" in text and "<" not in text:
        text = unescape(text)  # It was cut out of an export with its XML escapes still on.
    yield wikitext_page(text, stream.identity(text), stream.name)


@markup("wikitext")
def blocks(page: Page) -> Iterator[Block]:
    text = without_extension_tags(page.body.replace("\r\n", "\n").replace("\r", "\n"))
    text = finish_inline(expand(without_plain_links(text), page.identity))
    for mark in _NOTE_MARK.findall(text):
        yield from (LeftOut(f"mark: {name}") for name in hole_names(mark))
    html = lines_to_html(_NOTE_MARK.sub("", text))
    yield from wiki.without_back_matter(fragment_blocks(html, Allowance()))


def _skip(wikitext: str) -> str | None:
    if _REDIRECT.match(wikitext):
        return wiki.REDIRECT
    names = (call[2:].lstrip().lower() for call in _DISAMBIGUATION.findall(wikitext))
    if "__DISAMBIG__" in wikitext or any(not n.startswith(_ABOUT_DISAMBIGUATION) for n in names):
        return wiki.DISAMBIGUATION
    return None
