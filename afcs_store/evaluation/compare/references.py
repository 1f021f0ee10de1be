"""The facts to look for in a document: a gold file's, or those that a recipe found."""

import re
from collections.abc import Iterable, Iterator, Sequence
from html import unescape
from typing import NamedTuple

from afcs_store.document.rows import LINE_BREAK
from afcs_store.evaluation.compare.rule import Cell, Grid, Target, Text, is_bare, near
from afcs_store.evaluation.compare.statements import statements
from afcs_store.evaluation.gold import GoldEntry, Passage
from afcs_store.evaluation.matching import stems
from afcs_store.synthesis.english import MONTHS
from afcs_store.synthesis.ledger import Ledger, grouped

KINDS = ("list or table", "secondary entity", "exact date")
SELDOM = 2
"""The most statements of a document that name a secondary entity."""
UNCHECKABLE = Target(value=())

_BETWEEN_VALUES = re.compile(rf"\([^()]*\)|[\n;]|\s\s|{LINE_BREAK}")
"""What is in brackets is a note, such as an age, and means nothing alone."""
_NAME = re.compile(r"(?:[Tt]he )?[A-ZÀ-ÖØ-Þ]\D*")


class Reference(NamedTuple):
    target: Target
    about: str
    """Its question, its statement or its place in a table, for a reader."""
    value: str
    is_listed: bool = False


class Source:
    """A source document, against which reference facts are checked."""

    def __init__(self, title: str, text: str, language: str) -> None:
        self.title = frozenset(stems(title))
        self.text = Text(statements(f"{title}\n{text}", language))

    def checkable(self, references: Iterable[Reference]) -> tuple[list[Reference], int]:
        """The distinct facts that the rule finds in the source itself, and how many it does not."""
        given = list(references)
        kept = [r for r in given if next(self.text.covering(r.target), None) is not None]
        return list({each.target: each for each in kept}.values()), len(given) - len(kept)

    def kinds(self, reference: Reference) -> list[str]:
        value = reference.target.value
        is_date = not set(value).isdisjoint(MONTHS) and any(s.isdigit() for s in value if not s[2:])
        is_other_name = _NAME.fullmatch(reference.value) and not self.title.issuperset(value)
        is_secondary = is_other_name and len(list(self.text.holding(value))) <= SELDOM
        flags = (reference.is_listed, is_secondary, is_date)
        return [kind for kind, flag in zip(KINDS, flags, strict=True) if flag]

    def tied(self, value: str, about: str) -> Target:
        """A value with those words of its question or subject that the source has near it."""
        own = stems(value)
        words = frozenset(stems(about)).difference(own)
        places = (near(self.text.statements[at], words) for at in self.text.holding(own))
        cues = max((each - self.title for each in places), key=len, default=frozenset[str]())
        if self.title.issuperset(own):  # any heading has this value, so only cues can tie it
            return Target(value=own, cues=cues) if cues else UNCHECKABLE
        is_about_title = words & self.title or not cues
        title = self.title.difference(own) if is_about_title else frozenset()
        return Target(value=own, title=title, cues=cues)


def from_gold(passage: Passage, source: Source) -> Iterator[Reference]:
    for wanted in passage.gold or ():
        yield _from_entry(wanted, source)
    rows = [[unescape(cell) for cell in row] for row in passage.grid or () if row]
    if passage.is_infobox:
        for label, *cells in rows:
            for value in (value for cell in cells for value in _values(cell)):
                yield Reference(source.tied(value, f"{passage.title} {label}"), label, value, True)
    elif rows:
        table = _Table(rows[0], rows[1:], source)
        for number, row in enumerate(table.rows):
            for column, cell in enumerate(row):
                yield from (table.reference(number, column, value) for value in _values(cell))


def from_facts(ledger: Ledger, source: Source) -> Iterator[Reference]:
    """A recipe's supported facts as references. One from a table is tied to its row."""
    cells: dict[int, tuple[_Table, int]] = {}
    for places in grouped(ledger.places.values(), lambda place: place.unit.start).values():
        if places[0].unit.section_type == "table":
            table = _Table(places[0].unit.header, [list(place.cells) for place in places], source)
            cells |= {place.id: (table, number) for number, place in enumerate(places)}
    for fact in ledger.supported:
        is_listed = not ledger.place(fact).unit.is_prose
        home, number = cells.get(fact.segment_id, (None, 0))
        if home and (column := home.column_of(number, fact.value)) is not None:
            yield home.reference(number, column, fact.value)
        else:
            about = f"{fact.subject} {fact.predicate}"
            yield Reference(source.tied(fact.value, about), about, fact.value, is_listed)


def _from_entry(wanted: GoldEntry, source: Source) -> Reference:
    about = wanted.question or wanted.statement or ""
    if wanted.answer is None:
        return Reference(Target(value=stems(about)), "", about)
    # Of `subject | relation | object`, the relation is a label that no text need use.
    subject = about.partition(" | ")[0]
    target = source.tied(str(wanted.answer), subject)
    if wanted.question and not target.cues:  # any mention of its answer would count
        target = UNCHECKABLE
    return Reference(target, about, str(wanted.answer))


def _values(cell: str) -> list[str]:
    return [value.strip() for value in _BETWEEN_VALUES.split(cell) if stems(value)]


class _Table:
    def __init__(self, header: Sequence[str], rows: list[list[str]], source: Source) -> None:
        width = max(map(len, (header, *rows)))
        self._header, *self.rows = ([*row, *[""] * (width - len(row))] for row in (header, *rows))
        # A row goes by the first value of a cell, such as a name without its note.
        firsts = ([next(iter(_values(cell)), "") for cell in row] for row in self.rows)
        self._grid = Grid([[stems(value) for value in row] for row in firsts])
        self._source = source

    def column_of(self, number: int, value: str) -> int | None:
        """The shortest cell of a row that holds a value."""
        wanted, row = set(stems(value)), self.rows[number]
        holding = (at for at, cell in enumerate(row) if wanted.issubset(stems(cell)))
        return min(holding, key=lambda at: len(row[at]), default=None)

    def reference(self, number: int, column: int, value: str) -> Reference:
        label, own = self._header[column], stems(value)
        about = f"{label} in {' | '.join(self.rows[number])}"
        if sum(map(bool, self._grid.rows[number])) < 2:  # a list in all but name
            return Reference(self._source.tied(value, ""), about, value, True)
        cues = frozenset(stems(label) if is_bare(own) else ())
        target = Target(value=own, cues=cues, cell=Cell(self._grid, number, column))
        return Reference(target, about, value, True)
