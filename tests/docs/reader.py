"""Follows a page's examples as a reader would, in the working directory."""

import os
import re
import shlex
import subprocess
from pathlib import Path

import pytest
from click.testing import CliRunner

from afcs_store import Store
from afcs_store.cli import main
from afcs_store.settings import FILE, load_settings
from tests.docs.pages import Example

SHOWN_ONLY = {"", "ini", "json", "markdown", "text", "yaml"}
PROGRAMS = re.compile(r"(afcs|cat|cp|echo|eval|export|gzip|mkdir|pg_\w+|printf|psql|sed|zcat) ")
"""What an example may start with. Any other program could reach out of the test."""
ELSEWHERE = re.compile(r"://|\bwiki:|--(listen|ray)\b|--metrics[ =]\S*:|\bafcs (fetch|ui)\b")
MARK_IT = "Say in its comment why it cannot run; docs/development.md lists the phrases."


class Reader:
    def __init__(self, monkeypatch: pytest.MonkeyPatch) -> None:
        self._monkeypatch = monkeypatch
        self._names: dict[str, object] = {}

    def follow(self, example: Example) -> None:
        if example.is_left_out or example.language in SHOWN_ONLY:
            return
        ways = {"sh": self._shell, "sql": self._query, "python": self._python, "toml": self._toml}
        try:
            ways[example.language](example.text)
        except Exception as error:
            error.add_note(f"The example:\n{example.text}")
            raise

    def _shell(self, command: str) -> None:
        assert PROGRAMS.match(command) and not ELSEWHERE.search(command), MARK_IT
        if _needs_a_shell(command):
            self._bash(command)
            return
        # A process for each command would spend most of the time on imports.
        result = CliRunner().invoke(main, shlex.split(command, comments=True)[1:])
        assert result.exit_code == 0, result.output or result.exception

    def _bash(self, command: str) -> None:
        """The variables that it exports hold for the rest of the page."""
        script = f"{command}\nenv -0 > .environment"
        result = subprocess.run(
            ["bash", "-e", "-o", "pipefail", "-c", script], capture_output=True, text=True, input=""
        )
        assert result.returncode == 0, result.stdout + result.stderr
        for entry in Path(".environment").read_text().split("\0")[:-1]:
            name, _, value = entry.partition("=")
            if os.environ.get(name) != value:
                self._monkeypatch.setenv(name, value)

    def _query(self, query: str) -> None:
        with Store() as store:
            list(store.sql(query))

    def _python(self, source: str) -> None:
        assert not ELSEWHERE.search(source), MARK_IT
        exec(source, self._names)

    def _toml(self, settings: str) -> None:
        FILE.write_text(settings)
        load_settings()
        FILE.unlink()


def _needs_a_shell(command: str) -> bool:
    unquoted = re.sub(r"""'[^']*'|"[^"$`]*"|#.*""", "", command)
    return not command.startswith("afcs ") or bool(re.search(r"[|&;<>$`*~\\]", unquoted))
