"""The sort on disk gives what a sort in memory gives."""

import tempfile
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pyarrow as pa
from hypothesis import given, settings
from hypothesis import strategies as st

from afcs_store.export.select import spool
from afcs_store.export.select.shuffle import shuffle_keys_of
from afcs_store.hashing import digest

LOTS = st.integers(0, 2**64 - 1) | st.sampled_from([0, 1, 2**57, 2**64 - 1])


@settings(max_examples=40)
@given(st.lists(st.lists(LOTS, max_size=30), max_size=6), st.integers(20, 1500))
def test_rows_come_out_sorted_with_equal_lots_together(batches: list[list[int]], run: int) -> None:
    rows = [
        [{"shuffle_key": shuffle_key, "tie": -at} for at, shuffle_key in enumerate(batch)]
        for batch in batches
    ]
    schema = pa.schema({"shuffle_key": pa.uint64(), "tie": pa.int64()})
    tables = (pa.Table.from_pylist(batch, schema) for batch in rows)
    with tempfile.TemporaryDirectory() as folder, patch.object(spool, "RUN_BYTES", run):
        result = list(spool.sort_by_lot(tables, Path(folder, "sort"), ["tie"]))
        assert list(Path(folder).iterdir()) == []
    expected = sorted((row for batch in rows for row in batch), key=lambda row: [*row.values()])
    assert [row for table in result for row in table.to_pylist()] == expected
    shuffle_keys = [
        shuffle_key for table in result for shuffle_key in set(table["shuffle_key"].to_pylist())
    ]
    assert len(shuffle_keys) == len(set(shuffle_keys))


def test_two_seeds_give_unrelated_orders() -> None:
    samples = pa.table({"hash": pa.array(map(digest, range(20_000)), pa.binary(16))})
    first, second = (shuffle_keys_of(samples, seed).argsort().argsort() for seed in (0, 1))
    assert abs(np.corrcoef(first, second)[0, 1]) < 0.02
    assert abs(np.corrcoef(first, np.arange(20_000))[0, 1]) < 0.02
    assert (shuffle_keys_of(samples[5:9], 0) == shuffle_keys_of(samples, 0)[5:9]).all()
