"""Runs a worker on each GPU, or group of GPUs, and keeps them running."""

from afcs_store.workers.fleet.node import work_on_node

__all__ = ["work_on_node"]
