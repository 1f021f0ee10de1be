"""Files and wiki pages as records that parse into documents. Nothing here knows the store."""

from afcs_store.sources.io.stream import ReadOptions
from afcs_store.sources.reading import read

__all__ = ["ReadOptions", "read"]
