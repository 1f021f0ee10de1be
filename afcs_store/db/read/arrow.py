"""Turn a query's rows into Arrow, with types taken from Postgres and never from the values."""

import json
from collections.abc import Callable, Iterator, Sequence
from datetime import date
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

import pyarrow as pa
from psycopg.postgres import types

from afcs_store.errors import UsageError
from afcs_store.values.typed import day_of


class _Kind(NamedTuple):
    type: pa.DataType
    convert: Callable[[Any], object] | None = None
    """For a value that Arrow does not take as the driver gives it."""


def _days(value: date | str) -> date | int:
    """A date that Python cannot hold comes as text. Arrow takes it as days since 1970."""
    if isinstance(value, date):
        return value
    year, month, day = map(int, value.removesuffix(" BC").split("-"))
    return day_of(1 - year if value.endswith(" BC") else year, month, day) - day_of(1970)


_TEXT = _Kind(pa.string())
_JSON = _Kind(pa.string(), partial(json.dumps, ensure_ascii=False))
_OTHER = _Kind(pa.string(), str)
_KINDS = {
    "bool": _Kind(pa.bool_()),
    "int2": _Kind(pa.int16()),
    "int4": _Kind(pa.int32()),
    "int8": _Kind(pa.int64()),
    "float4": _Kind(pa.float32()),
    "float8": _Kind(pa.float64()),
    "numeric": _Kind(pa.float64(), float),  # a sum or an average declares no precision
    "text": _TEXT,
    "bytea": _Kind(pa.binary()),
    "date": _Kind(pa.date32(), _days),
    "time": _Kind(pa.time64("us")),
    "timestamp": _Kind(pa.timestamp("us")),
    "timestamptz": _Kind(pa.timestamp("us", "UTC")),
    "interval": _Kind(pa.duration("us")),
    "json": _JSON,
    "jsonb": _JSON,
}


def batches(
    names: Sequence[str], oids: Sequence[int], rows: Iterator[tuple[Any, ...]], size: int
) -> pa.RecordBatchReader:
    kinds = list(map(_kind, oids))
    schema = pa.schema([(name, kind.type) for name, kind in zip(names, kinds, strict=True)])

    def read() -> Iterator[pa.RecordBatch]:
        while batch := list(islice(rows, size)):
            columns = map(_array, names, kinds, zip(*batch, strict=True))
            yield pa.record_batch(list(columns), schema=schema)

    return pa.RecordBatchReader.from_batches(schema, read())


def _kind(oid: int) -> _Kind:
    if (known := types.get(oid)) is None:
        return _OTHER
    kind = _KINDS.get(known.name, _OTHER)
    if oid != known.array_oid:
        return kind
    return _Kind(pa.list_(kind.type), kind.convert and partial(_converted, kind.convert))


def _converted(convert: Callable[[Any], object], values: Sequence[object]) -> list[object]:
    return [None if value is None else convert(value) for value in values]


def _array(name: str, kind: _Kind, values: Sequence[object]) -> pa.Array:
    try:
        return pa.array(_converted(kind.convert, values) if kind.convert else values, kind.type)
    except (pa.ArrowException, TypeError, ValueError, OverflowError) as error:
        raise UsageError(
            f"The column {name} does not fit Arrow's {kind.type}: {error}. Cast it to text."
        ) from None
