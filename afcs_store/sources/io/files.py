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
from afcs_store.settings import Settings, load_settings
from afcs_store.sources.io.stream import Stream
from afcs_store.sources.live.address import user_agent
from afcs_store.sources.page import Found
from afcs_store.sources.record import Skip

Reader: TypeAlias = Callable[[Stream], Iterator[Found]]

FORMATS = {
    "jsonl": "io.json_lines:read",
    "ndjson": "io.json_lines:read",
    "json": "io.json_lines:read_json",
    "parquet": "io.parquet:read",
    "csv": "io.delimited:read",
    "tsv": "io.delimited:read",
    "md": "markdown:read",
    "markdown": "markdown:read",
    "mdx": "markdown:read",
    "txt": "markdown:read_plain",
    "html": "html:read",
    "htm": "html:read",
    "wiki": "wikitext:read",
    "xml": "mediawiki_xml:read",
    "tar": "io.archive:read",
}
"""The reader of each file ending. It is imported only when its format is met."""

STANDARD_INPUT = "-"
_WEB = ("http://", "https://")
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
    folder: str | None = None
    """The address of the folder that was given as a source, if it lies in one."""

    @property
    def address(self) -> str | None:
        return _address(self.system, self.path) if self.system else None

    @property
    def is_readable(self) -> bool:
        return self.endings.format in FORMATS

    @contextmanager
    def open(self) -> Iterator[BufferedIOBase]:
        if self.system is None:
            yield decompressed(cast(BufferedIOBase, sys.stdin.buffer), self.endings)
            return
        # Parquet's reader jumps between columns, so what a cache read ahead would be thrown away.
        options = {"cache_type": "none"} if self.endings.format == "parquet" else {}
        raw = self.system.open(self.path, **options)
        # A remote file has neither `read1` nor a bounded `readline` until it is wrapped.
        with raw, BufferedReader(raw, 1 if options else _BUFFER_BYTES) as buffered:
            yield decompressed(buffered, self.endings)


def reader_of(format: str) -> Reader:
    reader: Reader = resolve_name(f"afcs_store.sources.{FORMATS[format]}")
    return reader


def decompressed(raw: BufferedIOBase, endings: Endings) -> BufferedIOBase:
    return cast(BufferedIOBase, compr[endings.compression](raw, mode="rb"))


def unread(name: str, endings: Endings) -> Skip:
    """Report a file of no known format."""
    return Skip(f".{endings.format} file" if endings.format else "file with no ending", file=name)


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


def find(source: str, format: str | None, settings: Settings | None = None) -> list[File]:
    """Find the files of a path, folder, pattern or URL, readable or not, in name order."""
    if format and endings_of("", format).format not in FORMATS:
        raise UsageError(
            f"--input-format {format}: unknown format; choose from {', '.join(FORMATS)}"
        )
    if source == STANDARD_INPUT:
        return [File("standard input", endings_of("stdin.jsonl", format))]
    try:
        system, path = url_to_fs(source, **_options(source, settings))
        # A web server calls every address a file, and is asked for a whole one to list it.
        is_named = endings_of(path).format in FORMATS and system.isfile(path)
        if is_named or (system.exists(path) and not system.isdir(path)):
            return [_named_file(source, system, path, format)]
        files = _files_under(source, system, path, format)
    except ImportError as error:
        raise UsageError(f"{source}: {error}; install that package with pip") from error
    except UsageError:
        raise
    except Exception as error:  # Each remote file system has error types of its own.
        raise UsageError(f"{source}: {error}; check the address and your access to it") from error
    if not any(file.is_readable for file in files):
        such = f", only such as {files[0].name}" if files else ""
        raise UsageError(
            f"{source}: holds no file in a known format{such}; "
            "convert them to Markdown or HTML, or name a format with --input-format"
        )
    return files


def _options(source: str, settings: Settings | None) -> dict[str, object]:
    """Wikimedia refuses the HTTP library's own User-Agent."""
    if not source.startswith(_WEB):
        return {}
    agent = user_agent((settings or load_settings()).contact, "fsspec")
    return {"client_kwargs": {"headers": {"User-Agent": agent}}}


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
        refused = (
            ", or the server refused it; set AFCS_CONTACT, and" if source.startswith(_WEB) else ";"
        )
        raise UsageError(f"{source}: no such file or folder{refused} check the path")
    paths = {
        member
        for root in roots
        for member in (system.find(root) if system.isdir(root) else [root])
        if "/." not in member.removeprefix(root)
    }
    folder = None if is_pattern else _address(system, path)
    return [
        File(_short(system, p), endings_of(p, format), system, p, folder) for p in sorted(paths)
    ]


def _address(system: AbstractFileSystem, path: str) -> str:
    if isinstance(system, LocalFileSystem):
        return printable(str(Path(path).resolve()))
    return str(system.unstrip_protocol(path))


def _short(system: AbstractFileSystem, path: str) -> str:
    if isinstance(system, LocalFileSystem):
        return printable(path.removeprefix(f"{Path.cwd()}/"))
    return str(system.unstrip_protocol(path))
