"""Shapes the fields of an infobox, the same way for every format."""

import re
from collections.abc import Sequence

from afcs_store.document.blocks import Row
from afcs_store.document.rows import LINE_BREAK

_OWN_LABEL = re.compile(
    rf"(In office|In role|Assumed office|Reign)(?:{LINE_BREAK}| )(.+)|([^\W\d][^:·⟦]{{1,30}}): (.+)"
)


def field(label: str, value: str, group: tuple[str, ...]) -> Row:
    """A value that spans the box often opens with its label, as in "Motto: Unity"."""
    if not label and (own := _OWN_LABEL.fullmatch(value)):
        label, value = filter(None, own.groups())
    return Row((label.removesuffix(":").strip(), value), group)


def named_cells(columns: Sequence[str], cells: Sequence[str]) -> str:
    """A row of a small table inside an infobox as one value: `Team: Lazio · Apps: 256`."""
    pairs = zip(columns, cells, strict=True)
    return LINE_BREAK.join(_named(name, cell) for name, cell in pairs if cell)


def _named(name: str, cell: str) -> str:
    if name.startswith("("):
        name, cell = name.strip("()"), cell.strip("()")
    return f"{name.replace(LINE_BREAK, ' ')}: {cell}".strip() if name else cell
