"""Reads JSON: one object a line, or an array of objects."""

from codecs import BOM_UTF8
from collections.abc import Iterator
from functools import partial
from itertools import chain
from typing import Any

import msgspec

from afcs_store.document.limits import RECORD_BYTES, LimitError, check_size
from afcs_store.errors import AfcsError
from afcs_store.sources.fields import page_of
from afcs_store.sources.io.stream import Stream, fault_of
from afcs_store.sources.page import Found
from afcs_store.sources.record import Fault

LARGEST_ARRAY = 2**30
"""Bytes. Unlike lines, an array is held in memory whole."""

_decode = msgspec.json.Decoder(dict[str, Any]).decode


def read(stream: Stream) -> Iterator[Found]:
    return _read_lines(stream, _lines(stream))


def read_json(stream: Stream) -> Iterator[Found]:
    """Read an array of objects, one indented object, or JSON Lines under this ending."""
    lines = _lines(stream)
    opening = [next(lines, b"").removeprefix(BOM_UTF8)]
    while opening[-1].isspace():
        opening.append(next(lines, b""))
    first = opening[-1].strip()
    if not first.startswith(b"[") and first != b"{":
        return _read_lines(stream, chain(opening, lines))
    content = bytearray(opening[-1])
    for line in lines:
        content += line
        if len(content) > LARGEST_ARRAY:
            raise LimitError("is one JSON value of over 1 GiB; write one object a line")
    try:
        values = (
            msgspec.json.decode(content, type=list[msgspec.Raw]) if first != b"{" else [content]
        )
    except (msgspec.DecodeError, RecursionError) as error:
        raise AfcsError(f"is broken JSON ({error}); correct it") from None
    return (_page(bytes(each), stream, "item", number) for number, each in enumerate(values, 1))


def _lines(stream: Stream) -> Iterator[bytes]:
    """Yield lines, an overlong one in pieces."""
    return iter(partial(stream.content.readline, RECORD_BYTES + 1), b"")


def _read_lines(stream: Stream, lines: Iterator[bytes]) -> Iterator[Found]:
    for number, line in enumerate(lines, 1):
        if (content := line.removeprefix(BOM_UTF8)) and not content.isspace():
            yield _page(content, stream, "line", number)
        if number == 1 and content.strip() in (b"[", b"{"):
            return  # Indented JSON, of which every line would be a fault.
        while len(line) > RECORD_BYTES and not line.endswith(b"\n"):
            line = next(lines, b"")


def _page(content: bytes, stream: Stream, part: str, number: int) -> Found:
    place = f"{stream.name}, {part} {number}"
    try:
        check_size(len(content))
        return page_of(_decode(content), stream.options, place, stream.row_id(number))
    except (LimitError, UnicodeDecodeError) as error:
        return fault_of(place, error)
    except (msgspec.DecodeError, RecursionError) as error:
        advice = "write one UTF-8 object a line, or an array of them in a .json file"
        return Fault(place, f"is no JSON object ({error}); {advice}")
