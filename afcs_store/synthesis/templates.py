"""Prompt files: chat messages as Jinja templates, which a folder of the user's can override."""

import re
from functools import cache
from importlib.resources import files
from importlib.resources.abc import Traversable
from pathlib import Path
from typing import Any

import jinja2
from jinja2.sandbox import SandboxedEnvironment

from afcs_store.errors import UsageError
from afcs_store.hashing import digest
from afcs_store.synthesis.model import Message

_TURN = re.compile(r"^--- (system|user|assistant)[ \t]*$", re.MULTILINE)
_CONTROL_TOKEN = re.compile(r"<(?=[|｜]|/?[\w:.-]+[|｜]?>|<)|\[(?=/?(?:[A-Z_]{3,}|gMASK)\])")
JOINER = "\u2060"
"""Invisible. It splits whatever looks like a control token, so no engine's tokenizer sees one."""

_jinja = jinja2.Environment(undefined=jinja2.StrictUndefined, trim_blocks=True)
_sandbox = SandboxedEnvironment(undefined=jinja2.StrictUndefined, trim_blocks=True)


class Prompt:
    """One prompt file. It is cut into turns before any text goes in, so text cannot add a turn."""

    def __init__(self, file: str, source: str, jinja: jinja2.Environment = _jinja) -> None:
        self._file = file
        self.version = digest(source).hex()[:8]
        parts = _TURN.split(source)[1:]
        roles: list[Any] = parts[::2]
        if roles[-1:] != ["user"]:
            raise UsageError(f"Prompt {file} must end with a turn that begins '--- user'.")
        try:
            self._turns = [
                (role, jinja.from_string(text) if "{" in text else text)
                for role, text in zip(roles, parts[1::2], strict=True)
            ]
        except jinja2.TemplateSyntaxError as error:
            raise UsageError(f"Prompt {file} is not a Jinja template: {error}") from None

    @property
    def examples(self) -> list[str]:
        """The fixed replies that it shows."""
        return [turn for role, turn in self._turns if role == "assistant" and isinstance(turn, str)]

    def render(self, **values: object) -> tuple[Message, ...]:
        return tuple(Message(role, self._fill(turn, values).strip()) for role, turn in self._turns)

    def _fill(self, turn: jinja2.Template | str, values: dict[str, object]) -> str:
        if isinstance(turn, str):
            return turn
        try:
            return _CONTROL_TOKEN.sub(rf"\g<0>{JOINER}", turn.render(values))
        except (jinja2.UndefinedError, jinja2.exceptions.SecurityError) as error:
            known = ", ".join(sorted(values))
            raise UsageError(f"Prompt {self._file}: {error}. It can use: {known}.") from None


def load_prompts(folder: str | None = None) -> dict[str, Prompt]:
    """Every prompt by name, with those in `folder` in place of the built-in ones."""
    groups = (group for group in files("afcs_store.prompts").iterdir() if group.is_dir())
    found = {f.name: f for group in groups for f in group.iterdir() if f.name.endswith(".jinja")}
    if folder is not None:
        if not Path(folder).is_dir():
            raise UsageError(f"The prompts folder {folder} does not exist.")
        for file in Path(folder).glob("*.jinja"):
            if file.name not in found:
                raise UsageError(
                    f"{file} overrides no prompt. They are: {', '.join(sorted(found))}."
                )
            found[file.name] = file
    return {
        name.removesuffix(".jinja"): Prompt(str(file), read_prompt(file))
        for name, file in found.items()
    }


def read_prompt(file: Traversable) -> str:
    try:
        return file.read_text(encoding="utf-8-sig").replace("\0", "")  # the store holds no NUL
    except UnicodeDecodeError:
        raise UsageError(f"Prompt {file} is not UTF-8. Save it as UTF-8.") from None
    except OSError as error:
        raise UsageError(f"Prompt {file} cannot be read: {error.strerror}.") from None


@cache
def own_prompt(name: str, text: str) -> Prompt:
    """A declared recipe's prompt can come out of the store, so it may not reach into Python."""
    return Prompt(name, text, _sandbox)
