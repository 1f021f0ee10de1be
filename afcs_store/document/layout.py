"""Writes blocks out as canonical Markdown, and finds the units and segments in it."""

import re
from collections.abc import Iterable, Sequence
from itertools import groupby

from afcs_store.document.blocks import (
    Block,
    Category,
    Code,
    Heading,
    Infobox,
    Item,
    LeftOut,
    Paragraph,
    Quotation,
    Row,
    Table,
)
from afcs_store.document.holes import first_hole, hole_names, without_holes
from afcs_store.document.keys import note_keys
from afcs_store.document.legends import with_legends
from afcs_store.document.limits import check_nesting, check_size
from afcs_store.document.links import links_in
from afcs_store.document.marks import STRUCK
from afcs_store.document.quotations import quotation_parts, speaker_in
from afcs_store.document.rows import write_row
from afcs_store.document.sentences import is_numeric, sentences
from afcs_store.document.tree import Link, SectionType, Segment, Unit
from afcs_store.hashing import digest

VERSION = 2
"""Raise it when the same input would give another document, so that stored ones are read again."""

INFOBOX = "Infobox"
"""The first header cell of an infobox in canonical text."""

CAPTION, KEY = "Table: ", "Key: "
"""These open the lines above a table that hold its caption and its legend."""

STRUCK_OUT = "struck-out text"

_LONGEST_LEAD_IN = 300
_LONGEST_LABEL = 120
_POINTS_AHEAD = re.compile(
    r"^(?:as of|(?:last )?updated|key\b|legend\b|notes?:)"
    r"|\b(?:as follows|the following|(?:this|the) (?:table|list|chart)"
    r"|(?:listed|shown|given|table|list|are) below|below (?:is|are)"
    r"|denotes?|(?:bold|italics?) indicates?|(?:correct|accurate) as of)\b",
    re.IGNORECASE,
)


