"""The text of an HTML element, with its line breaks, superscripts, fractions and marks."""

import re
from html import unescape
from urllib.parse import unquote

import msgspec
from selectolax.lexbor import LexborNode

from afcs_store.document.keys import background
from afcs_store.document.limits import check_nesting
from afcs_store.document.marks import ICON, OPEN, PICTURE, STRUCK, SWATCH, TOOLTIP, mark, unmarked
from afcs_store.document.text import join_lines, names, normalise, subscript, superscript
from afcs_store.sources.html.formulas import formula
from afcs_store.sources.html.pictures import icon_names, picture_text
from afcs_store.sources.html.tree import parse_tree, shown_classes

BREAK = "\u2028"
"""Stands for the end of a line. Like any white space, it normalises to a space."""

BLOCK_TAGS = names(
    """address, article, aside, blockquote, body, caption, center, dd, details, div, dl, dt,
    fieldset, figcaption, figure, form, h1, h2, h3, h4, h5, h6, header, hgroup, hr, li, main, ol,
    p, pre, section, summary, table, tbody, tfoot, thead, tr, ul"""
)
_FRACTIONS = frozenset({"frac", "sfrac"})
PICTURE_CLASSES = frozenset({"thumb", "gallery"})
_SPECIAL_CLASSES = (
    _FRACTIONS | PICTURE_CLASSES | names("mwe-math-element, legend-color, explain, tooltip")
)
_SPECIAL = names("br, img, figure, math, abbr, acronym, sup, sub, td, th, q, del, s, strike")
_VARIANT = re.compile(r""""(?:twoway|oneway|disabled|filter)":.{0,200}?"t":("(?:[^"\\]|\\.)*+")""")
_TAG = re.compile(r"<[^<>]*>")
_NOTE_MARK = re.compile(r"\s*\[[^\[\]]{1,30}\]\s*")


def fragment_text(html: str) -> str:
    body = parse_tree(f"<body>{html}").body
    return cell_text(body, 0) if body else ""


def cell_text(node: LexborNode, depth: int) -> str:
    return as_cell(raw_text(node, depth))


def as_cell(raw: str) -> str:
    """Normalise the raw text of a cell. One that holds only icons gives their names."""
    text = join_lines(unmarked(raw).split(BREAK)) if BREAK in raw else normalise(raw)
    return text if text or ICON not in raw else join_lines(icon_names(raw))


def line_text(node: LexborNode, depth: int) -> str:
    return normalise(raw_text(node, depth))


def raw_text(node: LexborNode, depth: int) -> str:
    """Return what is shown inside an element, with marks and not yet normalised."""
    check_nesting(depth)
    parts = []
    for child in node.iter(include_text=True):
        tag = child.tag or "-comment"
        if tag == "-text":
            parts.append(child.text_content or "")
        elif (classes := shown_classes(child, tag)) is not None:
            parts.append(element_text(child, tag, classes, depth + 1))
    return "".join(parts)


def element_text(node: LexborNode, tag: str, classes: frozenset[str], depth: int) -> str:
    if classes and not _SPECIAL_CLASSES.isdisjoint(classes):
        return _classed_text(node, classes, depth)
    if tag in _SPECIAL:
        return _special_text(node, tag, depth)
    text = raw_text(node, depth)
    if tag == "a":
        return _link(node, text)
    if tag == "span" and not text.strip():
        return _blank_span(node, text)
    return f"{BREAK}{text}{BREAK}" if tag in BLOCK_TAGS else text


def _classed_text(node: LexborNode, classes: frozenset[str], depth: int) -> str:
    if "mwe-math-element" in classes:
        return formula(node.css_first("math"), depth)
    if not _FRACTIONS.isdisjoint(classes):
        return _fraction(node, depth)
    if not PICTURE_CLASSES.isdisjoint(classes):
        return mark(PICTURE, "")
    text = raw_text(node, depth)
    if "legend-color" in classes:
        return mark(SWATCH + background(node.attrs.get("style") or ""), text)
    return _tooltip(node, text)


def _special_text(node: LexborNode, tag: str, depth: int) -> str:
    match tag:
        case "br":
            return BREAK
        case "img":
            return picture_text(node)
        case "figure":
            return mark(PICTURE, "")
        case "del" | "s" | "strike":
            return mark(STRUCK, "")
        case "math":
            return formula(node, depth)
        case "abbr" | "acronym":
            return _tooltip(node, raw_text(node, depth))
        case "sup":
            text = unmarked(raw_text(node, depth))
            before = node.prev.text() if node.prev and len(text) == 1 else ""
            return (
                ""
                if _NOTE_MARK.fullmatch(text)
                else _padded(text, superscript(text, normalise(before)))
            )
        case "sub":
            text = raw_text(node, depth)
            return _padded(text, subscript(text))
        case "q":
            return f'"{raw_text(node, depth)}"'
        case _:
            return f" {raw_text(node, depth)} "


def _link(node: LexborNode, text: str) -> str:
    """Mark a link to another page of a wiki, as Parsoid or a wiki's skin writes it."""
    attributes = node.attrs
    href = attributes.get("href") or ""
    folder = "./" if attributes.get("rel") == "mw:WikiLink" else "/wiki/"
    if OPEN in text or not href.startswith(folder):
        return text
    target = href[len(folder) :].partition("?")[0]
    return mark(unquote(target) if "%" in target else target, text)


def _tooltip(node: LexborNode, text: str) -> str:
    title = node.attrs.get("title")
    return mark(TOOLTIP + title, unmarked(text)) if title else text


def _blank_span(node: LexborNode, text: str) -> str:
    """It can be a colour swatch, or a word that Parsoid keeps in each script of a language."""
    attributes = node.attrs
    if variants := attributes.get("data-mw-variant"):
        shown = _VARIANT.search(variants)
        return unescape(_TAG.sub("", msgspec.json.decode(shown[1], type=str))) if shown else ""
    style = attributes.get("style")
    colour = style and background(style)
    return mark(SWATCH + colour, text) if colour else text


def _padded(original: str, text: str) -> str:
    return text + " " if original[-1:].isspace() else text


def _fraction(node: LexborNode, depth: int) -> str:
    """A whole number is set apart from its fraction: 1 1/2 is not 11/2."""
    top, bottom = node.css_first(".num, sup"), node.css_first(".den, sub")
    if top is None or bottom is None:
        return raw_text(node, depth)
    whole = normalise(node.text()).removesuffix(normalise(bottom.text())).rstrip("⁄/ ")
    whole = whole.removesuffix(normalise(top.text())).rstrip("+ ")
    numerator, denominator = (_grouped(line_text(part, depth + 1)) for part in (top, bottom))
    before = node.prev
    gap = " " if whole or (before and before.text()[-1:].isdigit()) else ""
    return f"{whole}{gap}{numerator}/{denominator}"


def _grouped(term: str) -> str:
    return f"({term})" if any(sign in term for sign in " +−") else term
