"""Makes a page of one row of named fields, whether JSON Lines, Parquet or CSV brought it."""

import math
import re
from collections.abc import Collection, Mapping
from typing import Any

from afcs_store.document.text import normalise
from afcs_store.errors import AfcsError
from afcs_store.hashing import digest
from afcs_store.sources import enterprise, finewiki, markdown, structured_contents
from afcs_store.sources.io.stream import ReadOptions
from afcs_store.sources.page import Found, Identity, Page, metadata_of
from afcs_store.sources.record import Fault

_KNOWN_ROWS = (finewiki, enterprise, structured_contents)
"""The published kinds of row. Each has telling `FIELDS`, the `COLUMNS` it reads, and `page_of`."""

_WHOLE = re.compile(r"^([0-9]+)\.0$")
_OPTIONAL = ("url", "language", "license", "wikidata_id")


def page_of(
    row: Mapping[str, Any], options: ReadOptions, place: str, default_id: str = ""
) -> Found:
    """Make a row's page. One with no id gets `default_id`, or else a hash of its text."""
    try:
        for kind in _KNOWN_ROWS:
            if row.keys() >= kind.FIELDS:
                found: Found = kind.page_of(row, place)
                return found
        return _own_page(row, options, place, default_id)
    except (ValueError, OverflowError, AttributeError, RecursionError) as error:
        return Fault(place, f"has a field of the wrong kind ({error}); correct or remove the row")
    except AfcsError as error:
        return Fault(place, str(error))


def field_key(name: str) -> str:
    """Fold a field's name, so that it matches whatever its case and padding."""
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


def wanted_columns(names: Collection[str], options: ReadOptions) -> list[str]:
    """Choose the columns to read: of a published kind only those in use, and of a user's all."""
    for kind in _KNOWN_ROWS:
        if kind.FIELDS.issubset(names):
            return [name for name in names if name in kind.COLUMNS]
    check_columns(names, options)
    return list(names)


def _own_page(row: Mapping[str, Any], options: ReadOptions, place: str, default_id: str) -> Page:
    check_columns(row.keys(), options)
    fields = {field_key(name): value for name, value in row.items()}
    text = fields[field_key(options.text_field)]
    if not isinstance(text, str):
        kind = "null" if text is None else f"a {type(text).__name__}"
        raise AfcsError(f"its {options.text_field!r} is {kind}, not text; correct or remove it")
    # 7, 7.0 and "7" are one id, since tools change one into another.
    source_id = _WHOLE.sub(r"\1", _scalar(fields, options.id_field))
    own = {name: normalise(fields[name]) for name in _OPTIONAL if isinstance(fields.get(name), str)}
    taken = {*own, *map(field_key, (options.text_field, options.id_field, options.title_field))}
    identity = Identity(
        source_id=source_id or default_id or digest(text).hex(),
        title=_scalar(fields, options.title_field) or markdown.title_of(text),
        language=own.get("language") or options.language or "en",
        url=own.get("url") or None,
        license=own.get("license") or None,
        wikidata_id=own.get("wikidata_id") or None,
        metadata=metadata_of({name: row[name] for name in row if field_key(name) not in taken}),
    )
    return Page(identity, place, markdown.blocks, text)


def _scalar(fields: Mapping[str, Any], name: str) -> str:
    value = fields.get(field_key(name))
    if isinstance(value, list | dict):
        raise AfcsError(f"its {name!r} is a {type(value).__name__}; make it text or a number")
    is_missing = value is None or (isinstance(value, float) and math.isnan(value))
    return "" if is_missing else normalise(str(value))
