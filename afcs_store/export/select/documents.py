"""Give rows the columns of their documents, as those were when the export began."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from afcs_store.hashing import number

PROVENANCE = (
    *("source", "source_id", "title", "language"),
    *("url", "revision_id", "revised_at", "license"),
)


def with_split(documents: pa.Table, validation: float) -> pa.Table:
    """The seed plays no part, so a document is on the same side in every release of any store."""
    names = zip(documents["source"].to_pylist(), documents["source_id"].to_pylist(), strict=True)
    shuffle_keys = np.array([number("document", *name) for name in names])
    splits = pc.if_else(shuffle_keys < validation * 2**63, "validation", "train")
    return documents.append_column("document_key", pa.array(shuffle_keys)).append_column(
        "split", splits
    )


def join(rows: pa.Table, documents: pa.Table, columns: tuple[str, ...]) -> pa.Table:
    places = pc.index_in(rows["document_id"], documents["document_id"].combine_chunks())
    for name in columns:
        rows = rows.append_column(name, documents[name].take(places))
    return rows
