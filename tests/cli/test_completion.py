"""Tab completion, and the help that lists the commands."""

import os
import re
import subprocess
import sysconfig

import click
import pytest
from click.testing import CliRunner

from afcs_store.cli import COMMANDS, main

PRESS_TAB = """
eval "$(afcs completion bash)"
COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
_afcs_completion afcs
echo "${COMPREPLY[@]}"
"""


def parameters(command, context):
    yield from ((context, parameter) for parameter in command.params)
    for name in command.list_commands(context) if isinstance(command, click.Group) else ():
        child = command.get_command(context, name)
        yield from parameters(child, click.Context(child, context, info_name=name))


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("afcs stat", "status"),
        ("afcs db pr", "prune"),
        ("afcs ingest --dry", "--dry-run"),
        ("afcs facts --section-type in", "infobox"),
    ],
)
def test_bash_completes_commands_options_and_values(typed, offered, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)
    command = ["bash", "-c", PRESS_TAB, "bash", *typed.split()]
    assert subprocess.run(command, capture_output=True, text=True).stdout.strip() == offered
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("shell", ["zsh", "fish"])
def test_other_shells_get_a_script_of_their_own(shell):
    assert (
        f"_AFCS_COMPLETE={shell}_complete" in CliRunner().invoke(main, ["completion", shell]).stdout
    )


def test_whatever_takes_a_path_completes_it():
    plain = [
        f"{context.command_path} {parameter.opts[0]}"
        for context, parameter in parameters(main, click.Context(main, info_name="afcs"))
        if re.search(r"\b(DIR|FILE|SHARD|SOURCE)\b", parameter.make_metavar(context))
        if not parameter.shell_complete(context, "")
    ]
    assert plain == []


def test_the_help_gives_each_command_one_line():
    lines = CliRunner().invoke(main, ["--help"], terminal_width=80).stdout.splitlines()
    listed = lines[lines.index("Make a corpus:") :]
    assert [line.split()[0] for line in listed if line.startswith(" ")] == list(COMMANDS)


def test_a_mistyped_command_gets_a_suggestion():
    result = CliRunner().invoke(main, ["serach"])
    assert (result.exit_code, "Did you mean 'search'?" in result.stderr) == (2, True)
