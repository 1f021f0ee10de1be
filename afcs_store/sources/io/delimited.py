"""Reads CSV and TSV with a header line."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import chain
from typing import IO, cast

from afcs_store.document.limits import RECORD_BYTES
from afcs_store.errors import AfcsError
from afcs_store.sources.fields import check_columns, field_key, page_of
from afcs_store.sources.io.stream import Stream
from afcs_store.sources.page import Found
from afcs_store.sources.record import Fault

_SEPARATORS = ",\t;|"
_PREAMBLE = re.compile(r"[\s,;|]*+|sep=.\s*+")


def read(stream: Stream) -> Iterator[Found]:
    csv.field_size_limit(RECORD_BYTES)
    lines = io.TextIOWrapper(cast(IO[bytes], stream.content), "utf-8-sig", newline="")
    first = next((line for line in lines if not _PREAMBLE.fullmatch(line)), None)
    if first is None:
        return
    separator = _separator(first, stream)
    rows = csv.reader(chain([first], lines), delimiter=separator, strict=True)
    header = next(rows)
    _check_header(header, stream)
    filled = (row for row in rows if any(map(str.strip, row)) and row != header)
    try:
        for number, row in enumerate(filled, 1):
            place = f"{stream.name}, row {number}"
            if any(row[len(header) :]) or any(header[len(row) :]):
                cause = f"has {len(row)} fields, not {len(header)}; quote text with {separator!r}"
                yield Fault(place, cause)
            else:
                fields = dict(zip(header, row, strict=False))
                yield page_of(fields, stream.options, place, stream.row_id(number))
    except csv.Error as error:
        raise AfcsError(
            f"breaks off at line {rows.line_num} ({error}); "
            "put each text in double quotes, and double the quotes inside it"
        ) from None


def _separator(header: str, stream: Stream) -> str:
    """Find the separator that sets the text column apart, whatever the file's ending says."""
    wanted = field_key(stream.options.text_field)
    for separator in filter(header.__contains__, _SEPARATORS):
        if wanted in map(field_key, next(csv.reader([header], delimiter=separator))):
            return separator
    return max(_SEPARATORS, key=header.count)


def _check_header(header: list[str], stream: Stream) -> None:
    options = stream.options
    try:
        check_columns(header, options)
    except AfcsError as error:
        raise AfcsError(f"{error}, or remove the lines above the header") from None
    keys = list(map(field_key, header))
    for name in (options.text_field, options.id_field, options.title_field):
        if keys.count(field_key(name)) > 1:
            raise AfcsError(f"has two columns named {name!r}; rename one")
