"""The values in a row, an infobox field or a list item, each with what identifies it."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from afcs_store.document.rows import LINE_BREAK, Cell, read_row
from afcs_store.hashing import number
from afcs_store.synthesis.ledger import Ledger, Place
from afcs_store.synthesis.records import Fact
from afcs_store.synthesis.terms import tokens, value_type

MAX_KEY_COLUMNS = 4
WIDE = 4
SENTENCE_WORDS = 10
"""From this length on, an item or a cell is read like prose."""

_HAS_VALUE = re.compile(r"[^\W_]|[✓✔✗✘]")
_NO_FACTS = re.compile(r"(?:refs?|references?|ref\(s\)|ref\.\(s\))\.?", re.IGNORECASE)
_MERE_HEADING = re.compile(
    r"(?:(?:personal|team|background|general|basic|career) )?(?:information|details|data)",
    re.IGNORECASE,
)
_NAMED = re.compile(r"[^\W\d][^:|]{0,30}: \S")
_TOTAL = re.compile(r"\b(?:(?:sub)?totals?|average|overall|sum)\b", re.IGNORECASE)


class Anchor(NamedTuple):
    """A key cell with its header, or a band, group or parent item with none."""

    label: str
    text: str

    def __str__(self) -> str:
        return f"{self.label} {self.text}".strip()


class Entry(NamedTuple):
    place: Place
    label: str
    cell: Cell
    anchors: tuple[Anchor, ...]
    evidence: tuple[int, int]
    slot: int
    """Equal for entries that one sentence pattern can word."""

    @property
    def value(self) -> str:
        return self.cell.text

    @property
    def is_sentence(self) -> bool:
        words = self.value.split()
        is_series = LINE_BREAK in self.value or 4 * self.value.count(", ") >= len(words)
        # A title or a citation is long too, but has few words of meaning in lower case.
        common = [t for t in tokens(self.value) if not t.is_name and not t.is_number]
        is_long = len(words) >= SENTENCE_WORDS and 3 * len(common) >= len(tokens(self.value))
        return not is_series and (is_long or (len(common) > 2 and self.value.endswith(".")))

    def fill(self, pattern: str) -> str:
        return pattern.format(*(anchor.text for anchor in self.anchors), value=self.value)


def key_columns(rows: Sequence[Place]) -> tuple[int, ...]:
    """The fewest leading columns that tell a table's rows apart, without mere row numbers."""
    if rows[0].unit.section_type != "table":
        return ()
    grid = [row.cells for row in rows]

    def is_mostly(kind: str, column: int) -> bool:
        return 2 * sum(value_type(cells[column]) == kind for cells in grid) > len(grid)

    def tells_apart(columns: Sequence[int]) -> bool:
        keys = {
            (row.segment.labels, *(cells[c] for c in columns))
            for row, cells in zip(rows, grid, strict=True)
        }
        return bool(columns) and len(keys) >= 0.9 * len(grid)

    width = len(grid[0])
    short = [c for c in range(width - 1) if all(len(cells[c]) <= 120 for cells in grid)]
    candidates = [c for c in short if any(cells[c] for cells in grid)][:MAX_KEY_COLUMNS]
    named = [c for c in candidates if not is_mostly("number", c)]
    for columns in (named, candidates):
        for count in range(1, len(columns) + 1):
            # A year alone can tell rows apart by chance; the name beside it is what a row is about.
            is_year = count == 1 < len(columns) and is_mostly("date", columns[0])
            needs_name = is_year and is_mostly("name", columns[1])
            if tells_apart(columns[:count]) and not needs_name:
                return tuple(columns[:count])
    return tuple(named or candidates[:1])


def entries(place: Place, key: tuple[int, ...]) -> list[Entry]:
    telling = (label for label in place.segment.labels if not _MERE_HEADING.fullmatch(label))
    labels = tuple(Anchor("", label) for label in telling)
    match place.unit.section_type:
        case "table" if len(place.context.header) > WIDE and not any(place.context.header):
            found = _headless_row(place, labels)
        case "table":
            found = _row(place, labels, key)
        case "infobox":
            found = _field(place, labels)
        case _:
            found = _item(place, labels)
    return [entry for entry in found if _HAS_VALUE.search(entry.value)]


def entry_of(fact: Fact, ledger: Ledger) -> Entry | None:
    """The entry that a fact was worded from, unless its table has been planned anew since."""
    plan = ledger.plans.get(fact.slot or 0)
    found = entries(ledger.place(fact), plan.key_columns) if plan else []
    return next((e for e in found if (e.slot, e.value) == (fact.slot, fact.value)), None)


