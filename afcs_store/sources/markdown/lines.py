"""Finds the blocks in lines of Markdown."""

import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise

from msgspec import Struct
from msgspec.structs import replace

from afcs_store.document.blocks import Block, Code, Heading, Infobox, Item, Paragraph, Table
from afcs_store.document.layout import CAPTION, KEY
from afcs_store.document.legends import MOST_LINES
from afcs_store.document.limits import Allowance, check_nesting
from afcs_store.document.quotations import quoted, speaker_in
from afcs_store.document.text import normalise, visible
from afcs_store.sources.html.walk import fragment_blocks
from afcs_store.sources.markdown.sites import FENCE
from afcs_store.sources.markdown.tables import is_rule, pipe_table

_HEADING = re.compile(r" {0,3}(#{1,6})(?:[ \t]+|$)")
_ITEM = re.compile(r"([ \t]*+)(?:[-*+•]|(?<=  )–|([0-9]{1,9})[.)])(?:[ \t]+|$)")
_TIGHT_ITEM = re.compile(r"( *+)(?:-|([0-9]{1,9})\.)(?: +|$)")
_UNDERLINE = re.compile(r" {0,3}(?:(=++)|--++)[ \t]*$")
_QUOTE = re.compile(r" {0,3}>(?![0-9=]) ?")
_CALLOUT = re.compile(
    r"\[!\w+\][-+]?|(?=\W{0,4}\*\*(?:Note|Tip|Warning|Caution|Important)\b)", re.IGNORECASE
)
"""A quotation that opens so is the author's own aside."""
_DEFINITION = re.compile(r" {0,3}: +(?=\S)")
_ANCHOR = re.compile(r" \{:? ?#[^{}]*+\}$")
_LINK_ADDRESS = re.compile(r"\]\([^()\s]*+\)|</?[a-zA-Z][^<>]*+>")
_SILENT = re.compile(r" {0,3}(?:(?:[-*_] *+){3,}$|\[\^[^\]]+\]: |\[[^\]]+\]: *\S+(?: [\"'(].*)?$)")
_HTML = re.compile(
    r" {0,3}<(!--|(?:table|ul|ol|dl|script|style|pre|h[1-6]|blockquote|figure)\b)", re.IGNORECASE
)
_UNSPACED = re.compile("[\u3000-\u30ff\u3400-\u9fff\uff00-\uffef]")
_OPEN_END = re.compile(r"(?:[,;]|\b(?:[a-z]{1,3}|from|with|that|than|into|were))\s*+$")
_WIDEST_WRAP = 160
_MOST_LINES_ABOVE = MOST_LINES + 1
"""Above a table can stand its caption and its legend."""


class Dialect(Struct, frozen=True):
    inline: Callable[[str], str]
    is_commonmark: bool
    """If not, every line is a block of its own, and tables need no header."""


def read_lines(lines: Iterable[str], dialect: Dialect) -> Iterator[Block]:
    return _Lines(lines, dialect, Allowance(), depth=0).blocks()


def heading_text(written: str) -> str:
    """Strip a heading of its closing hashes and its anchor."""
    text = _ANCHOR.sub("", written.rstrip())
    closed = text.rstrip("#")
    return closed if closed[-1:] == " " else text


