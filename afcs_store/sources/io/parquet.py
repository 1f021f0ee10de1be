"""Reads Parquet files and Arrow tables, a few rows at a time."""

from collections.abc import Iterator
from typing import Any

from pyarrow import RecordBatchReader
from pyarrow.parquet import ParquetFile

from afcs_store.sources.fields import page_of, wanted_columns
from afcs_store.sources.io.stream import Stream
from afcs_store.sources.page import Found

_BATCH_ROWS = 64
_BUFFER_BYTES = 2**20


def read(stream: Stream) -> Iterator[Found]:
    # With a buffer, a row group is read piece by piece instead of whole.
    file = ParquetFile(stream.content, buffer_size=_BUFFER_BYTES, pre_buffer=False)
    columns = wanted_columns(file.schema_arrow.names, stream.options)
    batches = file.iter_batches(_BATCH_ROWS, columns=columns, use_threads=False)
    rows = (row for batch in batches for row in batch.to_pylist())
    for number, row in enumerate(rows, 1):
        yield page_of(row, stream.options, f"{stream.name}, row {number}", stream.row_id(number))


def arrow_rows(table: object) -> Iterator[dict[str, Any]]:
    for batch in RecordBatchReader.from_stream(table):
        for start in range(0, len(batch), _BATCH_ROWS):
            yield from batch.slice(start, _BATCH_ROWS).to_pylist()
