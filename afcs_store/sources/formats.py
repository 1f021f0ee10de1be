"""The reader of each file ending. A reader is imported only when its format is met."""

from collections.abc import Callable, Iterator
from pkgutil import resolve_name
from typing import TypeAlias

from afcs_store.sources.io.stream import Stream
from afcs_store.sources.page import Found

Reader: TypeAlias = Callable[[Stream], Iterator[Found]]

FORMATS = {
    "jsonl": "io.json_lines:read",
    "ndjson": "io.json_lines:read",
    "json": "io.json_lines:read",
    "parquet": "io.parquet:read",
    "csv": "io.delimited:read",
    "tsv": "io.delimited:read",
    "md": "markdown:read",
    "markdown": "markdown:read",
    "txt": "markdown:read_plain",
    "html": "html:read",
    "htm": "html:read",
    "wiki": "wikitext:read",
    "xml": "mediawiki_xml:read",
    "tar": "io.archive:read",
}


def reader_of(format: str) -> Reader:
    reader: Reader = resolve_name(f"afcs_store.sources.{FORMATS[format]}")
    return reader
