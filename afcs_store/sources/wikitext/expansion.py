"""Replaces each template by what it shows, from the inside out, or by a hole."""

import re
from functools import lru_cache

from afcs_store.document.holes import hole
from afcs_store.document.limits import check_nesting, check_size
from afcs_store.sources.page import Identity
from afcs_store.sources.wikitext import (
    citations,
    dates,
    infobox,
    phrases,
    quantities,
    silent,
    tables,
)
from afcs_store.sources.wikitext.call import PIPE, Renderer, parse_call

_RENDERERS = (
    phrases.RENDERERS
    | dates.RENDERERS
    | quantities.RENDERERS
    | tables.RENDERERS
    | citations.RENDERERS
)
_FAMILIES = [
    (re.compile(names), renderer)
    for names, renderer in infobox.FAMILIES
    + phrases.FAMILIES
    + citations.FAMILIES
    + tables.FAMILIES
]
_LONGEST_NAME = 255
_BRACES = re.compile(r"(\{\{(?:[^{}]*+\}\})?|\}\})")
_COUNTRY_CODE = re.compile(r"[A-Z]{3}")


def expand(text: str, page: Identity) -> str:
    open_calls: list[list[str]] = []
    parts: list[str] = []
    for position, piece in enumerate(_BRACES.split(text.replace(PIPE, ""))):
        if position % 2 == 0:
            parts.append(piece)
        elif piece == "{{":
            open_calls.append(parts)
            check_nesting(len(open_calls))
            parts = []
        elif piece != "}}":
            parts.append(_render(piece[2:-2], page))
        elif open_calls:
            shown = _render("".join(parts), page)
            parts = open_calls.pop()
            parts.append(shown)
    unclosed = hole("unclosed template").join("".join(each) for each in [*open_calls, parts])
    return unclosed.replace(PIPE, "|")


def _render(inside: str, page: Identity) -> str:
    written, bar, arguments = inside.partition("|")
    function, colon, first = written.partition(":")
    if colon and function.strip().lower() != "template":
        written, arguments = function, f"|{first}{bar}{arguments}"
    else:
        written, arguments = first or written, bar + arguments
    name, renderer = _look_up(written[:_LONGEST_NAME])
    if renderer is silent.render:
        return ""
    shown = renderer(parse_call(name, arguments, page)) if renderer else None
    if shown is None:
        return hole(name)
    check_size(len(shown))
    return shown


@lru_cache(maxsize=8192)
def _look_up(written: str) -> tuple[str, Renderer | None]:
    name = " ".join(written.replace("_", " ").lower().split())
    if name in _RENDERERS:
        return name, _RENDERERS[name]
    if silent.is_silent(name):
        return name, silent.render
    if _COUNTRY_CODE.fullmatch(written.strip()):
        return name, phrases.country
    return name, next((renderer for names, renderer in _FAMILIES if names.fullmatch(name)), None)
