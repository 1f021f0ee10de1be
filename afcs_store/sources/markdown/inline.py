"""Takes the inline markup out of a line of Markdown."""

import re

from markdown_it import MarkdownIt

from afcs_store.document.text import normalise, visible
from afcs_store.sources.html.text import fragment_text

_MARKUP = re.compile(r"[*_`\[<\\&~]")
_FOOTNOTE = re.compile(r"\[\^[\w-]+\]")
_REFERENCE_LINK = re.compile(r"(?<![\w\]])\[([^\[\]]+)\]\[[^\[\]]*\]")
# CommonMark would read the signs of 2*3*4 as emphasis, and `List<T>` as a tag.
_LITERAL = re.compile(
    r"(?<=[0-9])\*(?=[0-9])|<(?=/?[A-Za-z][A-Za-z0-9]*>)(?!/?(?i:a|b|i|u|s|p|q|br|em|li|ul|ol|tt"
    r"|sub|sup|del|ins|div|big|kbd|var|ref|span|code|mark|abbr|cite|small|strong|center|details"
    r"|summary)>)"
)
_CODE_SPAN = re.compile(r"(`[^`]*`)")
_RENDERER = MarkdownIt("commonmark").enable("strikethrough")


def inline_text(line: str) -> str:
    if not _MARKUP.search(line):
        return normalise(line)
    parts = _CODE_SPAN.split(visible(line))
    parts[::2] = [
        _LITERAL.sub(r"\\\g<0>", _REFERENCE_LINK.sub(r"\1", _FOOTNOTE.sub("", part)))
        for part in parts[::2]
    ]
    return fragment_text(_RENDERER.renderInline("".join(parts)))
