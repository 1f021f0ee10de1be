"""JSON replies: the schemas that hold them, and what can be read from one that was cut off."""

import json
from collections.abc import Iterator
from typing import Any

Schema = dict[str, Any]

TEXT: Schema = {"type": "string"}
INTEGER: Schema = {"type": "integer"}

_decoder = json.JSONDecoder(strict=False)


def one_of(*words: str) -> Schema:
    return {"type": "string", "enum": list(words)}


def record(**fields: Schema) -> Schema:
    return {
        "type": "object",
        "properties": fields,
        "required": list(fields),
        "additionalProperties": False,
    }


def array(items: Schema, least: int, most: int) -> Schema:
    return {"type": "array", "items": items, "minItems": least, "maxItems": most}


def objects(reply: str) -> Iterator[dict[str, str]]:
    """Each complete innermost object, with its values as text, whatever stands around it."""
    start = reply.find("{")
    while start >= 0:
        try:
            found, end = _decoder.raw_decode(reply, start)
        except (ValueError, RecursionError):
            found, end = None, start + 1
        if found and any(map(_holds_objects, found.values())):
            end = start + 1
        elif found:
            yield {name: _text(value) for name, value in found.items()}
        start = reply.find("{", end)


def _holds_objects(value: object) -> bool:
    return isinstance(value, list) and any(isinstance(item, dict) for item in value)


def _text(value: object) -> str:
    """A JSON escape can spell a NUL or half a character, which the store cannot hold."""
    text = ", ".join(map(str, value)) if isinstance(value, list) else str(value)
    storable = text.replace("\0", "").encode(errors="ignore").decode()
    return "" if value is None else " ".join(storable.split())
