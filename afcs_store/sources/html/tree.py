"""Parses HTML, and tells which elements to pass over: apparatus, navigation and hidden text."""

import re
from functools import lru_cache
from itertools import accumulate

from selectolax.lexbor import LexborHTMLParser, LexborNode

from afcs_store.document.limits import NESTING, check_nesting
from afcs_store.document.text import names

_TAGS = names(
    """-comment, head, style, script, noscript, template, link, meta, nav, footer, button, input,
    select, textarea, svg, iframe, object, audio, video, canvas, map, rt, rp, ref, del, s,
    strike"""
)
_CLASSES = names(
    """reference, mw-ref, references, reflist, refbegin, mw-references-wrap, mw-cite-backlink,
    navbox, navbox-styles, vertical-navbox, navbar, sidebar, succession-box, authority-control,
    hatnote, dablink, rellink, shortdescription, metadata, ambox, ombox, tmbox, mbox-small,
    side-box, sistersitebox, portalbox, portal-bar, noprint, Inline-Template, mw-editsection,
    mw-jump-link, toc, catlinks, printfooter, sortkey, sr-only, mw-empty-elt, error,
    mw-ext-cite-error, geo-nondefault, geo-multi-punct, mw-kartographer-map, locmap, mw-indicators,
    timeline-wrapper, ext-phonos-attribution, mw-valign-text-top, bandeau-container,
    bandeau-portail, navigation-not-searchable, navigation-only, navbox-container, headerlink,
    hash-link, footnote-reference, admonition-title, viewcode-link, katex-html"""
)
_NOT_DISPLAYED = re.compile(
    r"display\s*:\s*none|visibility\s*:\s*hidden|line-through", re.IGNORECASE
)
_COLLAPSED = frozenset({"mw-collapsible-content", "NavContent"})
_NONE: frozenset[str] = frozenset()
_NEED_NO_END = (
    "area|base|br|col|embed|hr|img|input|link|meta|source|track|wbr|path|use|rect|circle|mspace"
    "|p|li|dd|dt|tr|td|th|tbody|thead|tfoot|caption|option"
)
_TAG = re.compile(rf"<(/?+)(?!(?:{_NEED_NO_END})\b)[a-z][\w-]*+[\s>]", re.IGNORECASE | re.ASCII)
_STEPS = {"": 1, "/": -1}
_SLACK = 30
"""Counting overstates the depth, since the parser closes much that authors leave open."""


def parse_tree(html: str) -> LexborHTMLParser:
    """Parse HTML, unless it is nested so deep that the parser would take minutes."""
    if html.count("<") > _SLACK * NESTING:
        depths = accumulate(map(_STEPS.__getitem__, _TAG.findall(html)))
        check_nesting(max(depths, default=0) // _SLACK)
    return LexborHTMLParser(html)


@lru_cache(maxsize=4096)
def _split(classes: str) -> frozenset[str]:
    return frozenset(classes.split())


def shown_classes(node: LexborNode, tag: str) -> frozenset[str] | None:
    """Return an element's classes, or None if it is to be passed over."""
    if tag in _TAGS:
        return None
    attributes = node.attrs
    if tag == "span" and attributes.get("id") == "coordinates":
        return None  # A copy of the infobox's, which is shown beside the title.
    classes = _split(written) if (written := attributes.get("class")) else _NONE
    if not _CLASSES.isdisjoint(classes) and not _is_own_text(tag, classes):
        return None
    style = attributes.get("style")
    # A collapsed list is one click from view, so it counts as shown.
    if style and _NOT_DISPLAYED.search(style) and classes.isdisjoint(_COLLAPSED):
        return None
    return classes


def _is_own_text(tag: str, classes: frozenset[str]) -> bool:
    """Documentation sites use two of MediaWiki's class names for ordinary links and warnings."""
    return classes & _CLASSES == {"reference" if tag == "a" else "error"} and (
        tag == "a" or "admonition" in classes
    )
