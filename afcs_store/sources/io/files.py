"""Finds the files that sources name, tells their formats by their endings, and opens them."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from glob import has_magic
from io import BufferedIOBase, BufferedReader
from pathlib import Path, PurePosixPath
from pkgutil import resolve_name
from typing import TypeAlias, cast

from fsspec import AbstractFileSystem
from fsspec.compression import compr
from fsspec.core import url_to_fs
from fsspec.implementations.local import LocalFileSystem
from msgspec import Struct

from afcs_store.errors import UsageError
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
"""The reader of each file ending. It is imported only when its format is met."""

STANDARD_INPUT = "-"
_BUFFER_BYTES = 2**16
_COMPRESSIONS = {"gz": "gzip", "bz2": "bz2", "xz": "xz", "zst": "zstd", "zstd": "zstd"}


class Endings(Struct, frozen=True):
    """A file's name, taken apart."""

    stem: str
    format: str
    compression: str | None


class File(Struct, frozen=True):
    name: str
    endings: Endings
    system: AbstractFileSystem | None = None
    """Standard input has none."""
    path: str = ""

    @property
    def address(self) -> str | None:
        if self.system is None:
            return None
        if isinstance(self.system, LocalFileSystem):
            return printable(str(Path(self.path).resolve()))
        return str(self.system.unstrip_protocol(self.path))

    @contextmanager
    def open(self) -> Iterator[BufferedIOBase]:
        if self.system is None:
            yield decompressed(cast(BufferedIOBase, sys.stdin.buffer), self.endings)
            return
        # A remote file has neither `read1` nor a bounded `readline` until it is wrapped.
        with self.system.open(self.path) as raw, BufferedReader(raw, _BUFFER_BYTES) as buffered:
            yield decompressed(buffered, self.endings)


def reader_of(format: str) -> Reader:
    reader: Reader = resolve_name(f"afcs_store.sources.{FORMATS[format]}")
    return reader


def decompressed(raw: BufferedIOBase, endings: Endings) -> BufferedIOBase:
    return cast(BufferedIOBase, compr[endings.compression](raw, mode="rb"))


def printable(name: str) -> str:
    """Escape the bytes of a file's name that are not text."""
    return name.encode(errors="backslashreplace").decode()


def endings_of(name: str, override: str | None = None) -> Endings:
    stem, *endings = printable(PurePosixPath(name).name).split(".")
    if endings and endings[-1].lower() == "tgz":
        endings[-1:] = ["tar", "gz"]
    compression = _COMPRESSIONS.get(endings[-1].lower()) if endings else None
    if compression:
        endings.pop()
    # Parts of a Wikimedia dump are named like `articles1.xml-p1p41242.bz2`.
    format = endings.pop().lower().split("-")[0] if endings else ""
    if override:
        given = endings_of(f"_.{override.lstrip('.')}")
        format, compression = given.format, given.compression or compression
    return Endings(".".join([stem, *endings]), format, compression)


def find(source: str, format: str | None) -> list[File]:
    """The files of a path, folder, pattern or URL, in the order of their names."""
    if format and endings_of("", format).format not in FORMATS:
        raise UsageError(
            f"--input-format {format}: unknown format; choose from {', '.join(FORMATS)}"
        )
    if source == STANDARD_INPUT:
        return [File("standard input", endings_of("stdin.jsonl", format))]
    try:
        system, path = url_to_fs(source)
        if system.exists(path) and not system.isdir(path):
            return [_named_file(source, system, path, format)]
        files = _files_under(source, system, path, format)
    except ImportError as error:
        raise UsageError(f"{source}: {error}; install that package with pip") from error
    except UsageError:
        raise
    except Exception as error:  # Each remote file system has error types of its own.
        raise UsageError(f"{source}: {error}; check the address and your access to it") from error
    if not files:
        raise UsageError(f"{source}: holds no file in a known format; name one with --input-format")
    return files


def _named_file(source: str, system: AbstractFileSystem, path: str, format: str | None) -> File:
    endings = endings_of(path, format)
    if endings.format not in FORMATS:
        raise UsageError(
            f"{source}: its ending names no known format; "
            f"give --input-format with one of {', '.join(FORMATS)}"
        )
    return File(printable(source), endings, system, path)


def _files_under(
    source: str, system: AbstractFileSystem, path: str, format: str | None
) -> list[File]:
    is_pattern = has_magic(path) and not system.isdir(path)
    roots = system.glob(path) if is_pattern else [path] if system.isdir(path) else []
    if not roots:
        raise UsageError(f"{source}: no such file or folder; check the path")
    paths = {
        member
        for root in roots
        for member in (system.find(root) if system.isdir(root) else [root])
        if "/." not in member.removeprefix(root)
    }
    files = [File(_short(system, p), endings_of(p, format), system, p) for p in sorted(paths)]
    return [file for file in files if file.endings.format in FORMATS]


def _short(system: AbstractFileSystem, path: str) -> str:
    if isinstance(system, LocalFileSystem):
        return printable(path.removeprefix(f"{Path.cwd()}/"))
    return str(system.unstrip_protocol(path))
