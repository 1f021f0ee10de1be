"""The mark that stands in a document's text where a reader could not render something."""

import re

_OPENING = "⟦missing: "
_HOLE = re.compile(_OPENING + "([^⟦⟧]*)⟧")
_UNSAFE = re.compile(r"[^\w#-]+")


def hole(name: str) -> str:
    """Punctuation is taken out of the name, so that it ends no sentence and is no markup."""
    return f"{_OPENING}{_UNSAFE.sub(' ', name[:60]).strip() or 'unnamed'}⟧"


def first_hole(text: str) -> str | None:
    found = _OPENING in text and _HOLE.search(text)
    return found[1] if found else None


def hole_names(text: str) -> list[str]:
    return _HOLE.findall(text)


def without_holes(text: str) -> str:
    return " ".join(_HOLE.sub("", text).split()) if _OPENING in text else text