class Layout:
    """A document's text, units, links and omissions, built from its title and blocks."""

    def __init__(self, title: str, blocks: Iterable[Block], language: str) -> None:
        self.units: list[Unit] = []
        self.left_out: list[str] = []
        self.links: list[Link] = []
        self.categories: list[str] = []
        self._title = title
        self._may_introduce = False
        self._language = language
        self._parts: list[str] = []
        self._length = 0
        self._hashed = 0
        self._occurrences: dict[bytes, int] = {}
        self._headings: list[Heading] = []
        self._headings_written = 0
        self._path: tuple[str, ...] = ()
        if title:
            self._write(f"# {title}")
        for is_list, run in groupby(
            self._joined(blocks), key=lambda block: isinstance(block, Item)
        ):
            if is_list:
                self._add_list([item for item in run if isinstance(item, Item) and item.text])
            else:
                for block in run:
                    self._add(block)
        self.text = "".join(self._parts)

    def _joined(self, blocks: Iterable[Block]) -> list[Block]:
        """Count what is left out, and join each block that belongs to another to that one."""
        joined: list[Block] = []
        depth = 0
        for block in with_legends(filter(self._shows, blocks)):
            last = joined[-1] if joined else None
            match block, last:
                case LeftOut(reason), _:
                    self.left_out.append(reason)
                case Paragraph(text, marked, "indented"), Item() if not note_keys(text):
                    joined.append(Item(depth + 1, text, marked=marked))
                case Paragraph(text), Quotation(paragraphs, "") if speaker_in(text):
                    joined[-1] = Quotation(paragraphs, speaker_in(text))
                case Item(), _:
                    depth = min(depth, block.depth) if isinstance(last, Item) else block.depth
                    joined.append(block)
                case _:
                    joined.append(block)
        return joined

    def _shows(self, block: Block) -> bool:
        """Whether a block shows anything. One that does not is counted, and parts no others."""
        if isinstance(block, LeftOut):
            self.left_out.append(block.reason)
            return False
        if isinstance(block, Category):
            self.categories.append(block.name)
            return False
        if isinstance(block, Paragraph) and not any(map(str.isalnum, without_holes(block.text))):
            self.left_out += [f"block: {name}" for name in hole_names(block.text)]
            self._add_marks(block.marked, "", 0)
            return False
        return True

    def _add(self, block: Block) -> None:
        match block:
            case Paragraph():
                self._add_paragraph(block)
            case Quotation(paragraphs, speaker):
                for paragraph in filter(self._shows, paragraphs):
                    self._add_quoted(paragraph, without_holes(speaker))
            case Heading():
                self._add_heading(block)
            case Table(caption, header, rows, legend) if rows:
                self._add_rows("table", without_holes(caption), header, rows, legend)
            case Infobox(title, fields, legend) if fields:
                self._add_rows("infobox", without_holes(title), (), fields, legend)
            case Code(text) if text.strip():
                self._open(f"```\n{text}\n```")
                self.left_out.append("preformatted text")

    def _write(self, text: str, gap: str = "\n\n") -> int:
        """Append text, and return where it starts."""
        if self._parts:
            self._parts.append(gap)
            self._length += len(gap)
        self._parts.append(text)
        self._length += len(text)
        return self._length - len(text)

    def _open(self, text: str) -> int:
        """Start a block. Headings wait until here, so that an empty section leaves no trace."""
        for depth in range(self._headings_written, len(self._path)):
            self._write(f"{'#' * (depth + 2)} {self._path[depth]}")
        self._headings_written = len(self._path)
        check_size(self._length)
        return self._write(text)

    def _segment(
        self,
        start: int,
        text: str,
        labels: tuple[str, ...] = (),
        header: tuple[str, ...] = (),
        own_header: tuple[str, ...] = (),
    ) -> Segment:
        header = own_header or header
        labelled = "".join((text, *labels, *header))
        # One long header or parent item is hashed again for each segment below it.
        self._hashed += len(labelled)
        check_size(self._hashed)
        identity = digest(text, header, labels, 0)
        occurrence = self._occurrences.get(identity, 0)
        self._occurrences[identity] = occurrence + 1
        if occurrence:
            identity = digest(text, header, labels, occurrence)
        hole = first_hole(labelled)
        if hole:
            self.left_out.append(f"hole: {hole}")
        return Segment(identity, start, text, labels, own_header, hole)

    def _add_heading(self, heading: Heading) -> None:
        while self._headings and self._headings[-1].level >= heading.level:
            self._headings.pop()
        self._headings_written = min(self._headings_written, len(self._headings))
        if text := without_holes(heading.text):
            self._headings.append(Heading(heading.level, text))
        self._path = tuple(heading.text for heading in self._headings)

    def _add_paragraph(self, paragraph: Paragraph) -> None:
        text = paragraph.text
        start = self._open(text)
        segments = tuple(
            self._segment(start + offset, sentence)
            for offset, sentence in sentences(text, self._language, self._title)
        )
        kind: SectionType = "numeric" if is_numeric(text) else "prose"
        self.units.append(Unit(kind, self._path, start, self._length, segments))
        self._add_marks(paragraph.marked, text, start)
        self._may_introduce = paragraph.role != "note"

    def _add_quoted(self, paragraph: Paragraph, speaker: str) -> None:
        """Each part is one segment, so that no sentence of it is ever read without the marks."""
        parts = quotation_parts(paragraph.text, speaker, self._language)
        for part in parts:
            start = self._open(f"> {part}")
            segment = self._segment(start + len("> "), part)
            self.units.append(Unit("prose", self._path, start, self._length, (segment,)))
        written = "\n\n> ".join(parts)
        self._add_marks(paragraph.marked, written, self._length - len(written))
        self._may_introduce = False

    def _add_marks(self, marked: str, text: str, start: int) -> None:
        if marked:
            self.links += links_in(marked, text, start)
            self.left_out += [STRUCK_OUT] * marked.count(STRUCK)

    def _add_list(self, items: Sequence[Item]) -> None:
        if not items:
            return
        lead_in = self._lead_in()
        start = self._open("")
        parents: list[Item] = []
        segments: list[Segment] = []
        for item in items:
            while parents and parents[-1].depth >= item.depth:
                parents.pop()
            check_nesting(len(parents))
            bullet = "  " * len(parents) + ("- " if item.number is None else f"{item.number}. ")
            at = self._write(bullet + item.text, "\n" if segments else "") + len(bullet)
            segments.append(self._segment(at, item.text, tuple(p.text for p in parents)))
            self._add_marks(item.marked, item.text, at)
            parents.append(item)
        self.units.append(
            Unit("list", self._path, start, self._length, tuple(segments), lead_in=lead_in)
        )

    def _add_rows(
        self,
        kind: SectionType,
        caption: str,
        header: tuple[str, ...],
        rows: Sequence[Row],
        legend: tuple[str, ...],
    ) -> None:
        keys = "".join(f"{KEY}{line}\n" for line in legend)
        if kind == "infobox":
            lead_in, top = "", keys + _header_lines((INFOBOX, caption))
        else:
            lead_in = self._lead_in()
            top = (f"{CAPTION}{caption}\n" if caption else "") + keys + _header_lines(header)
        start = self._open(top)
        segments: list[Segment] = []
        above = Row(())
        for row in rows:
            if row.header != above.header:
                self._write(_header_lines(row.header or header), "\n")
            if row.labels != above.labels or (row.labels and row.header != above.header):
                self._write("\n".join(write_row([label]) for label in row.labels or [""]), "\n")
            text = write_row(row.cells)
            at = self._write(text, "\n")
            segments.append(self._segment(at, text, row.labels, header, row.header))
            self._add_marks(row.marked, text, at)
            above = row
        context = caption, lead_in, header, legend
        self.units.append(Unit(kind, self._path, start, self._length, tuple(segments), *context))

    def _lead_in(self) -> str:
        """Return the sentence just before, if it introduces what follows."""
        if not self._may_introduce or self._headings_written < len(self._path):
            return ""
        unit = self.units[-1]
        last = unit.segments[-1]
        if not unit.is_prose or unit.section_path != self._path or unit.end != self._length:
            return ""
        if last.hole or len(last.text) > _LONGEST_LEAD_IN:
            return ""
        # `Winners: 1961` under a list is a detail of that list, not the label of the next.
        is_detail = ": " in last.text and any(
            above.section_type == "list" and above.section_path == self._path
            for above in self.units[-2:-1]
        )
        is_label = (
            len(unit.segments) == 1
            and not is_detail
            and len(last.text) <= _LONGEST_LABEL
            and last.text.rstrip("\"'”’)")[-1:] not in ".!?。！？।"
        )
        introduces = is_label or last.text[-1] in ":：" or _POINTS_AHEAD.search(last.text)
        return last.text if introduces else ""


def _header_lines(header: Sequence[str]) -> str:
    return write_row(header) + "\n" + write_row(["---"] * len(header))
