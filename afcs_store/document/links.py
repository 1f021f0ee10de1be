"""Names the pages that links lead to, and finds links again in the canonical text."""

import re

from afcs_store.document.marks import SWATCH, TOOLTIP, marks_in
from afcs_store.document.text import normalise
from afcs_store.document.tree import Link

_PLAIN_TITLE = re.compile(r"[!$-9A-Za-z]++(?:[ _][!$-9A-Za-z]++)*+")
_NAMESPACE = re.compile(r"[^\s:]*+(?: talk)?:\S")


def page_title(target: str) -> str:
    """Normalise a title as a wiki does."""
    title = normalise(target.replace("_", " "))
    return title[:1].upper() + title[1:]


def linked_article(value: str) -> str:
    """Return the article that a mark leads to. It is empty for any other kind of mark or page."""
    if _PLAIN_TITLE.fullmatch(value):
        return value[0].upper() + value[1:].replace("_", " ")
    if value.startswith((TOOLTIP, SWATCH)) or _NAMESPACE.match(value):
        return ""
    return page_title(value.partition("#")[0])


def links_in(marked: str, text: str, offset: int) -> list[Link]:
    """Place the links of a block, whose `text` stands at `offset` in the document."""
    links = []
    end = 0
    for before, value, shown in marks_in(marked):
        start = text.find(shown, end)
        if start < 0 or shown != shown.strip():
            shown = normalise(shown)
            start = text.find(shown, end)
        if shown and shown in before:  # The same words can stand unlinked just before the link.
            for _ in range(before.count(shown)):
                start = text.find(shown, start + len(shown)) if start >= 0 else start
        if shown and start >= 0:
            end = start + len(shown)
            if target := linked_article(value):
                links.append(Link(offset + start, offset + end, target))
    return links
