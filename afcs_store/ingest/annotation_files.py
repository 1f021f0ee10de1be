"""Reads what `afcs annotate` takes: a table, or one of Wikimedia's files of page views."""

import csv
import io
import re
from collections.abc import Container, Iterator, Mapping
from itertools import chain
from typing import IO, Any, cast

import msgspec
from fsspec.implementations.local import LocalFileSystem

from afcs_store.db.write.annotations import Annotation, On
from afcs_store.document.text import normalise
from afcs_store.errors import AfcsError, UsageError
from afcs_store.sources.fields import field_key
from afcs_store.sources.io.files import File, endings_of, printable
from afcs_store.sources.io.stream import fault_of
from afcs_store.sources.page import metadata_of

KEYS: dict[On, tuple[str, ...]] = {
    "title": ("title", "page_title", "article"),
    "source_id": ("source_id", "id", "page_id"),
}
"""The names that the column to match on can have, the likeliest first."""

_SEPARATORS = ",\t;|"
_NUMBER = re.compile(r"-?(?:0|[1-9]\d{0,17})(?:\.\d+)?(?:[eE][-+]?\d\d?)?", re.ASCII)
_GROUPED = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")
_WHOLE = re.compile(r"^([0-9]+)\.0$")
_WIKIPEDIA = ("", "m", "zero", "wikipedia")
"""What follows a language's code in the name of its Wikipedia's desktop or mobile site."""

Row = Mapping[str, Any]


def read(path: str, on: On, wikis: Container[str]) -> Iterator[Annotation]:
    """Any file whose ending names no table is taken for page views. `wikis` are those to keep."""
    file = File(printable(path), endings_of(path), LocalFileSystem(), path)
    table = _TABLES.get(file.endings.format)
    try:
        with file.open() as content:
            if table:
                yield from (_annotation(row, on) for row in table(cast(IO[bytes], content), on))
            elif on == "title":
                yield from _views(cast(IO[bytes], content), wikis)
            else:
                raise AfcsError("is no table, and page views go by title; leave out --on")
    except Exception as error:  # Each codec and file format has error types of its own.
        cause = "is cut off; fetch it again" if isinstance(error, EOFError) else None
        fault = f"{file.name}: {cause}" if cause else fault_of(file.name, error)
        raise UsageError(f"{fault}. Nothing was changed.") from error


def _key_column(names: list[str], on: On) -> str | None:
    by_key = {field_key(name).replace(" ", "_"): name for name in names}
    return next((by_key[key] for key in KEYS[on] if key in by_key), None)


def _no_key(on: On) -> AfcsError:
    return AfcsError(f"has no column named {' or '.join(KEYS[on])}; rename one, or change --on")


def _annotation(row: Row, on: On) -> Annotation:
    column = _key_column(list(row), on)
    if column is None:
        raise _no_key(on)
    key = "" if row[column] is None else normalise(str(row[column]))
    fields = metadata_of({name: value for name, value in row.items() if name != column})
    return Annotation(_WHOLE.sub(r"\1", key) if on == "source_id" else key, fields)


def _delimited(content: IO[bytes], on: On) -> Iterator[Row]:
    """The header is the first line that names the column to match on, with any separator."""
    lines = io.TextIOWrapper(content, "utf-8-sig", newline="")
    for skipped, line in enumerate(lines):
        splits = {mark: next(csv.reader([line], delimiter=mark), []) for mark in _SEPARATORS}
        for separator, header in splits.items():
            if len(header) > 1 and (key := _key_column(header, on)):
                yield from _cells(chain([line], lines), separator, key, skipped)
                return
    raise _no_key(on)


def _cells(lines: Iterator[str], separator: str, key: str, skipped: int) -> Iterator[Row]:
    rows = csv.reader(lines, delimiter=separator, strict=True, skipinitialspace=True)
    header = next(rows)
    names = [name.strip() for name in header]
    if len(set(filter(None, names))) < len(list(filter(None, names))):
        raise AfcsError("has two columns of one name; rename one")
    for row in (row for row in rows if any(map(str.strip, row)) and row != header):
        if any(row[len(header) :]):
            raise AfcsError(
                f"line {skipped + rows.line_num} has {len(row)} fields, not {len(header)}; "
                f"quote text with {separator!r} in it"
            )
        if separator == ";" and (unclear := next(filter(_GROUPED.fullmatch, row), None)):
            raise AfcsError(
                f"line {skipped + rows.line_num} has {unclear}, whose point may mark thousands; "
                "save the file with commas between its fields, and no thousands marks"
            )
        cells = zip(names, map(str.strip, row), strict=False)
        yield {key.strip(): None} | {n: c if n == key.strip() else _typed(c) for n, c in cells}


def _typed(cell: str) -> object:
    """A number only where that loses nothing: 007 and 1,500 stay text."""
    return msgspec.json.decode(cell) if _NUMBER.fullmatch(cell) else cell


def _parquet(content: IO[bytes], on: On) -> Iterator[Row]:
    from pyarrow.parquet import ParquetFile

    return (row for batch in ParquetFile(content).iter_batches() for row in batch.to_pylist())


def _json_lines(content: IO[bytes], on: On) -> Iterator[Row]:
    for number, line in enumerate(io.TextIOWrapper(content, "utf-8-sig"), 1):
        try:
            yield from msgspec.json.Decoder(dict[str, Any]).decode_lines(line)
        except msgspec.DecodeError as error:
            raise AfcsError(f"line {number} is no JSON object ({error}); correct it") from None


def _views(content: IO[bytes], wikis: Container[str]) -> Iterator[Annotation]:
    """An hourly file has four fields and a complete one five or six, the count last but one."""
    lines = io.TextIOWrapper(content, "utf-8-sig", errors="replace", newline="\n")
    for number, line in enumerate(lines, 1):
        fields = line.rstrip("\r\n").split(" ")
        if line.isspace():
            continue
        if not 4 <= len(fields) <= 6 or not fields[-2].isdecimal():
            raise AfcsError(
                f"line {number} is no count of page views; give one of Wikimedia's files, or a "
                f"table that ends in {', '.join(f'.{ending}' for ending in _TABLES)}"
            )
        language, _, site = fields[0].partition(".")
        wiki = f"{language.replace('-', '_')}wiki"
        if site in _WIKIPEDIA and wiki in wikis:
            yield Annotation(normalise(_unquoted(fields[1])), {"views": int(fields[-2])}, wiki)


def _unquoted(title: str) -> str:
    """The complete files put a title that has a quotation mark in quotes, and escape it."""
    return title[1:-1].replace('\\"', '"') if title.startswith('"') and '\\"' in title else title


_TABLES = {"csv": _delimited, "tsv": _delimited, "parquet": _parquet, "jsonl": _json_lines}
