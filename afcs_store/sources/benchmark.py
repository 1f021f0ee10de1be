"""Reads the rows of a question benchmark from the file that it is published as."""

import csv
import io
from collections.abc import Callable, Iterator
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
        names = [name.strip().lower() for name in headers[delimiter]]
        if set(names).intersection(Row.__struct_fields__):
            rows = _cells(lines, number + 1, delimiter, names)
            return [msgspec.convert(row, shape, strict=False) for row in rows]
    return []


def _cells(
    lines: list[str], start: int, delimiter: str, names: list[str]
) -> Iterator[dict[str, str]]:
    rows = csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=True)
    for row in rows:
        if any(row[len(names) :]):  # an unquoted delimiter: the question is cut or in another cell
            raise ValueError(f"line {start + rows.line_num} has more cells than the header")
        yield {name: cell.strip() for name, cell in zip(names, row, strict=False) if cell.strip()}


def _from_json(path: Path, shape: Any) -> list[Any]:
    return msgspec.json.decode(path.read_text(encoding="utf-8-sig"), type=list[shape])


def _from_json_lines(path: Path, shape: type[Shape]) -> list[Shape]:
    return msgspec.json.Decoder(shape).decode_lines(path.read_text(encoding="utf-8-sig"))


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
