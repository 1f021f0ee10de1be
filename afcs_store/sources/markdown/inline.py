"""Takes the inline markup out of a line of Markdown."""

import re

from markdown_it import MarkdownIt

from afcs_store.document.text import normalise, visible
from afcs_store.sources.html.text import fragment_text

_MARKUP = re.compile(r"[*_`\[<\\&~{]|\$\$")
_FOOTNOTE = re.compile(r"\[\^[\w-]+\]")
_REFERENCE_LINK = re.compile(r"(?<![\w\]])\[([^\[\]]+)\]\[[^\[\]]*\]")
# CommonMark would read the signs of 2*3*4 as emphasis, and `List<T>` as a tag.
_LITERAL = re.compile(
    r"(?<=[0-9])\*(?=[0-9])|<(?=/?[A-Za-z][A-Za-z0-9]*>)(?!/?(?i:a|b|i|u|s|p|q|br|em|li|ul|ol|tt"
    r"|h[1-6]|sub|sup|del|ins|div|big|kbd|var|ref|span|code|mark|abbr|cite|small|strong|center|details"
    r"|summary)>)"
)
_VERBATIM = re.compile(
    r"(`[^`]*+`|(?<![\\$])\$\$[^$]++\$\$|(?<![\\\w$])\$(?!\s)[^$`]++(?<![\s\\])\$(?!\d))"
)
"""Code spans and formulas. A formula has no space inside its signs, unlike two prices."""
_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")
_DEFINITION = re.compile(r"^ {0,3}\[([^\[\]^]++)\]: *+\S", re.MULTILINE)
_SHORTCUT = re.compile(r"(?<![\w\]\\])\[([^\[\]]++)\](?![(\[])")
_CLOSING_TAG = re.compile(r"</([A-Z][\w.]*+)>")
_COMPONENT = re.compile(r"</?([A-Z][\w.]*+)(?:\s[^<>]*+)?/?>")
_SITE_MARKUP = re.compile(
    r"\{/\*[^*]*+\*/\}|\{\{[<%][^{}]*+\}\}|(?<=[)\]])\{:? ?(?:[.#]|\w++=)[^{}]*+\}"
)
_RENDERER = MarkdownIt("commonmark").enable("strikethrough")


def references_in(document: str) -> frozenset[str]:
    """Return the labels that a document defines as links, such as `[name]: https://...`."""
    return frozenset(map(str.casefold, _DEFINITION.findall(document) if "]:" in document else ()))


def inline_text(line: str, references: frozenset[str] = frozenset()) -> str:
    if not _MARKUP.search(line):
        return normalise(line)
    components = set(_CLOSING_TAG.findall(line))

    def prose(part: str) -> str:
        part = _REFERENCE_LINK.sub(r"\1", _FOOTNOTE.sub("", _SITE_MARKUP.sub("", part)))
        if references:
            part = _SHORTCUT.sub(lambda m: m[1] if m[1].casefold() in references else m[0], part)
        if components:
            part = _COMPONENT.sub(lambda tag: "" if tag[1] in components else tag[0], part)
        return _LITERAL.sub(r"\\\g<0>", part)

    parts = _VERBATIM.split(visible(line))
    parts[::2] = map(prose, parts[::2])
    parts[1::2] = [part if part[0] == "`" else _escaped(part) for part in parts[1::2]]
    return fragment_text(_RENDERER.renderInline("".join(parts)))


def _escaped(formula: str) -> str:
    return _PUNCTUATION.sub(r"\\\g<0>", f"${formula.strip('$ ')}$")
