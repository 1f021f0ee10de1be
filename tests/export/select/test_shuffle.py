"""The sort on disk gives what a sort in memory gives."""

import tempfile
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pyarrow as pa
from hypothesis import given, settings
from hypothesis import strategies as st

from afcs_store.export.select import shuffle
from afcs_store.export.select.shuffle import random_keys
from afcs_store.hashing import digest

KEYS = st.integers(0, 2**64 - 1) | st.sampled_from([0, 1, 2**57, 2**64 - 1])


@settings(max_examples=40)
@given(st.lists(st.lists(KEYS, max_size=30), max_size=6), st.integers(20, 1500))
def test_rows_come_out_sorted_with_equal_keys_together(batches: list[list[int]], run: int) -> None:
    rows = [
        [dict.fromkeys(shuffle.ORDER, at % 3) | {"shuffle_key": key} for at, key in enumerate(keys)]
        for keys in batches
    ]
    schema = pa.schema(dict.fromkeys(shuffle.ORDER, pa.uint64()))
    tables = (pa.Table.from_pylist(batch, schema) for batch in rows)
    with tempfile.TemporaryDirectory() as folder, patch.object(shuffle, "RUN_BYTES", run):
        result = list(shuffle.shuffled(tables, Path(folder, "sort")))
        assert list(Path(folder).iterdir()) == []
    expected = sorted((row for batch in rows for row in batch), key=lambda row: [*row.values()])
    assert [row for table in result for row in table.to_pylist()] == expected
    keys = [key for table in result for key in set(table["shuffle_key"].to_pylist())]
    assert len(keys) == len(set(keys))


def test_two_seeds_give_unrelated_orders() -> None:
    samples = pa.table({"hash": pa.array(map(digest, range(20_000)), pa.binary(16))})
    first, second = (random_keys(samples, seed).argsort().argsort() for seed in (0, 1))
    assert abs(np.corrcoef(first, second)[0, 1]) < 0.02
    assert abs(np.corrcoef(first, np.arange(20_000))[0, 1]) < 0.02
    assert (random_keys(samples[5:9], 0) == random_keys(samples, 0)[5:9]).all()
