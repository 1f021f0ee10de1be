"""The patterns of a plan, and how code fills them for a row.

    D: [@B] scored {@D <goal/goals>} in the @A season.
    row 2, B-M: In @^, the record high in [Ormby] is {@*.1 °C}.
    @E RU = runners-up

`@B` is the cell in column B, `@B.1` its first part, and `@0` the row's labels. In a pattern for
several columns, `@*` is each one's cell and `@^` its header. `@B.lower` begins with a small letter.
A line with `=` spells out a code.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import product
from string import ascii_uppercase

from afcs_store.document.rows import LINE_BREAK
from afcs_store.synthesis.afcs import lines
from afcs_store.synthesis.afcs.alignment import has_value
from afcs_store.synthesis.afcs.lines import Marked
from afcs_store.synthesis.ledger import Place
from afcs_store.synthesis.records import Plan

LETTERS = [*ascii_uppercase, *map("".join, product(ascii_uppercase, repeat=2))]
INDEXES = {letter: index for index, letter in enumerate(LETTERS)}

_NAME = r"[A-Z]{1,2}|[0*^]"
PLACEHOLDER = re.compile(rf"@({_NAME})(?:\.([1-9]))?(?:\.lower)?")
CODE = re.compile(rf"@({_NAME}) (.+?) = (.+)")
_GAP = re.compile(rf"{PLACEHOLDER.pattern}|<([^<>/@\[\]{{}}\0]*)/([^<>/@\[\]{{}}\0]*)>")
_FORMS = re.compile(r"<[^<>]*/[^<>]*>")
_PARTS = re.compile(rf"{LINE_BREAK}|\s*[()（）]\s*")


class UnfitError(Exception):
    """A row lacks a cell, or a part of one, that a pattern needs."""


@dataclass(frozen=True)
class Pattern:
    plan: Plan

    @staticmethod
    @lru_cache(10_000)
    def of(plan: Plan) -> "Pattern":
        return Pattern(plan)

    @property
    def text(self) -> str:
        return self.plan.statement or ""

    @cached_property
    def is_for_any_column(self) -> bool:
        return any(match[1] in "*^" for match in PLACEHOLDER.finditer(self.text))

    @cached_property
    def codes(self) -> Mapping[tuple[str, str], str]:
        """What each code stands for, by its column's name and itself."""
        matches = filter(None, map(CODE.fullmatch, self.plan.codes))
        return {(match[1], match[2]): match[3] for match in matches}

    def fact(self, place: Place, column: int) -> Marked | None:
        """Raises `UnfitError`. The marks are read first, so that no cell can move them."""
        assert self._stretches is not None
        filled = self.fill("\0".join(self._stretches[:5]), place, column).split("\0")
        return lines.Stretches._make([*filled, self._stretches.subject_first]).marked()

    def fill(self, text: str, place: Place, column: int) -> str:
        """Raises `UnfitError`. `<one/many>` follows the placeholder before it."""
        last = ""

        def gap(match: re.Match[str]) -> str:
            nonlocal last
            if match[1] is None:
                return match[3] if last == "1" else match[4]
            last = self._value(match[1], match[2], place, column)
            opens = not text[: match.start()].strip("\0")
            return _lowered(last) if match[0].endswith(".lower") and not opens else last

        return _GAP.sub(gap, text)

    def shape(self, place: Place, column: int) -> object:
        """Equal for rows that read alike in this pattern, so that one can be verified for all."""
        cells = place.cells
        used = (column, *self.plan.key_columns)
        repeats = [at > 0 and cells[at] == cells[at - 1] and not cells[at].isdigit() for at in used]
        labels = place.segment.labels if "@0" in self.text else ()
        return labels, *repeats, *(_shape(cells[at]) for at in used)

    @cached_property
    def _stretches(self) -> lines.Stretches | None:
        return lines.cut(self.text)

    def _value(self, name: str, part: str | None, place: Place, column: int) -> str:
        index = INDEXES.get(name, column)
        if name == "0":
            text = ", ".join(place.segment.labels)
        else:
            texts = place.context.header if name == "^" else place.cells
            text = texts[index] if index < len(texts) else ""
        if part:
            text = _nth([each for each in _PARTS.split(text) if each], int(part) - 1)
        own_name = LETTERS[index] if name == "*" else name
        text = self.codes.get((name, text)) or self.codes.get((own_name, text), text)
        if not has_value(text):
            raise UnfitError
        return text.replace(LINE_BREAK, ", ")


def has_bad_forms(text: str) -> bool:
    """Whether a `<one/many>` has more forms than two, or a mark or placeholder inside."""
    return not all(map(_GAP.fullmatch, _FORMS.findall(text)))


@lru_cache(10_000)
def named_columns(text: str, column: int) -> tuple[int, ...]:
    """The parts of a row that a pattern names, as `rows` counts them."""
    names = {match[1] for match in PLACEHOLDER.finditer(text)} - {"^"}
    return tuple(sorted({0 if name == "0" else INDEXES.get(name, column) + 1 for name in names}))


def _lowered(cell: str) -> str:
    """Only the first capital goes, and not that of a word such as "DVD", "X" or "McCoy"."""
    word = cell.partition(" ")[0]
    return cell[0].lower() + cell[1:] if word[1:].islower() else cell


def _nth(parts: Sequence[str], index: int) -> str:
    return parts[index] if index < len(parts) else ""


@lru_cache(10_000)
def _shape(cell: str) -> object:
    """A code is a shape of its own, since each has to be spelled out."""
    if len(cell) <= 3 and cell.isupper():
        return cell
    kinds = (any(map(str.isdigit, cell)), any(map(str.isalpha, cell)))
    return *kinds, cell == "1", len(cell) > 80, min(len(_PARTS.findall(cell)), 3)
