"""Takes records into the store: skips what is unchanged, and saves the rest on every core."""

from afcs_store.ingest.report import Bill, IngestReport
from afcs_store.ingest.stream import Ingest

__all__ = ["Bill", "Ingest", "IngestReport"]
