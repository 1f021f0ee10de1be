"""A Hugging Face dataset: Parquet files, with the facts as a second config."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from afcs_store.export.formats.format import TextFormat, Write

COLUMNS = (
    *("id", "text", "question", "answer", "format", "recipe", "model", "tokens", "fact_ids"),
    *("document_id", "source", "source_id", "title", "language", "url", "revision_id"),
    *("revised_at", "license"),
)


@contextmanager
def open_parquet(path: Path, columns: Sequence[str] = ()) -> Iterator[Write]:
    """A file of these columns, or of all. Each write becomes a row group."""
    with ExitStack() as stack:
        file = None

        def write(rows: pa.Table) -> None:
            nonlocal file
            rows = rows.select(columns or rows.column_names)
            file = file or stack.enter_context(
                pq.ParquetWriter(path, rows.schema, compression="zstd")
            )
            file.write_table(rows)

        yield write


FORMAT = TextFormat(
    folder="samples",
    suffix=".parquet",
    config=True,
    open=partial(open_parquet, columns=COLUMNS),
    with_facts=True,
)
FACTS = TextFormat(folder="facts", suffix=".parquet", config=True, open=open_parquet)
