"""Reads Parquet, a few rows at a time and only the columns that documents are made from."""

from collections.abc import Iterator

from pyarrow.parquet import ParquetFile

from afcs_store.sources.fields import check_columns, page_of, wanted_columns
from afcs_store.sources.io.stream import Stream
from afcs_store.sources.page import Found

_BATCH_ROWS = 64
_BUFFER_BYTES = 2**20


def read(stream: Stream) -> Iterator[Found]:
    # With a buffer, a row group is read piece by piece instead of whole.
    file = ParquetFile(stream.content, buffer_size=_BUFFER_BYTES, pre_buffer=False)
    names = file.schema_arrow.names
    check_columns(names, stream.options)
    columns = wanted_columns(names, stream.options)
    batches = file.iter_batches(_BATCH_ROWS, columns=columns, use_threads=False)
    rows = (row for batch in batches for row in batch.to_pylist())
    for number, row in enumerate(rows, 1):
        yield page_of(row, stream, f"{stream.name}, row {number}", number)
