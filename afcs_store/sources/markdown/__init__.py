"""Reads Markdown and plain text."""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

from msgspec.structs import replace

from afcs_store.document.blocks import Block, Heading, LeftOut
from afcs_store.document.layout import STRUCK_OUT
from afcs_store.document.text import normalise
from afcs_store.document.tree import Document
from afcs_store.sources.io.stream import Stream
from afcs_store.sources.markdown import front_matter
from afcs_store.sources.markdown.inline import inline_text, references_in
from afcs_store.sources.markdown.lines import Dialect, heading_text, read_lines
from afcs_store.sources.markdown.sites import without_site_markup
from afcs_store.sources.page import Found, Identity, Page, markup, metadata_of

_TITLE = re.compile(r"\s*+(?:#[ \t]([^\r\n]+)|([^\r\n]++)\r?\n==+[ \t\r]*$)", re.MULTILINE)
_TITLE_LINES = 50
_STRUCK = re.compile(r"~~(?<!~~~)[^~\s][^~\n]*+~~")
_KEYS = {
    "title": ("title",),
    "language": ("language", "lang", "locale"),
    "license": ("license", "licence"),
    "url": ("url", "canonical_url", "canonicalurl", "canonical", "permalink"),
}
"""What front matter can call each part of a document's identity."""

_PLAIN = Dialect(inline=normalise, is_commonmark=True)


def parse_markdown(
    text: str, *, title: str, source: str, source_id: str, language: str = "en"
) -> Document:
    identity = Identity(source=source, source_id=source_id, title=title, language=language)
    return Page(identity, title, blocks, text).parsed().document


def read(stream: Stream) -> Iterator[Found]:
    text = stream.text()
    yield Page(_identity(stream, text), stream.name, blocks, text)


def read_plain(stream: Stream) -> Iterator[Found]:
    text = stream.text()
    yield Page(_identity(stream, text), stream.name, plain_blocks, text)


def _identity(stream: Stream, text: str) -> Identity:
    identity = stream.identity(text, title_of(text))
    own, others = _described(front_matter.split(text)[0])
    return replace(
        identity,
        language=own.get("language", identity.language).replace("_", "-"),
        license=own.get("license"),
        url=own.get("url"),
        metadata=metadata_of(others),
    )


def _described(front: str) -> tuple[dict[str, str], dict[str, Any]]:
    """Sort front matter into what identifies the document and its other fields."""
    own: dict[str, str] = {}
    others = {}
    for key, value in front_matter.fields_of(front).items():
        part = next((part for part, keys in _KEYS.items() if key.lower() in keys), "")
        text = normalise(value) if isinstance(value, str) else ""
        # A path within a site is no address by itself.
        if part and text and part not in own and (part != "url" or "://" in text):
            own[part] = text
        else:
            others[key] = value
    return own, others


def title_of(text: str) -> str:
    """Find a title in the front matter or in an opening top-level heading."""
    front, body = front_matter.split(text)
    if title := _described(front)[0].get("title"):
        return title
    top = "\n".join(without_site_markup(body.split("\n", _TITLE_LINES)[:_TITLE_LINES]))
    heading = _TITLE.match(top)
    return inline_text(heading_text(heading[1] or heading[2])) if heading else ""


@markup("markdown")
def blocks(page: Page) -> list[Block]:
    body = front_matter.split(page.body)[1]
    inline = partial(inline_text, references=references_in(body))
    found = _blocks(
        page, without_site_markup(body.split("\n")), Dialect(inline, is_commonmark=True)
    )
    return [*found, *[LeftOut(STRUCK_OUT)] * len(_STRUCK.findall(body))]


@markup("markdown", "plain_blocks")
def plain_blocks(page: Page) -> list[Block]:
    """Headings, lists and tables are typed in plain text too, but `*` and `<` are themselves."""
    return _blocks(page, front_matter.split(page.body)[1].split("\n"), _PLAIN)


def _blocks(page: Page, lines: Iterable[str], dialect: Dialect) -> list[Block]:
    found = list(read_lines(lines, dialect))
    return found[found[:1] == [Heading(1, normalise(page.identity.title))] :]
