"""One use of a template, with its arguments."""

import re
from collections.abc import Callable
from typing import TypeAlias

from msgspec import Struct

from afcs_store.document.text import names
from afcs_store.sources.page import Identity

PIPE = "\x01"
"""A `|` in what a template gives, which must not split the arguments of the one around it."""

_ARGUMENT = re.compile(r"\|((?:[^|\[]++|\[\[[^\[\]]*+\]\]|\[)*+)")
_NAMED = re.compile(r"\s*+([^=<>\[\]⟦\n]++)\s*+=")


class Call(Struct, frozen=True):
    name: str
    """In lower case, with spaces for underscores."""
    positional: list[str]
    named: dict[str, str]
    page: Identity

    def __getitem__(self, key: int | str) -> str:
        """An argument by name, or by position from 1. One that is absent is empty."""
        if isinstance(key, str):
            return self.named.get(key, "")
        return self.positional[key - 1].strip() if key <= len(self.positional) else ""

    def first(self, *keys: int | str) -> str:
        return next(filter(None, (self[key] for key in keys)), "")

    @property
    def values(self) -> list[str]:
        """The positional arguments that are not empty."""
        return [value for raw in self.positional if (value := raw.strip())]


Renderer: TypeAlias = Callable[[Call], str | None]
"""Gives wikitext, or None where it cannot render this call."""


def parse_call(name: str, arguments: str, page: Identity) -> Call:
    """`arguments` is empty or starts with a pipe."""
    positional: list[str] = []
    named: dict[str, str] = {}
    for argument in _ARGUMENT.findall(arguments) if "[[" in arguments else arguments.split("|")[1:]:
        key = _NAMED.match(argument) if "=" in argument else None
        if key is None:
            positional.append(argument)
        elif (label := key[1].strip()).isdecimal() and len(label) < 3 and int(label):
            positional += [""] * (int(label) - len(positional))
            positional[int(label) - 1] = argument[key.end() :]
        else:
            named[label] = argument[key.end() :].strip()
    return Call(name, positional, named, page)


def each(aliases: str, renderer: Renderer) -> dict[str, Renderer]:
    """Map each name in a comma-separated list to one renderer."""
    return dict.fromkeys(names(aliases), renderer)
