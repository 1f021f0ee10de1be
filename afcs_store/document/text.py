"""The one normal form of text, so that a sentence hashes the same from every format."""

import re
import unicodedata
from collections.abc import Iterable

from afcs_store.document.marks import unmarked
from afcs_store.document.rows import LINE_BREAK

# Colour codes, controls, surrogates, soft hyphens, zero-width spaces and direction marks. The
# zero-width joiners stay, because Persian and the Indic scripts spell with them.
_INVISIBLE = re.compile(
    r"\x1b\[[0-9;]*m|"
    "[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\xad\u200b\u200e\u200f\u202a-\u202e"
    "\u2060\u2066-\u2069\ud800-\udfff\ufdd0-\ufdd7\ufeff]"
)
_SCRIPTABLE = "0123456789+-−=()"
_RAISED = str.maketrans(_SCRIPTABLE + "n", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁼⁽⁾ⁿ")
_LOWERED = str.maketrans(_SCRIPTABLE, "₀₁₂₃₄₅₆₇₈₉₊₋₋₌₍₎")
_ORDINAL_ENDINGS = frozenset(["st", "nd", "rd", "th", "er", "re", "ème", "o"])
_ORDINAL_LETTER = re.compile(r"[0-9IVX]e|\.a")
_UNRAISED = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹", "0123456789")


def visible(text: str) -> str:
    return _INVISIBLE.sub("", text)


def normalise(text: str) -> str:
    """One line in NFC, with single spaces and nothing invisible."""
    text = unmarked(text).strip()
    if "  " in text or not text.isprintable():
        text = " ".join(text.split())
        if not text.isprintable():
            text = visible(text).replace("\u200d–\u200d", "–")  # They only stop a line break.
            text = " ".join(text.split())
    return unicodedata.normalize("NFC", text)


def join_lines(lines: Iterable[str]) -> str:
    """The lines of one cell as one. A line that plainly carries on takes no mark."""
    parts: list[str] = []
    for line in filter(None, map(normalise, lines)):
        if parts:
            parts.append(" " if parts[-1][-1] in ",;:–" or line[0] in "(–" else LINE_BREAK)
        parts.append(line)
    return "".join(parts)


def superscript(text: str, before: str = "") -> str:
    """Keep a raised run apart from what it follows: 10⁶ is not 106."""
    text = normalise(text)
    is_ordinal = text in _ORDINAL_ENDINGS or _ORDINAL_LETTER.fullmatch(before[-1:] + text)
    if is_ordinal or not any(map(str.isalnum, text.strip("+-−") or "0")):
        return text
    if not text.strip(_SCRIPTABLE + "n"):
        return text.translate(_RAISED)
    return f"^{text}" if len(text) == 1 else f"^({text})"


def lowered(text: str) -> str:
    """Write raised digits as plain ones."""
    return text.translate(_UNRAISED)


def subscript(text: str) -> str:
    text = normalise(text)
    if not text.strip(_SCRIPTABLE):
        return text.translate(_LOWERED)
    return f"_{text}" if len(text) == 1 else f"_({text})"


def names(text: str) -> frozenset[str]:
    """Split a comma-separated list."""
    return frozenset(" ".join(name.split()) for name in text.split(","))
