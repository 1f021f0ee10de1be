"""Splits the YAML or TOML front matter off a Markdown document."""

import re
import tomllib
from contextlib import suppress
from typing import Any

import yaml

from afcs_store.errors import AfcsError

_YAML = re.compile(
    r"---[ \t]*\n((?:[ \t]*\n|#[^\n]*\n)*+[\w-]+:.*?)\n(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.DOTALL
)
_TOML = re.compile(r"\+\+\+[ \t]*\n(.*?)\n\+\+\+[ \t]*(?:\n|\Z)", re.DOTALL)
_PLAIN_ENTRY = re.compile(r"^([\w-]+):[ \t]++[\"']?(.*?)[\"']?$", re.MULTILINE)
_ALIAS = re.compile(r"(?<![^\s\[,])\*\w")
_LONGEST_YAML = 2**16


def split(text: str) -> tuple[str, str]:
    """Return a document's front matter and its body, both with plain newlines."""
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    front = _YAML.match(text) or _TOML.match(text)
    return (front[0], text[front.end() :]) if front else ("", text)


def fields_of(front: str) -> dict[str, Any]:
    """Read front matter. YAML's values stay text, so the language `no` is not false."""
    if toml := _TOML.match(front):
        try:
            return tomllib.loads(toml[1])
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            raise AfcsError(f"its front matter is not TOML ({error}); correct it") from None
    written = _YAML.match(front)
    if not written:
        return {}
    # Aliases can make much out of little, and many a `title: A: B` is not YAML at all.
    fields = None
    if len(front) <= _LONGEST_YAML and not _ALIAS.search(front):
        with suppress(yaml.YAMLError, RecursionError):
            fields = yaml.load(written[1], yaml.BaseLoader)
    return fields if isinstance(fields, dict) else dict(_PLAIN_ENTRY.findall(written[1]))
