"""Finds the keys that a page gives for its tables: in swatches, small tables and notes."""

import re
from collections.abc import Sequence
from functools import lru_cache

from afcs_store.document.blocks import Key
from afcs_store.document.marks import OPEN, SWATCH, marks_in, unmarked
from afcs_store.document.text import lowered, normalise

RAISED = r"[⁰¹²³⁴-⁹]{1,2}|\^[A-Za-z]|\^\(\w{1,2}(?:, ?\w{1,2})*\)"
"""A pattern for what can be a note's mark."""
NAMES_A_KEY = re.compile(r"(?:table |colou?r )?(?:keys?|l[eé]gende?|leyenda|legenda)\b", re.I)

_SYMBOL = r"[*†‡§¶♦◊♠♣♥★☆]{1,3}"
_NOTE = re.compile(rf"(?:^|(?<= ))({RAISED}|{_SYMBOL})(?: ?[=:–—-] ?| |(?=[^\W\d]{{3}}))")
_EQUATION = re.compile(r"(?:^|(?<=[;,:·] ))([^\s=]{1,6}) ?= ?([^\W\d][^;,=·]*)(?![^;,·])")
_NOTES_HEADING = re.compile(r"(?:notes?|key|legend):? ", re.IGNORECASE)
_SHORT_HEX = re.compile(r"#([0-9a-f])([0-9a-f])([0-9a-f])")
_BACKGROUND = re.compile(r"background(?:-color)?\s*:\s*(#?\w+(?:\([^()]*\))?)", re.IGNORECASE)
_NO_COLOURS = ("none", "transparent", "inherit")
_CODE = re.compile(r"note \w+|(?![0-9]+$)(?:[^\sa-z]{1,5}|\S{1,3})|(?i:bold|italics?)")
_LONGEST_COLOUR = 12
_LONGEST_OPENING = 20


@lru_cache(maxsize=1024)
def background(style: str, bgcolor: str = "") -> str:
    """Read an element's colour from its attributes, in one spelling for each colour."""
    declared = _BACKGROUND.search(style)
    colour = (declared[1] if declared else bgcolor).lower().replace(" ", "")
    if short := _SHORT_HEX.fullmatch(colour):
        colour = "".join(2 * digit for digit in short.groups())
    return "" if colour in _NO_COLOURS else colour.removeprefix("#")


def swatch_keys(marked: str) -> list[Key]:
    """Read a line of colour swatches, each followed by its meaning. Other text gives none."""
    opening, *entries = marked.split(OPEN + SWATCH)
    if len(normalise(opening)) > _LONGEST_OPENING:
        return []
    keys = []
    for entry in entries:
        for _, colour, symbol in marks_in(OPEN + entry):
            meaning = normalise(OPEN + entry).removeprefix(symbol := normalise(symbol))
            keys.append(Key(symbol, meaning.strip(" ;,·=–-"), unmarked(colour)))
            break
    return [key for key in keys if key.meaning]


def note_keys(text: str) -> list[Key]:
    """Read a line such as `† Died in office. ² An estimate.` or `W = Won; L = Lost`."""
    if heading := _NOTES_HEADING.match(text):
        text = text[heading.end() :]
    if not _NOTE.match(text):
        pairs = _EQUATION.findall(text) if "=" in text else []
    else:
        pieces = _NOTE.split(text)
        pairs = list(zip(pieces[1::2], pieces[2::2], strict=True))
    return [Key(note_name(symbol), meaning.strip(" ;,·")) for symbol, meaning in pairs if meaning]


def note_name(symbol: str) -> str:
    """Spell out a raised mark, so that it reads as neither an exponent nor a letter of a word."""
    return f"note {lowered(symbol).strip('^()')}" if re.fullmatch(RAISED, symbol) else symbol


def row_keys(cells: Sequence[tuple[str, str]]) -> list[Key]:
    """Read a row of texts and colours as symbols with their meanings. Other rows give none."""
    cells = [cell for cell in cells if any(cell)]
    if len(cells) == 1 and all(cells[0]):
        return [Key("", *cells[0])]
    if len(cells) % 2:
        return []
    pairs = zip(cells[::2], cells[1::2], strict=True)
    keys = [Key(note_name(symbol), text, colour) for (symbol, colour), (text, _) in pairs]
    return keys if all(map(_could_be_key, keys)) else []


def _could_be_key(key: Key) -> bool:
    is_short = _CODE.fullmatch(key.symbol) or (key.colour and len(key.symbol) <= _LONGEST_COLOUR)
    is_words = len(key.meaning) > len(key.symbol) and any(map(str.isalpha, key.meaning))
    return bool(is_short) and is_words
