"""Renders what wikitext says at the start of a line: headings, lists, tables and paragraphs."""

import re

from afcs_store.document.blocks import Heading
from afcs_store.document.holes import without_holes
from afcs_store.document.limits import check_nesting
from afcs_store.document.marks import CLOSE, OPEN

_LIST_TAGS = {"*": ("ul", "li"), "#": ("ol", "li"), ":": ("dl", "dd"), ";": ("dl", "dt")}
_BLOCK_TAG = re.compile(r"</?(?:table|t[rdh]|div|blockquote|[uod]l|li|pre|center|p|h[1-6])\b")
_HEADER_GAP = re.compile(r"!!|\|\|")
_ATTRIBUTE = re.compile(
    r"\b(?:rowspan|colspan|class|style|role|bgcolor) *= *(?:\"[^\"<>]*\"|'[^'<>]*'|#?\w+)"
)
_TERM = re.compile(
    rf"((?:[^:<⟦{OPEN}]++|<[^<>]*+>|⟦[^⟧]*+⟧|{OPEN}[^{CLOSE}]*+)++):(?!//|[0-9])(?=\s*\S)"
)
_ENDINGS = tuple('.!?:"”)>。')


def lines_to_html(text: str) -> str:
    page = _Page()
    for line in text.split("\n"):
        page.add(line)
    return "".join(page.html)


def heading_of(line: str) -> Heading:
    level = min(len(line) - len(line.lstrip("=")), len(line) - len(line.rstrip("=")), 6)
    return Heading(level, line.strip("=").strip())


def _attributes(text: str) -> str:
    """Keep only well-formed attributes, since an open quote would swallow the cells that follow."""
    return " ".join(_ATTRIBUTE.findall(text)) if "=" in text else ""


class _Page:
    """The HTML so far, and what is open at its end. The HTML parser closes rows and cells."""

    def __init__(self) -> None:
        self.html: list[str] = ["<body>"]
        self._bullets = ""
        self._paragraph = ""
        """The last line of the open paragraph."""
        self._tables = 0

    def add(self, line: str) -> None:
        bare = line.strip()
        if not bare:
            self._close()
        elif self._is_table_line(bare):
            self._close()
            self._add_table_line(bare.lstrip(": "))
        elif line[0] == "=" and bare[-1] == "=" and bare.strip("="):
            self._add_heading(bare)
        elif line[0] in _LIST_TAGS:
            self._add_item(bare)
        elif line.startswith("----"):
            self._close()
        else:
            self._add_text(bare)

    def _close(self) -> None:
        if self._paragraph:
            self.html.append("</p>")
            self._paragraph = ""
        if self._bullets:
            self._close_lists(0)

    def _close_lists(self, kept: int) -> None:
        for bullet in reversed(self._bullets[kept:]):
            self.html.append(f"</{_LIST_TAGS[bullet][0]}>")
        self._bullets = self._bullets[:kept]

    def _add_heading(self, line: str) -> None:
        self._close()
        heading = heading_of(line)
        # A table that a template was to close must not swallow the rest of the page.
        self.html.append(
            "</table>" * self._tables + f"<h{heading.level}>{heading.text}</h{heading.level}>"
        )
        self._tables = 0

    def _add_item(self, line: str) -> None:
        if self._paragraph:
            self._close()
        text = line.lstrip("*#:;")
        written = line[: len(line) - len(text)]
        bullets = written.replace(";", ":")  # Terms and definitions are items of one list.
        if written[-1] == ";" and (term := _TERM.match(text)):
            text = f"{term[1]}<dd>{text[term.end() :]}"
        check_nesting(len(bullets))
        shared = len(bullets)
        while not self._bullets.startswith(bullets[:shared]):
            shared -= 1
        self._close_lists(shared)
        for bullet in bullets[shared:-1]:
            self.html.append("<{}><{}>".format(*_LIST_TAGS[bullet]))
        container, item = _LIST_TAGS[written[-1]]
        self.html.append(f"<{container}>" * (shared < len(bullets)) + f"<{item}>{text}")
        self._bullets = bullets

    def _add_text(self, line: str) -> None:
        is_box = line[0] == "⟦" and not without_holes(line)
        interrupts = self._paragraph and not self._paragraph.endswith(_ENDINGS)
        if (is_box and not interrupts) or _BLOCK_TAG.search(line):
            self._close()
            self.html.append(f"<p>{line}</p>" if is_box else f"{line} ")
            return
        if not self._paragraph:
            self._close()
            self.html.append("<p>")
        self.html.append(line + " ")
        self._paragraph = line

    def _is_table_line(self, line: str) -> bool:
        if line[0] in "{:":
            return line.lstrip(": ").startswith("{|")
        # Outside a table, these show that a template has opened one.
        return line[0] in "|!" and (self._tables > 0 or line[0] == "|" or "!!" in line)

    def _add_table_line(self, line: str) -> None:
        if line.startswith("|}"):
            self.html.append("</table>" * (self._tables > 0) + line[2:])
            self._tables = max(0, self._tables - 1)
            return
        if line[0] == "{" or not self._tables:
            self._tables += 1
            check_nesting(self._tables)
            self.html.append(f"<table {_attributes(line) if line[0] == '{' else ''}>")
        if line.startswith("|-"):
            self.html.append(f"<tr {_attributes(line)}>")
        elif line.startswith("|+"):
            self._add_cells("caption", [line[2:]])
        elif line[0] == "!":
            self._add_cells("th", _HEADER_GAP.split(line[1:]))
        elif line[0] == "|":
            self._add_cells("td", line[1:].split("||"))

    def _add_cells(self, tag: str, cells: list[str]) -> None:
        for cell in cells:
            attributes, bar, content = cell.partition("|")
            if bar:
                # A template such as {{yes}} brings attributes of its own after the cell's.
                more, bar, rest = content.partition("|")
                if bar and "=" in more:
                    attributes, content = f"{attributes} {more}", rest
                self.html.append(f"<{tag} {_attributes(attributes)}>{content} ")
            else:
                self.html.append(f"<{tag}>{cell} ")
