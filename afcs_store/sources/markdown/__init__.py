"""Reads Markdown and plain text."""

import re
from collections.abc import Iterator

from afcs_store.document.blocks import Block, Heading
from afcs_store.document.text import normalise
from afcs_store.document.tree import Document
from afcs_store.sources.io.stream import Stream
from afcs_store.sources.markdown.inline import inline_text
from afcs_store.sources.markdown.lines import Dialect, read_lines
from afcs_store.sources.page import Found, Identity, Page, markup

_FRONT_MATTER = re.compile(r"---[ \t]*\r?\n([\w-]+:.*?)\n(?:---|\.\.\.)[ \t]*(?:\r?\n|\Z)", re.S)
_TITLE_KEY = re.compile(r"^title:(.*)", re.MULTILINE)
_TITLE = re.compile(r"\s*+(?:#[ \t]([^\r\n]+)|([^\r\n]++)\r?\n==+[ \t\r]*$)", re.MULTILINE)
_NEWLINE = re.compile(r"\r\n?|\n")
_MARKDOWN = Dialect(inline=inline_text, is_commonmark=True)
_PLAIN = Dialect(inline=normalise, is_commonmark=True)


def parse_markdown(
    text: str, *, title: str, source: str, source_id: str, language: str = "en"
) -> Document:
    identity = Identity(source=source, source_id=source_id, title=title, language=language)
    return Page(identity, title, blocks, text).parsed().document


def read(stream: Stream) -> Iterator[Found]:
    text = stream.text()
    yield Page(stream.identity(text, title_of(text)), stream.name, blocks, text)


def read_plain(stream: Stream) -> Iterator[Found]:
    text = stream.text()
    yield Page(stream.identity(text, title_of(text)), stream.name, plain_blocks, text)


def title_of(text: str) -> str:
    """From the front matter or an opening top-level heading, if there is one."""
    front = _FRONT_MATTER.match(text)
    if front and (key := _TITLE_KEY.search(front[1])):
        return normalise(key[1]).strip("\"'")
    heading = _TITLE.match(text, front.end() if front else 0)
    return inline_text((heading[1] or heading[2]).rstrip().removesuffix(" #")) if heading else ""


@markup("markdown")
def blocks(page: Page) -> list[Block]:
    return _blocks(page, _MARKDOWN)


@markup("markdown", "plain_blocks")
def plain_blocks(page: Page) -> list[Block]:
    """Headings, lists and tables are typed in plain text too, but `*` and `<` are themselves."""
    return _blocks(page, _PLAIN)


@markup("markdown", "_blocks")
def _blocks(page: Page, dialect: Dialect) -> list[Block]:
    text = page.body.removeprefix("\ufeff")
    front = _FRONT_MATTER.match(text)
    found = list(read_lines(_NEWLINE.split(text[front.end() if front else 0 :]), dialect))
    return found[found[:1] == [Heading(1, normalise(page.identity.title))] :]
