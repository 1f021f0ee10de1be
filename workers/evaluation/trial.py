"""Moved to `scratch`."""

from afcs_store.workers.evaluation.scratch import scratch_store as scratch_store
