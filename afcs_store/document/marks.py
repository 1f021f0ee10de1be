"""Inline marks, which carry links, tooltips, swatches and pictures from a reader to the layout.

A block's `text` never holds a mark, so marks change no hash. Its `marked` is the same text before
it was normalised, with the marks still in. They are written with Unicode noncharacters.
"""

import re
from collections.abc import Iterator

OPEN, MIDDLE, CLOSE = "\ufdd0", "\ufdd1", "\ufdd2"
TOOLTIP, SWATCH, ICON, PICTURE, STRUCK = "\ufdd3", "\ufdd4", "\ufdd5", "\ufdd6", "\ufdd7"
"""These open the value of a mark that is not a link."""

_OPENING = re.compile(f"{OPEN}[^{OPEN}{MIDDLE}]*+{MIDDLE}")
_MARK = re.compile(f"{OPEN}([^{OPEN}{MIDDLE}]*+){MIDDLE}([^{OPEN}{CLOSE}]*+){CLOSE}")


def mark(value: str, text: str) -> str:
    """Attach a link's target, or a value with one of the prefixes above, to some text."""
    return f"{OPEN}{value}{MIDDLE}{text}{CLOSE}"


def unmarked(text: str) -> str:
    return "".join(_OPENING.split(text)).replace(CLOSE, "") if OPEN in text else text


def if_marked(text: str) -> str:
    """Return the text if it holds a mark, and otherwise nothing."""
    return text if OPEN in text else ""


def marks_in(marked: str) -> Iterator[tuple[str, str, str]]:
    """Yield the text before each mark, the mark's value, and its own text."""
    pieces = iter(_MARK.split(marked))
    return zip(pieces, pieces, pieces, strict=False)
