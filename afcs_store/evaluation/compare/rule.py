"""When a statement covers a reference fact: it has the value, and ties it to the right thing."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import ceil

from afcs_store.evaluation.compare.statements import Statement, by_stem
from afcs_store.synthesis.english import PRONOUN

VALUE_SHARE = 0.8
"""Of a value's stems, so that one of up to four must be there whole."""
LONGEST_KEY = 4
"""A cell of more stems is a remark, whose words name no row."""
ROW_REACH = 4
"""How many statements can follow the one that names a row, and still be about it."""

Stems = tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Grid:
    """The body of a table."""

    rows: Sequence[Sequence[Stems]]

    @cached_property
    def keys(self) -> set[str]:
        """The stems that could name some row."""
        cells = (cell for row in self.rows for cell in row if len(cell) <= LONGEST_KEY)
        return {stem for cell in cells if not is_bare(cell) for stem in cell}


@dataclass(frozen=True)
class Cell:
    grid: Grid
    row: int
    column: int


@dataclass(frozen=True, kw_only=True)
class Target:
    """A reference fact, as what a text must have."""

    value: Stems
    title: frozenset[str] = frozenset()
    """The sample must have one of these, anywhere: the fact is about the document's subject."""
    cues: frozenset[str] = frozenset()
    """Its other words, of which half must be near the value."""
    cell: Cell | None = None


class Text:
    """Statements, in an order, that facts are looked for in."""

    def __init__(self, statements: Iterable[Statement]) -> None:
        self.statements = list(statements)
        self._index = by_stem(self.statements)

    def holding(self, value: Stems) -> Iterator[int]:
        """The positions of the statements that have a value, in order."""
        hits = Counter(at for stem in set(value) for at in self._index.get(stem, ()))
        likely = sorted(at for at, count in hits.items() if count >= _needed(value))
        return (at for at in likely if has_value(self.statements[at].stems, value))

    def covering(self, target: Target) -> Iterator[int]:
        return (at for at in self.holding(target.value) if is_tied(self.statements[at], target))


def has_value(said: Stems, value: Stems) -> bool:
    """Its stems close together in any order, as a date's can be, and with every number."""
    wanted = set(value)
    numbers = {stem for stem in wanted if stem[0].isdigit()}
    width = len(value) if numbers == wanted else 2 * len(value)
    starts = (at for at, stem in enumerate(said) if stem in wanted)
    spans = (wanted.intersection(said[at : at + width]) for at in starts)
    return any(len(span) >= _needed(value) and span >= numbers for span in spans)


def is_bare(value: Stems) -> bool:
    """Whether it is numbers other than years, which could be the value of anything."""
    return all(stem[0].isdigit() and not _is_year(stem) for stem in value)


def near(statement: Statement, cues: frozenset[str]) -> frozenset[str]:
    """The cues that it has, with those before it if it plainly carries on from there."""
    found = cues.intersection(statement.stems) | cues & statement.header
    if statement.before and (found or PRONOUN.search(statement.text)):
        return found | cues.intersection(statement.before.stems)
    return found


def is_tied(statement: Statement, target: Target) -> bool:
    if target.title and target.title.isdisjoint(statement.sample):
        return False
    found = len(near(statement, target.cues))
    if target.cell:
        return bool(found or not target.cues) and _is_about(statement, target.cell)
    can_go_without = not target.cues or (target.title and not is_bare(target.value))
    return found >= max(len(target.cues) // 2, 0 if can_go_without else 1)


def _is_about(statement: Statement, cell: Cell) -> bool:
    """Whether the last statement to name any row of the table names this one."""
    if cell.column == 0 and _named(statement, cell):  # the value itself names the row
        return True
    own = {stem for each in cell.grid.rows[cell.row] for stem in each}
    for _ in range(ROW_REACH + 1):
        if _singles_out(_named(statement, cell), cell):
            return True
        names_other = any(stem in cell.grid.keys and stem not in own for stem in statement.stems)
        if names_other or statement.before is None:
            break
        statement = statement.before
    return False


def _named(statement: Statement, cell: Cell) -> list[int]:
    """The columns of the row's other cells that it has."""
    row = cell.grid.rows[cell.row]
    others = (at for at, each in enumerate(row) if not set(each) <= set(row[cell.column]))
    return [at for at in others if has_value(statement.stems, row[at])]


def _singles_out(named: list[int], cell: Cell) -> bool:
    """Whether these cells fit no row that has another value."""
    row, column = cell.grid.rows[cell.row], cell.column
    # A small number is in many a sentence by chance, unless it is what the rows go by.
    if len(named) < 2 and all(at > 0 and is_bare(row[at]) for at in named):
        return False
    fitting = (other for other in cell.grid.rows if all(other[at] == row[at] for at in named))
    return all(other[column] == row[column] for other in fitting)


def _needed(value: Stems) -> int:
    return ceil(VALUE_SHARE * len(set(value)))


def _is_year(stem: str) -> bool:
    return len(stem) == 4 and "1000" <= stem <= "2100"
