"""Shapes the fields of an infobox, the same way for every format."""

import re
from collections.abc import Sequence

from afcs_store.document.blocks import Block, Infobox, LeftOut, Row
from afcs_store.document.rows import LINE_BREAK

_OWN_LABEL = re.compile(
    rf"(In office|In role|Assumed office|Reign)(?:{LINE_BREAK}| )(.+)|([^\W\d][^:·⟦]{{1,30}}): (.+)"
)
_EDIT_LINK = " [±]"
_LONGEST_POINTER = 80
_BULLET = re.compile(r"[•·] ?|[-–] ")
_DATING = re.compile(r"\(?(?:\w+ )?[12]\d{3}(?:[–/-]\d+)?\)?(?: \(?(?:est\w*\.?|census)\)?)?")
_DATE = re.compile(r"(?:[\w.]+,? ){0,2}\d{3,4}(?: [A-Z]{2,3})?(?: \(.*\))?")
_POINTER = re.compile(
    r"\(?(?:see|click|view|show) [\w ]{1,40}\)?|here|link"
    r"|(?:(?:full|complete) )?list(?: of [^·,;]*)?"
    r"|(?:\w+ ){0,3}(?:web ?site|home ?page|official site|(?:disco|filmo|biblio)graphy)"
    r"|(?:(?:awards|records|impact|nominations|and|songs|recorded|concerts|\w+graphy)[ ·]*){2,8}"
    r"|footnotes.{0,15}|succeeded by",
    re.IGNORECASE,
)
_NARROW_HEADING = re.compile(r"Area\b|Population|Government|GDP|Dimensions|\w+ release\(s\)")
_STANDS_ALONE = re.compile(
    r"(?:\w+ )?[Ee]levation|Time zone|Demonym|\w+ [Cc]odes?\b|Postcode|Currency|Website|HDI|GDP"
    r"|Area$|Population$|Repository|Written in|Engine|Operating system|Platform|Type of"
)
_ADDRESS_LABEL = re.compile(
    r"(?:official )?(?:web ?site|home ?page|site (?:web|internet)|url)", re.I
)
_ADDRESS = re.compile(r"\w\.\w")
_KINDS = ("type", "genre", "format", "industry", "product", "subject", "field", "known")
"""Under these labels, "News website" is a real value."""


def field(label: str, value: str, group: tuple[str, ...], marked: str = "") -> Row:
    """Make a field. A value that spans the box often opens with its label: "Motto: Unity"."""
    if not label and (own := _OWN_LABEL.fullmatch(value)):
        label, value = filter(None, own.groups())
    return Row((label.removesuffix(":").strip(), value), group, marked=marked)


def named_cells(columns: Sequence[str], cells: Sequence[str]) -> str:
    """Write a row of a small inner table as one value: `Team: Lazio · Apps: 256`."""
    pairs = zip(columns, cells, strict=True)
    return LINE_BREAK.join(_named(name, cell) for name, cell in pairs if cell)


def _named(name: str, cell: str) -> str:
    if name.startswith("("):
        name, cell = name.strip("()"), cell.strip("()")
    return f"{name.replace(LINE_BREAK, ' ')}: {cell}".strip() if name else cell


def is_bulleted(label: str) -> bool:
    return _BULLET.match(label) is not None


class Fields:
    """An infobox's fields so far, and the headings that are in force for the next one."""

    def __init__(self) -> None:
        self.rows: list[Row] = []
        self.left_out: list[LeftOut] = []
        self.group: tuple[str, ...] = ()
        self.parent = ""
        """The last plain label, which bulleted ones such as "• Total" hang from."""
        self._has_bullets = False
        self._dating: Row | None = None
        """The last field, if its value may only date the bulleted figures below it."""

    def open_group(self, group: tuple[str, ...]) -> None:
        self.group = tuple(name.removesuffix(_EDIT_LINK) for name in group)
        self.parent, self._has_bullets, self._dating = "", False, None

    def add(self, label: str, value: str, marked: str = "") -> None:
        dating, self._dating = self._dating, None
        bullet = _BULLET.match(label)
        if bullet:
            if dating and any(map(str.isdigit, value)) and not _DATE.fullmatch(value):
                self.parent = f"{self.parent} ({self.rows.pop().cells[1].strip('()')})"
            label = label[bullet.end() :]
            labels = (*self.group, self.parent) if self.parent else self.group
            self._has_bullets = not self.parent
        else:
            if label and (self._has_bullets or self._has_run_on(label)):
                self.open_group(())  # The heading was only for the fields before this one.
            labels, self.parent = self.group, label
        if _only_points(label, value):
            self.left_out.append(LeftOut("link text in an infobox"))
        elif any(map(str.isalnum, value)):
            self.rows.append(field(label, value, labels, marked))
            if label and not bullet and _DATING.fullmatch(value):
                self._dating = self.rows[-1]

    def _has_run_on(self, label: str) -> bool:
        """Some formats lose the bullets and rules that show where a heading ends."""
        is_narrow = bool(self.group) and _NARROW_HEADING.match(self.group[-1]) is not None
        return is_narrow and _STANDS_ALONE.match(label) is not None

    def blocks(self, title: str) -> list[Block]:
        return [*self.left_out, Infobox(title, tuple(self.rows))]


def _only_points(label: str, value: str) -> bool:
    """Whether a value is the words of a link, such as "See list", and states nothing."""
    if _ADDRESS_LABEL.fullmatch(label):
        return bool(value) and not _ADDRESS.search(value)
    if len(value) > _LONGEST_POINTER:
        return False
    is_kind = value.lower().endswith(("site", "graphy")) and label.lower().startswith(_KINDS)
    return not is_kind and _POINTER.fullmatch(value) is not None
