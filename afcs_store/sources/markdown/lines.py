"""Finds the blocks in lines of Markdown."""

import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise

from msgspec import Struct

from afcs_store.document.blocks import Block, Code, Heading, Item, Paragraph
from afcs_store.document.limits import Allowance
from afcs_store.document.text import visible
from afcs_store.sources.html.walk import fragment_blocks
from afcs_store.sources.markdown.tables import is_rule, pipe_table

_HEADING = re.compile(r" {0,3}(#{1,6})(?:[ \t]+|$)")
_ITEM = re.compile(r"([ \t]*+)(?:[-*+•]|(?<=  )–|([0-9]{1,9})[.)])(?:[ \t]+|$)")
_TIGHT_ITEM = re.compile(r"( *+)(?:-|([0-9]{1,9})\.)(?: +|$)")
_FENCE = re.compile(r"[ \t]*+(```+(?!.*`)|~~~+)")
_UNDERLINE = re.compile(r" {0,3}(?:(=++)|--++)[ \t]*$")
_QUOTE = re.compile(r"(?: {0,3}>(?![0-9=]) ?)+")
_SILENT = re.compile(r" {0,3}(?:(?:[-*_] *+){3,}$|\[\^[^\]]+\]: |\[[^\]]+\]: *\S+(?: [\"'(].*)?$)")
_HTML = re.compile(r" {0,3}<(!--|(?:table|ul|ol|dl|script|style|pre)\b)", re.IGNORECASE)
_UNSPACED = re.compile("[\u3000-\u30ff\u3400-\u9fff\uff00-\uffef]")
_OPEN_END = re.compile(r"(?:[,;]|\b(?:[a-z]{1,3}|from|with|that|than|into|were))\s*+$")
_CAPTION = "Table: "
_WIDEST_WRAP = 160


class Dialect(Struct, frozen=True):
    inline: Callable[[str], str]
    is_commonmark: bool
    """If not, every line is a block of its own, and tables need no header."""


def read_lines(lines: Iterable[str], dialect: Dialect) -> Iterator[Block]:
    if dialect.is_commonmark:
        lines = (line[quote.end() :] if (quote := _QUOTE.match(line)) else line for line in lines)
    return _Lines(lines, dialect).blocks()


