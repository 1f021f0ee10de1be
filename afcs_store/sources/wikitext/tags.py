"""Deals with comments and the tags whose content is no wikitext, before anything else is read."""

import re
from html import unescape

from afcs_store.document.holes import hole

_DROPPED = "ref references gallery imagemap includeonly templatestyles templatedata indicator"
_UNRENDERED = "timeline graph score hiero mapframe maplink inputbox categorytree"
_FORMULAS = "math chem ce"
_CODE = "pre source syntaxhighlight"
_NAMES = f"{_DROPPED} {_UNRENDERED} {_FORMULAS} {_CODE} nowiki poem".split()
_OPENING = re.compile(rf"<(?:!--|(?i:({'|'.join(_NAMES)}))(?=[\s/>])([^<>]*+)>)")
_CLOSINGS = {name: re.compile(rf"</(?i:{name})\s*>") for name in _NAMES} | {"": re.compile("-->")}
_DROPPED_NAMES = frozenset(["", *_DROPPED.split()])
_ENTITIES = {ord(mark): f"&#{ord(mark)};" for mark in "&<>[]{}|=*#:;'!_\n"}


def without_extension_tags(text: str) -> str:
    parts: list[str] = []
    position = 0
    # Searching again for a closing tag that is known to be absent would take quadratic time.
    never_closed: set[str] = set()
    while opening := _OPENING.search(text, position):
        parts.append(text[position : opening.start()])
        name, attributes, position = (opening[1] or "").lower(), opening[2] or "", opening.end()
        if attributes.endswith("/") or name in never_closed:
            continue
        if closing := _CLOSINGS[name].search(text, position):
            if name not in _DROPPED_NAMES:
                parts.append(_rendered(name, attributes, text[position : closing.start()]))
            position = closing.end()
            if not name and parts[-1].endswith("\n") and text.startswith("\n", position):
                position += 1  # A comment on a line of its own does not end a paragraph.
        elif name:
            never_closed.add(name)
        else:
            position = len(text)
    return "".join([*parts, text[position:]])


def _rendered(name: str, attributes: str, content: str) -> str:
    if name == "poem":
        return without_extension_tags(content).strip().replace("\n", "<br>")
    if name in _UNRENDERED.split():
        return hole(name)
    if name in _FORMULAS.split():
        return f"${content.strip().translate(_ENTITIES)}$"
    literal = unescape(content).translate(_ENTITIES)
    return literal if name == "nowiki" or "inline" in attributes else f"<pre>{literal}</pre>"