def _row(place: Place, labels: tuple[Anchor, ...], key: tuple[int, ...]) -> Iterator[Entry]:
    cells, header = read_row(place.segment.text), place.context.header
    # Words repeated from the left are a span; a repeated number is just the same number.
    spanned = {
        column
        for column, (left, cell) in enumerate(pairwise(cells), start=1)
        if cell.text == left.text
        and (
            _TOTAL.search(cell.text) or "" != header[column] == header[column - 1] or column in key
        )
        and value_type(cell.text) != "number"
    }
    keys = [c for c in key if c not in spanned and _HAS_VALUE.search(cells[c].text)]
    # A total is no club or season, so it has no header and gets wording of its own.
    totals = {c: cells[c].text for c in keys if _TOTAL.search(cells[c].text)}
    for column, cell in enumerate(cells):
        if column in spanned or column in totals or _NO_FACTS.fullmatch(header[column]):
            continue
        others = [c for c in keys if c != column]
        anchors = (Anchor("" if c in totals else header[c], cells[c].text) for c in others)
        used = [cells[c] for c in (*others, column)]
        evidence = (min(cell.start for cell in used), max(cell.end for cell in used))
        shape = (len(cells), len(labels), others, list(totals.values()))
        slot = number(place.context_hash, column, shape)
        yield Entry(place, header[column], cell, (*labels, *anchors), evidence, slot)


def _headless_row(place: Place, labels: tuple[Anchor, ...]) -> Iterator[Entry]:
    """With no header to say what each cell is, all that a wide row states is its series."""
    first, *rest = read_row(place.segment.text)
    series = Cell(", ".join(cell.text for cell in rest if cell.text), rest[0].start, rest[-1].end)
    anchors = (*labels, Anchor("", first.text)) if first.text and series.text else labels
    value = series if series.text else first
    slot = number(place.context_hash, len(anchors))
    yield Entry(place, "", value, anchors, (first.start, value.end), slot)


def _field(place: Place, labels: tuple[Anchor, ...]) -> Iterator[Entry]:
    """Each line of a field is a value. "Born" can hold a name, a date and a place."""
    label, whole = read_row(place.segment.text)
    lines = list(_lines(place.segment.text, whole))
    if len(lines) > 1 and all(_NAMED.match(line.text) for line in lines):
        yield from _small_row(place, (*labels, Anchor("", label.text)), lines, label.start)
        return
    name = label.text
    if labels and value_type(name) == "date":  # years under a heading such as "Youth career"
        name, labels = labels[-1].text, (*labels[:-1], Anchor("", name))
    for index, line in enumerate(lines):
        shape = (place.segment.labels, min(index, 3), value_type(line.text))
        slot = number(place.context_hash, name, shape)
        yield Entry(place, name, line, labels, (label.start, line.end), slot)


def _lines(text: str, whole: Cell) -> Iterator[Cell]:
    start = whole.start
    for line in re.split(rf"{LINE_BREAK}(?!\()", text[whole.start : whole.end]):
        yield Cell(line.replace(r"\|", "|").replace(LINE_BREAK, " "), start, start + len(line))
        start += len(line) + len(LINE_BREAK)


def _small_row(
    place: Place, labels: tuple[Anchor, ...], lines: list[Cell], start: int
) -> Iterator[Entry]:
    """A field such as "Team: Osk · Apps: 3", in which a leading name says what the rest is of."""
    anchors = tuple(anchor for anchor in labels if anchor.text)
    first, *rest = (value_type(line.text.partition(": ")[2]) for line in lines)
    leads = first != "number" and set(rest) == {"number"}
    for index, line in enumerate(lines):
        name, _, value = line.text.partition(": ")
        cell = Cell(value, line.start + len(name) + 2, line.end)
        slot = number(place.context_hash, name, place.segment.labels, len(anchors))
        yield Entry(place, name, cell, anchors, (start, line.end), slot)
        if index == 0 and leads:
            anchors = (*anchors, Anchor(name, value))


def _item(place: Place, labels: tuple[Anchor, ...]) -> Iterator[Entry]:
    text = place.segment.text
    slot = number(place.context_hash, len(labels))
    yield Entry(place, "", Cell(text, 0, len(text)), labels, (0, len(text)), slot)
