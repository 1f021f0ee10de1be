"""Reads the manual: its pages, their fenced blocks, and the commands in those."""

import re
import subprocess
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]

EXCUSE = re.compile(
    r"#.*\b(needs (a GPU|the network|a model|a server)|until stopped)", re.IGNORECASE
)
"""A comment that tells the reader why an example cannot simply be run."""
DEVELOPMENT = re.compile(r"(\w+=('.*?'|\S*) +)*(\S*/)?(pip|uv|make|pytest|python -m benchmarks)\b")
"""Commands that install, test or measure the project."""

_FENCE = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)


@dataclass(frozen=True)
class Example:
    """One shell command, or a whole block in another language."""

    language: str
    text: str
    is_left_out: bool


def examples(page: str) -> Iterator[Example]:
    for language, indented in _FENCE.findall(page):
        block = textwrap.dedent(indented)
        is_excused = bool(EXCUSE.match(block))
        if language != "sh":
            yield Example(language, block, is_excused)
            continue
        for lines in _commands(block):
            command = re.sub(r"\A(\s*#.*\n)*\s*", "", lines).rstrip()
            is_left_out = is_excused or EXCUSE.search(lines) or DEVELOPMENT.match(command)
            yield Example(language, command, bool(is_left_out))


def prose(page: str) -> str:
    return _FENCE.sub("", page)


def _commands(block: str) -> Iterator[str]:
    """Each command, which may span lines, with the comments above it."""
    lines = ""
    for line in block.splitlines(keepends=True):
        lines += line
        if line.strip()[:1] not in ("", "#") and not line.endswith("\\\n") and _is_whole(lines):
            yield lines
            lines = ""
    assert _is_whole(lines), f"This is no whole command: {lines}"


def _is_whole(script: str) -> bool:
    return not subprocess.run(["bash", "-n", "-c", script], capture_output=True).stderr
