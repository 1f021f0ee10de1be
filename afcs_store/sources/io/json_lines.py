"""Reads JSON Lines: one object a line."""

from codecs import BOM_UTF8
from collections.abc import Iterator
from functools import partial
from typing import Any

import msgspec

from afcs_store.document.limits import RECORD_BYTES, LimitError, check_size
from afcs_store.sources.fields import page_of
from afcs_store.sources.io.stream import Stream, fault_of
from afcs_store.sources.page import Found
from afcs_store.sources.record import Fault

_decode = msgspec.json.Decoder(dict[str, Any]).decode


def read(stream: Stream) -> Iterator[Found]:
    next_line = partial(stream.content.readline, RECORD_BYTES + 1)
    for number, line in enumerate(iter(next_line, b""), 1):
        place = f"{stream.name}, line {number}"
        try:
            check_size(len(line))
            if (line := line.removeprefix(BOM_UTF8)) and not line.isspace():
                yield page_of(_decode(line), stream, place, number)
        except LimitError as error:
            yield fault_of(place, error)
            while line and not line.endswith(b"\n"):
                line = next_line()
        except UnicodeDecodeError as error:
            yield fault_of(place, error)
        except (msgspec.DecodeError, RecursionError) as error:
            yield Fault(place, f"is no JSON object ({error}); write one UTF-8 object a line")
            if number == 1 and line.strip() in (b"[", b"{"):
                return  # Indented JSON, of which every line would be a fault.
