"""The writes: documents, results, overrides and releases."""