class _Lines:
    """The lines that are still to be read. Each method takes those of one block."""

    def __init__(self, lines: Iterable[str], dialect: Dialect) -> None:
        self._lines = deque(lines)
        self._inline = dialect.inline
        self._commonmark = dialect.is_commonmark
        self._item = _ITEM if dialect.is_commonmark else _TIGHT_ITEM
        self._allowance = Allowance()
        self._at_top = True

    def blocks(self) -> Iterator[Block]:
        while self._lines:
            line = self._lines[0]
            if not line.strip() or (self._commonmark and _SILENT.match(line)):
                self._lines.popleft()
                continue
            for block in self._block(line):
                self._at_top &= isinstance(block, Heading) and block.level == 1
                yield block

    def _block(self, line: str) -> Iterable[Block]:
        if heading := _HEADING.match(line):
            text = self._lines.popleft()[heading.end() :].rstrip()
            closed = text.rstrip("#")
            return [Heading(len(heading[1]), self._inline(closed if closed[-1:] == " " else text))]
        if fence := _FENCE.match(line):
            return [self._code(fence[1])]
        if self._at_table(0) or (line.startswith(_CAPTION) and self._at_table(1)):
            return self._table()
        if item := self._item.match(line):
            return [self._list_item(item)]
        if not self._commonmark:
            return [Paragraph(self._inline(self._lines.popleft()))]
        if tag := _HTML.match(line):
            return self._html(tag[1].lower())
        return self._prose()

    def _peek(self, ahead: int) -> str:
        return self._lines[ahead] if ahead < len(self._lines) else ""

    def _at_table(self, ahead: int) -> bool:
        line = self._peek(ahead).strip()
        is_framed = len(line) > 1 and line[0] == line[-1] == "|"
        return is_framed or ("|" in line and is_rule(self._peek(ahead + 1)))

    def _run(self, first: str) -> list[str]:
        """A line, with the lines after it that open no block."""
        run = [first]
        while self._commonmark and (line := self._peek(0)).strip():
            if any(p.match(line) for p in (_HEADING, _FENCE, _UNDERLINE, _SILENT, _HTML)):
                break
            item = self._item.match(line)
            # A wrapped line can start with the year that ends its sentence.
            if (item and len(item[2] or "") != 4) or self._at_table(0):
                break
            if line.startswith(_CAPTION) and self._at_table(1):
                break
            run.append(self._lines.popleft())
        return run

    def _code(self, fence: str) -> Code:
        self._lines.popleft()
        lines = []
        while self._lines and not (line := self._lines.popleft()).lstrip().startswith(fence):
            lines.append(line)
        return Code(visible("\n".join(lines)))

    def _html(self, tag: str) -> Iterable[Block]:
        opening, closing = f"<{tag}", "-->" if tag == "!--" else f"</{tag}"
        lines: list[str] = []
        depth = 0
        while self._lines and (depth > 0 or not lines):
            lines.append(line := self._lines.popleft())
            depth += line.lower().count(opening) - line.lower().count(closing)
        return fragment_blocks("\n".join(lines), self._allowance)

    def _table(self) -> Iterable[Block]:
        caption = "" if self._at_table(0) else self._lines.popleft().removeprefix(_CAPTION)
        rows = [self._lines.popleft()]
        framed = rows[0].lstrip().startswith("|")
        while self._peek(0).lstrip().startswith("|") if framed else "|" in self._peek(0):
            rows.append(self._lines.popleft())
        return pipe_table(
            rows,
            self._inline,
            self._allowance,
            caption=self._inline(caption),
            at_top=self._at_top and self._commonmark,
            pads_bands=not self._commonmark,
        )

    def _list_item(self, marker: re.Match[str]) -> Item:
        first, *rest = self._run(self._lines.popleft()[marker.end() :])
        # With one newline between paragraphs, an unindented capital starts the next one.
        own = next((n for n, line in enumerate(rest) if line[0].isupper()), len(rest))
        self._lines.extendleft(reversed(rest[own:]))
        text = self._inline(_unwrapped([first, *rest[:own]]))
        return Item(len(marker[1].expandtabs(4)), text, int(marker[2]) if marker[2] else None)

    def _prose(self) -> Iterator[Block]:
        run = self._run(self._lines.popleft())
        underline = _UNDERLINE.match(self._peek(0))
        heading = run.pop() if underline and not run[-1].rstrip().endswith(".") else None
        for paragraph in _paragraphs(run):
            yield Paragraph(self._inline(_unwrapped(paragraph)))
        if underline and heading:
            self._lines.popleft()
            yield Heading(1 if underline[1] else 2, self._inline(heading))


def _paragraphs(run: list[str]) -> Iterator[list[str]]:
    """Tell a newline that wraps a paragraph from one that ends it."""
    width = max(map(len, run), default=0)
    paragraph = run[:1]
    for above, line in pairwise(run):
        is_label = len(paragraph) == 1 and 2 * len(above) < width and not _OPEN_END.search(above)
        if (width > _WIDEST_WRAP or is_label) and not line.lstrip()[0].islower():
            yield paragraph
            paragraph = []
        paragraph.append(line)
    if paragraph:
        yield paragraph


def _unwrapped(lines: list[str]) -> str:
    parts: list[str] = []
    for line in lines:
        line = line.strip()
        if parts and not (_UNSPACED.match(parts[-1][-1:]) and _UNSPACED.match(line)):
            parts[-1] = parts[-1].removesuffix("\\") + " "
        parts.append(line)
    return "".join(parts)
