"""Files and wiki pages as records that parse into documents. Nothing here knows the store."""

from afcs_store.sources.io.stream import ReadOptions
from afcs_store.sources.reading import read, records_of

__all__ = ["ReadOptions", "read", "records_of"]
