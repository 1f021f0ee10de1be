"""The reads: status, coverage, history, traces, search and an export's selection."""
