"""Makes a page of one row of named fields, whether JSON Lines, Parquet or CSV brought it."""

import math
import re
from collections.abc import Collection, Iterable, Mapping
from typing import Any

from afcs_store.document.text import normalise
from afcs_store.errors import AfcsError
from afcs_store.hashing import digest
from afcs_store.sources import enterprise, finewiki, markdown, structured_contents
from afcs_store.sources.io.stream import ReadOptions, Stream
from afcs_store.sources.page import Found, Identity, Page
from afcs_store.sources.record import Fault

_KNOWN_ROWS = (finewiki, enterprise, structured_contents)
"""Modules that each know a published kind of row: `FIELDS` that it has, and `page_of` for it."""

_WHOLE = re.compile(r"^([0-9]+)\.0$")
_OPTIONAL = ("url", "language", "license")


def page_of(row: Mapping[str, Any], stream: Stream, place: str, number: int) -> Found:
    try:
        for kind in _KNOWN_ROWS:
            if row.keys() >= kind.FIELDS:
                found: Found = kind.page_of(row, place)
                return found
        return _own_page(row, stream, place, number)
    except (ValueError, OverflowError) as error:
        return Fault(place, f"has a field of the wrong kind ({error}); correct or remove the row")
    except AfcsError as error:
        return Fault(place, str(error))


def field_key(name: str) -> str:
    """Names match whatever their case and padding."""
    return name.strip().casefold()


def check_columns(names: Collection[str], options: ReadOptions) -> None:
    """A field that the user named must be there, or a typing error would give other ids."""
    keys = set(map(field_key, names))
    defaults = ReadOptions()
    for option, name, required in (
        ("--text-field", options.text_field, True),
        ("--id-field", options.id_field, options.id_field != defaults.id_field),
        ("--title-field", options.title_field, options.title_field != defaults.title_field),
    ):
        if required and field_key(name) not in keys:
            present = normalise(", ".join(names))[:200] or "none"
            raise AfcsError(f"has no field {name!r} (it has: {present}); name one with {option}")


def wanted_columns(names: Iterable[str], options: ReadOptions) -> list[str]:
    own = (options.text_field, options.id_field, options.title_field, *_OPTIONAL)
    wanted = {*map(field_key, own), *finewiki.Columns.__struct_fields__}
    return [name for name in names if field_key(name) in wanted]


def _own_page(row: Mapping[str, Any], stream: Stream, place: str, number: int) -> Page:
    options = stream.options
    check_columns(row.keys(), options)
    fields = {field_key(name): value for name, value in row.items()}
    text = fields[field_key(options.text_field)]
    if not isinstance(text, str):
        kind = "null" if text is None else f"a {type(text).__name__}"
        raise AfcsError(f"its {options.text_field!r} is {kind}, not text; correct or remove it")
    # 7, 7.0 and "7" are one id, since tools change one into another.
    source_id = _WHOLE.sub(r"\1", _scalar(fields, options.id_field))
    if not source_id:
        source_id = f"{stream.address}#{number}" if stream.address else digest(text).hex()
    url, language, license = (
        normalise(value) if isinstance(value := fields.get(name), str) else "" for name in _OPTIONAL
    )
    identity = Identity(
        source_id=source_id,
        title=_scalar(fields, options.title_field) or markdown.title_of(text),
        language=language or options.language or "en",
        url=url or None,
        license=license or None,
    )
    return Page(identity, place, markdown.blocks, text)


def _scalar(fields: Mapping[str, Any], name: str) -> str:
    value = fields.get(field_key(name))
    if isinstance(value, list | dict):
        raise AfcsError(f"its {name!r} is a {type(value).__name__}; make it text or a number")
    is_missing = value is None or (isinstance(value, float) and math.isnan(value))
    return "" if is_missing else normalise(str(value))
