"""Read the questions of a benchmark from the file that it is published as."""

import csv
import io
from collections.abc import Callable, Iterable
from pathlib import Path

import msgspec
import pyarrow as pa
import pyarrow.parquet as pq

from afcs_store.errors import UsageError

COLUMNS = ("question", "problem")
DELIMITERS = ",\t;"


class Item(msgspec.Struct, frozen=True, gc=False):
    """Only these fields are decoded, which matters for the 500 MB of HotpotQA's training set."""

    question: str | None = None
    problem: str | None = None


def read_questions(path: Path) -> list[str]:
    read = READERS.get(path.suffix.lower())
    if read is None:
        raise UsageError(f"The benchmark {path} is of no known type. Give {', '.join(READERS)}.")
    try:
        questions = [question.strip() for question in read(path) if question and question.strip()]
    except UnicodeError as error:
        raise UsageError(f"The benchmark {path} is not UTF-8: {error}. Save it so.") from None
    except (OSError, ValueError, csv.Error, pa.ArrowException) as error:
        raise UsageError(f"Cannot read the benchmark {path}: {error}. Check the file.") from None
    if not questions:
        raise UsageError(
            f"The benchmark {path} has no questions. "
            "Put them in a column or field named `question` or `problem`."
        )
    return questions


def _from_table(path: Path) -> Iterable[str]:
    """The header, which may lie under a title, says which delimiter and which column to read."""
    lines = io.StringIO(path.read_text(encoding="utf-8-sig")).readlines()
    for number, line in enumerate(lines):
        headers = {mark: next(csv.reader([line], delimiter=mark)) for mark in DELIMITERS}
        delimiter = max(headers, key=lambda mark: len(headers[mark]))
        names = [name.strip().lower() for name in headers[delimiter]]
        if name := next((name for name in COLUMNS if name in names), None):
            return _column(lines, number + 1, delimiter, names.index(name), len(names))
    return []


def _column(lines: list[str], start: int, delimiter: str, place: int, width: int) -> Iterable[str]:
    rows = csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=True)
    for row in rows:
        if any(row[width:]):  # an unquoted delimiter: the question is cut or in another cell
            raise ValueError(f"line {start + rows.line_num} has more cells than the header")
        yield from row[place : place + 1]


def _from_json(path: Path) -> Iterable[str | None]:
    items = msgspec.json.decode(path.read_text(encoding="utf-8-sig"), type=list[Item])
    return (item.question or item.problem for item in items)


def _from_json_lines(path: Path) -> Iterable[str | None]:
    items = msgspec.json.Decoder(Item).decode_lines(path.read_text(encoding="utf-8-sig"))
    return (item.question or item.problem for item in items)


def _from_parquet(path: Path) -> Iterable[str | None]:
    with pq.ParquetFile(path) as file:
        for column in file.read(COLUMNS).columns[:1]:
            yield from column.cast(pa.string()).to_pylist()


READERS: dict[str, Callable[[Path], Iterable[str | None]]] = {
    ".csv": _from_table,
    ".tsv": _from_table,
    ".json": _from_json,
    ".jsonl": _from_json_lines,
    ".parquet": _from_parquet,
}
