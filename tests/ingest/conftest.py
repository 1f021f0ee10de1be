from functools import partial

import pytest

from afcs_store.ingest import pool, stream


@pytest.fixture
def in_processes(monkeypatch):
    """Treat a small input like a long one."""
    monkeypatch.setattr(pool, "IN_PROCESS", 0)
    monkeypatch.setattr(pool, "_processes", partial(int, 2))
    monkeypatch.setattr(stream, "BATCH_RECORDS", 4)
