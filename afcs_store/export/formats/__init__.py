"""The formats that a release can take. To add one, write its module and list it here."""

from importlib import import_module
from typing import TYPE_CHECKING

from afcs_store.errors import UsageError

if TYPE_CHECKING:
    from afcs_store.export.formats.format import Format

FORMATS = ("jsonl", "parquet", "chat", "olmo", "megatron", "datatrove", "packed")
"""Modules of this package that have a `FORMAT`. By name, so that `--help` loads none of them."""


def format_named(name: str) -> "Format":
    if name not in FORMATS:
        raise UsageError(f"There is no format {name!r}. Use {', '.join(FORMATS)}.")
    format: Format = import_module(f"{__name__}.{name}").FORMAT
    return format
