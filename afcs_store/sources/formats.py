"""The reader of each file ending. A reader is imported only when its format is met."""

from collections.abc import Callable, Iterator
from pkgutil import resolve_name
from typing import TypeAlias

from afcs_store.sources.page import Found
from afcs_store.sources.stream import Stream

Reader: TypeAlias = Callable[[Stream], Iterator[Found]]

FORMATS = {
    "jsonl": "json_lines:read",
    "ndjson": "json_lines:read",
    "json": "json_lines:read",
    "parquet": "parquet:read",
    "csv": "delimited:read",
    "tsv": "delimited:read",
    "md": "markdown:read",
    "markdown": "markdown:read",
    "txt": "markdown:read_plain",
    "html": "html:read",
    "htm": "html:read",
    "wiki": "wikitext:read",
    "xml": "mediawiki_xml:read",
    "tar": "archive:read",
}


def reader_of(format: str) -> Reader:
    reader: Reader = resolve_name(f"afcs_store.sources.{FORMATS[format]}")
    return reader
