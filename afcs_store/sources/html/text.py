"""The text of an HTML element, with its line breaks, superscripts, fractions and formulas."""

import re

from selectolax.lexbor import LexborNode

from afcs_store.document.holes import hole
from afcs_store.document.limits import check_nesting
from afcs_store.document.text import join_lines, names, normalise, subscript, superscript
from afcs_store.sources.html.tree import parse_tree, shown_classes

BREAK = "\u2028"
"""Stands for the end of a line. Like any white space, it normalises to a space."""

BLOCK_TAGS = names(
    """address, article, aside, blockquote, body, caption, center, dd, details, div, dl, dt,
    fieldset, figcaption, figure, form, h1, h2, h3, h4, h5, h6, header, hgroup, hr, li, main, ol,
    p, pre, section, summary, table, tbody, tfoot, thead, tr, ul"""
)
_FRACTIONS = frozenset({"frac", "sfrac"})
_TEX_STYLE = re.compile(r"\{\\(?:display|text)style (.*)\}", re.DOTALL)
_PLACING = re.compile(r"(?:Gold|Silver|Bronze) medal.*|(?:First|Second|Third|1st|2nd|3rd) place.*")
_NOTE_MARK = re.compile(r"\s*\[[^\[\]]{1,30}\]\s*")


def fragment_text(html: str) -> str:
    body = parse_tree(f"<body>{html}").body
    return cell_text(body, 0) if body else ""


def cell_text(node: LexborNode, depth: int) -> str:
    text = raw_text(node, depth)
    return join_lines(text.split(BREAK)) if BREAK in text else normalise(text)


def line_text(node: LexborNode, depth: int) -> str:
    return normalise(raw_text(node, depth))


def raw_text(node: LexborNode, depth: int) -> str:
    """Of what is shown inside an element, before normalising."""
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
    if classes:
        if "mwe-math-element" in classes:
            return _formula(node.css_first("math"))
        if not _FRACTIONS.isdisjoint(classes):
            return _fraction(node, depth)
    if tag in _SPECIAL:
        return _special_text(node, tag, depth)
    text = raw_text(node, depth)
    return f"{BREAK}{text}{BREAK}" if tag in BLOCK_TAGS else text


_SPECIAL = frozenset({"br", "img", "math", "sup", "sub", "td", "th", "q"})
_MEANINGFUL_ICONS = {
    "yes": "Yes",
    "no": "No",
    "green tick": "Yes",
    "red x": "No",
    "increase": "▲",
    "decrease": "▼",
    "positive decrease": "▼",
    "negative increase": "▲",
}


def _special_text(node: LexborNode, tag: str, depth: int) -> str:
    match tag:
        case "br":
            return BREAK
        case "img":
            alt = node.attrs.get("alt") or ""
            return f"{alt} " if _PLACING.fullmatch(alt) else _MEANINGFUL_ICONS.get(alt.lower(), "")
        case "math":
            return _formula(node)
        case "sup":
            text = raw_text(node, depth)
            return "" if _NOTE_MARK.fullmatch(text) else _padded(text, superscript(text))
        case "sub":
            text = raw_text(node, depth)
            return _padded(text, subscript(text))
        case "q":
            return f'"{raw_text(node, depth)}"'
        case _:
            return f" {raw_text(node, depth)} "


def _padded(original: str, text: str) -> str:
    return text + " " if original[-1:].isspace() else text


def _formula(math: LexborNode | None) -> str:
    if math is None:
        return hole("math")
    tex = math.attrs.get("alttext") or math.text()
    styled = _TEX_STYLE.fullmatch(tex)
    return f"${(styled[1] if styled else tex).strip()}$"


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
