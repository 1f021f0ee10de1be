"""Reads the rows of a question benchmark from the file that it is published as."""

import csv
import io
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import pyarrow as pa
import pyarrow.parquet as pq

from afcs_store.errors import UsageError

DELIMITERS = ",\t;"


class Row(msgspec.Struct, frozen=True, gc=False):
    """Only a row's declared fields are decoded, which matters for HotpotQA's 500 MB."""

    question: str | None = None
    problem: str | None = None

    @property
    def asked(self) -> str:
        return (self.question or self.problem or "").strip()


Shape = TypeVar("Shape", bound=Row)


def read_rows(path: Path, shape: type[Shape]) -> list[Shape]:
    """The rows that have a question, of which there is at least one."""
    read = READERS.get(path.suffix.lower())
    if read is None:
        raise UsageError(f"The benchmark {path} is of no known type. Give {', '.join(READERS)}.")
    try:
        rows = [row for row in read(path, shape) if row.asked]
    except UnicodeError as error:
        raise UsageError(f"The benchmark {path} is not UTF-8: {error}. Save it so.") from None
    except (OSError, ValueError, csv.Error, pa.ArrowException) as error:
        raise UsageError(f"Cannot read the benchmark {path}: {error}. Check the file.") from None
    if not rows:
        raise UsageError(
            f"The benchmark {path} has no questions. "
            "Put them in a column or field named `question` or `problem`."
        )
    return rows


def _from_table(path: Path, shape: type[Shape]) -> list[Shape]:
    """The header, which may lie under a title, says which delimiter to read."""
    lines = io.StringIO(path.read_text(encoding="utf-8-sig")).readlines()
    for number, line in enumerate(lines):
        headers = {mark: next(csv.reader([line], delimiter=mark)) for mark in DELIMITERS}
        delimiter = max(headers, key=lambda mark: len(headers[mark]))
        names = ["_".join(name.lower().split()) for name in headers[delimiter]]
        if set(names).intersection(Row.__struct_fields__):
            return list(_rows(lines, number + 1, delimiter, names, shape))
    return []


def _rows(
    lines: list[str], start: int, delimiter: str, names: list[str], shape: type[Shape]
) -> Iterator[Shape]:
    rows = csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=True)
    for row in rows:
        with _at_line(start + rows.line_num):
            if any(row[len(names) :]):  # an unquoted delimiter: the question is cut or has moved
                raise ValueError("it has more cells than the header")
            if start + rows.line_num == len(lines) and _is_left_open(row, lines[-1]):
                raise ValueError(f"the quotation mark before {row[-1][:40]!r} is never closed")
            cells = zip(names, map(str.strip, row), strict=False)
            yield msgspec.convert({name: cell for name, cell in cells if cell}, shape, strict=False)


def _is_left_open(row: list[str], last_line: str) -> bool:
    """A cell can rightly span lines, but then a quotation mark ends it."""
    return bool(row) and "\n" in row[-1] and '"' not in last_line


def _from_json(path: Path, shape: Any) -> list[Any]:
    text = path.read_text(encoding="utf-8-sig")
    if re.match(r"\{.*\}\n\{", text):  # `datasets` writes JSON Lines under this ending
        return _from_json_lines(path, shape)
    return msgspec.json.decode(text, type=list[shape], strict=False)


def _from_json_lines(path: Path, shape: type[Shape]) -> list[Shape]:
    decoder, rows = msgspec.json.Decoder(shape, strict=False), []
    with path.open(encoding="utf-8-sig") as lines:
        for number, line in enumerate(lines, 1):
            with _at_line(number):
                rows += decoder.decode_lines(line)
    return rows


@contextmanager
def _at_line(number: int) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise ValueError(f"line {number}: {error}") from None


def _from_parquet(path: Path, shape: type[Shape]) -> list[Shape]:
    with pq.ParquetFile(path) as file:
        rows = file.read(shape.__struct_encode_fields__).to_pylist()
    return [msgspec.convert(row, shape) for row in rows]


READERS: dict[str, Callable[[Path, Any], list[Any]]] = {
    ".csv": _from_table,
    ".tsv": _from_table,
    ".json": _from_json,
    ".jsonl": _from_json_lines,
    ".parquet": _from_parquet,
}
