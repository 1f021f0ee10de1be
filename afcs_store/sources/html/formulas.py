"""Writes MathML as TeX between dollar signs, as every reader writes a formula."""

import re

from selectolax.lexbor import LexborNode

from afcs_store.document.holes import hole
from afcs_store.document.limits import check_nesting

_TEX_STYLE = re.compile(r"\{\\(?:display|text)style (.*)\}", re.DOTALL)
_SHAPES = {
    "msup": "{0}^{{{1}}}",
    "msub": "{0}_{{{1}}}",
    "msubsup": "{0}_{{{1}}}^{{{2}}}",
    "mover": r"\overset{{{1}}}{{{0}}}",
    "munder": r"\underset{{{1}}}{{{0}}}",
    "munderover": "{0}_{{{1}}}^{{{2}}}",
    "mfrac": r"\frac{{{0}}}{{{1}}}",
    "mroot": r"\sqrt[{1}]{{{0}}}",
}
_RUNS = {
    "msqrt": (r"\sqrt{", "", "}"),
    "mfenced": ("(", ", ", ")"),
    "mtable": (r"\begin{matrix}", r" \\ ", r"\end{matrix}"),
    "mtr": ("", " & ", ""),
}
_UNSHOWN = ("annotation", "annotation-xml", "mphantom", "-comment", None)


def formula(math: LexborNode | None, depth: int) -> str:
    """Use the author's own TeX where the element carries it."""
    if math is None or (math.css_first("mmultiscripts") and not _own_tex(math)):
        return hole("math")
    tex = _own_tex(math) or _tex(math, depth)
    styled = _TEX_STYLE.fullmatch(tex.strip())
    return f"${(styled[1] if styled else tex).strip()}$"


def _own_tex(math: LexborNode) -> str:
    if alttext := math.attrs.get("alttext"):
        return alttext
    annotation = math.css_first('annotation[encoding*="tex" i]')
    return annotation.text() if annotation else ""


def _tex(node: LexborNode, depth: int) -> str:
    check_nesting(depth)
    tag = node.tag or ""
    children = [child for child in node.iter() if child.tag not in _UNSHOWN]
    if not children:
        return node.text(deep=False).strip()
    parts = [_tex(child, depth + 1) for child in children]
    if tag in _SHAPES:
        is_compound = tag.startswith("ms") and children[0].tag == "mrow"
        return _SHAPES[tag].format(
            f"{{{parts[0]}}}" if is_compound else parts[0], *parts[1:], "", ""
        )
    opening, gap, closing = _RUNS.get(tag, ("", "", ""))
    return opening + gap.join(parts) + closing
