"""Parses HTML, and tells which elements to pass over: apparatus, navigation and hidden text."""

import re
from functools import lru_cache
from itertools import accumulate

from selectolax.lexbor import LexborHTMLParser, LexborNode

from afcs_store.document.limits import NESTING, check_nesting
from afcs_store.document.text import names

_TAGS = names(
    """-comment, head, style, script, noscript, template, link, meta, nav, footer, button, input,
    select, textarea, svg, iframe, object, audio, video, canvas, map, rt, rp, ref"""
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
_STRETCH, _SAMPLED = 1000, 8
"""Characters, and one of how many such stretches is looked at."""
_SLACK = 30
"""Counting overstates the depth, since the parser closes much that authors leave open."""


def parse_tree(html: str) -> LexborHTMLParser:
    """Parse HTML, unless it is nested so deep that the parser would take minutes."""
    if _may_be_deep(html):
        depths = accumulate(map(_STEPS.__getitem__, _TAG.findall(html)))
        check_nesting(max(depths, default=0) // _SLACK)
    return LexborHTMLParser(html)


def _may_be_deep(html: str) -> bool:
    """Estimate the depth from a sample of the page, which is much quicker than finding each tag."""
    depth = 0
    for start in range(0, len(html), _STRETCH * _SAMPLED):
        part = html[start : start + _STRETCH]
        depth = max(0, depth + part.count("<") - 2 * part.count("</") - part.count("<link"))
        if depth * _SAMPLED > _SLACK * NESTING:
            return True
    return False


@lru_cache(maxsize=4096)
def _shown(written: str, tag: str) -> frozenset[str] | None:
    classes = frozenset(written.split())
    hiding = classes & _CLASSES
    # Documentation sites use two of MediaWiki's class names for ordinary links and warnings.
    is_link = tag == "a" and hiding == {"reference"}
    is_warning = "admonition" in classes and hiding == {"error"}
    return classes if not hiding or is_link or is_warning else None


def shown_classes(node: LexborNode, tag: str) -> frozenset[str] | None:
    """Return an element's classes, or None if it is to be passed over."""
    if tag in _TAGS:
        return None
    attributes = node.attrs
    written = attributes.get("class")
    classes = _shown(written, tag) if written else _NONE
    if classes is None or (tag == "span" and node.id == "coordinates"):
        return None  # These coordinates are a copy of the infobox's, shown beside the title.
    style = attributes.get("style")
    # A collapsed list is one click from view, so it counts as shown.
    if style and _NOT_DISPLAYED.search(style) and classes.isdisjoint(_COLLAPSED):
        return None
    return classes