class _Lines:
    """The lines that are still to be read. Each method takes those of one block."""

    def __init__(
        self, lines: Iterable[str], dialect: Dialect, allowance: Allowance, depth: int
    ) -> None:
        check_nesting(depth)
        self._dialect = dialect
        self._depth = depth
        self._in_list = False
        self._numbers: dict[int, tuple[int, int]] = {}
        """By depth, the number that a list's items have all been written with, and their count."""
        self._lines = deque(lines)
        self._inline = dialect.inline
        self._commonmark = dialect.is_commonmark
        self._item = _ITEM if dialect.is_commonmark else _TIGHT_ITEM
        self._allowance = allowance
        self._at_top = not depth

    def blocks(self) -> Iterator[Block]:
        while self._lines:
            line = self._lines[0]
            if not line.strip() or (self._commonmark and _SILENT.match(line)):
                self._lines.popleft()
                continue
            for block in self._block(line):
                self._at_top &= isinstance(block, Heading) and block.level == 1
                if not isinstance(block, Item | Code):
                    self._in_list, self._numbers = False, {}
                yield block

    def _block(self, line: str) -> Iterable[Block]:
        if heading := _HEADING.match(line):
            text = heading_text(self._lines.popleft()[heading.end() :])
            return [Heading(len(heading[1]), self._inline(text))]
        if fence := FENCE.match(line):
            return [self._code(fence[1])]
        if self._table_ahead() is not None:
            return self._table()
        if item := self._item.match(line):
            return [self._list_item(item)]
        if not self._commonmark:
            return [Paragraph(self._inline(self._lines.popleft()))]
        return self._commonmark_block(line)

    def _commonmark_block(self, line: str) -> Iterable[Block]:
        if _QUOTE.match(line):
            return self._quotation()
        if line.strip() == "$$":
            return [self._formula()]
        if definition := _DEFINITION.match(line):
            text = _unwrapped(self._run(self._lines.popleft()[definition.end() :]))
            return [Item(1, self._inline(text))]
        if tag := _HTML.match(line):
            return self._html(tag[1].lower())
        if self._in_list and _indent(line) >= 2:
            return [Item(_indent(line), self._inline(_unwrapped(self._run(self._lines.popleft()))))]
        return self._prose()

    def _peek(self, ahead: int) -> str:
        return self._lines[ahead] if ahead < len(self._lines) else ""

    def _at_table(self, ahead: int) -> bool:
        line = self._peek(ahead).strip()
        is_framed = len(line) > 1 and line[0] == line[-1] == "|"
        return is_framed or ("|" in line and is_rule(self._peek(ahead + 1)))

    def _table_ahead(self) -> int | None:
        """Return how many lines of caption and legend come before a table, if one starts here."""
        for ahead in range(_MOST_LINES_ABOVE + 1):
            if not self._peek(ahead).startswith((CAPTION, KEY)):
                return ahead if self._at_table(ahead) else None
        return None

    def _quotation(self) -> Iterable[Block]:
        lines: list[str] = []
        while (quote := _QUOTE.match(self._peek(0))) is not None:
            lines += self._run(self._lines.popleft()[quote.end() :])
        callout = _CALLOUT.match(lines[0])
        lines[0] = lines[0][callout.end() :] if callout else lines[0]
        if speaker_in(lines[-1].strip()):
            lines.insert(-1, "")
        inside = _Lines(lines, self._dialect, self._allowance, self._depth + 1).blocks()
        return inside if callout else quoted(inside)

    def _formula(self) -> Paragraph:
        lines = [self._lines.popleft()]
        while self._peek(0).strip() and (len(lines) == 1 or "$$" not in lines[-1]):
            lines.append(self._lines.popleft())
        return Paragraph(normalise(f"${' '.join(lines).strip('$ ')}$"))

    def _run(self, first: str) -> list[str]:
        """Return a line, with the lines after it that open no block."""
        run = [first]
        while self._commonmark and (line := self._peek(0)).strip():
            if any(
                p.match(line)
                for p in (_HEADING, FENCE, _QUOTE, _DEFINITION, _UNDERLINE, _SILENT, _HTML)
            ):
                break
            item = self._item.match(line)
            # A wrapped line can start with the year that ends its sentence.
            if (item and len(item[2] or "") != 4) or self._table_ahead() is not None:
                break
            if line.strip() == "$$":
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
        above = [self._lines.popleft() for _ in range(self._table_ahead() or 0)]
        caption = " ".join(line[len(CAPTION) :] for line in above if line.startswith(CAPTION))
        legend = tuple(normalise(line[len(KEY) :]) for line in above if line.startswith(KEY))
        rows = [self._lines.popleft()]
        framed = rows[0].lstrip().startswith("|")
        while self._peek(0).lstrip().startswith("|") if framed else "|" in self._peek(0):
            rows.append(self._lines.popleft())
        blocks = pipe_table(
            rows,
            self._inline,
            self._allowance,
            caption=self._inline(caption),
            at_top=self._at_top and self._commonmark,
            pads_bands=not self._commonmark,
        )
        return [replace(b, legend=legend) if isinstance(b, Table | Infobox) else b for b in blocks]

    def _list_item(self, marker: re.Match[str]) -> Item:
        first, *rest = self._run(self._lines.popleft()[marker.end() :])
        # With one newline between paragraphs, an unindented capital starts the next one.
        pairs = enumerate(pairwise([first, *rest]))
        starts = (
            n for n, (above, line) in pairs if line[0].isupper() and not _OPEN_END.search(above)
        )
        own = next(starts, len(rest))
        self._lines.extendleft(reversed(rest[own:]))
        text = self._inline(_unwrapped([first, *rest[:own]]))
        depth = _indent(marker[1])
        self._in_list = True
        return Item(depth, text, self._number(depth, int(marker[2])) if marker[2] else None)

    def _number(self, depth: int, written: int) -> int:
        """Number on a list whose items are all written `1.`, as it is shown."""
        first, count = self._numbers.get(depth, (written, 0))
        self._numbers = {level: seen for level, seen in self._numbers.items() if level < depth}
        self._numbers[depth] = (written if written == first <= 1 else -1, count + 1)
        return written + count if written == first <= 1 and self._commonmark else written

    def _prose(self) -> Iterator[Block]:
        run = self._run(self._lines.popleft())
        if len(run) == 1 and _DEFINITION.match(self._peek(0).strip() or self._peek(1)):
            yield Item(0, self._inline(run[0]))
            return
        underline = _UNDERLINE.match(self._peek(0))
        heading = run.pop() if underline and not run[-1].rstrip().endswith(".") else None
        for paragraph in _paragraphs(run):
            yield Paragraph(self._inline(_unwrapped(paragraph)))
        if underline and heading:
            self._lines.popleft()
            yield Heading(1 if underline[1] else 2, self._inline(heading))


def _paragraphs(run: list[str]) -> Iterator[list[str]]:
    """Tell a newline that wraps a paragraph from one that ends it."""
    width = max(map(_shown_length, run), default=0)
    paragraph = run[:1]
    for above, line in pairwise(run):
        is_short = len(paragraph) == 1 and 2 * _shown_length(above) < width
        # A line also ends early where the next opens with a link that did not fit.
        is_label = is_short and not _OPEN_END.search(above) and not line.lstrip().startswith("[")
        if (width > _WIDEST_WRAP or is_label) and not line.lstrip()[0].islower():
            yield paragraph
            paragraph = []
        paragraph.append(line)
    if paragraph:
        yield paragraph


def _shown_length(line: str) -> int:
    return len(_LINK_ADDRESS.sub("", line))


def _indent(line: str) -> int:
    return len(line[: len(line) - len(line.lstrip())].expandtabs(4))


def _unwrapped(lines: list[str]) -> str:
    parts: list[str] = []
    for line in lines:
        line = line.strip()
        if parts and not (_UNSPACED.match(parts[-1][-1:]) and _UNSPACED.match(line)):
            parts[-1] = parts[-1].removesuffix("\\") + " "
        parts.append(line)
    return "".join(parts)
