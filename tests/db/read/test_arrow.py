"""A query's result becomes Arrow, typed by its columns."""

import json
from datetime import UTC, date, datetime, timedelta

import pyarrow as pa
import pytest

from afcs_store.errors import UsageError
from tests.stores import ARTICLE, execute

VALUES = {
    "true": (pa.bool_(), True),
    "2::smallint": (pa.int16(), 2),
    "9007199254740993": (pa.int64(), 9007199254740993),
    "0.5::real": (pa.float32(), 0.5),
    "1 / 4.0": (pa.float64(), 0.25),
    "'é'::varchar": (pa.string(), "é"),
    "'\\x00ff'::bytea": (pa.binary(), b"\0\xff"),
    "date '1921-05-03'": (pa.date32(), date(1921, 5, 3)),
    "timestamptz '2020-01-01 2:00+02'": (
        pa.timestamp("us", "UTC"),
        datetime(2020, 1, 1, tzinfo=UTC),
    ),
    "interval '36 hours'": (pa.duration("us"), timedelta(hours=36)),
    "ARRAY['a', NULL]": (pa.list_(pa.string()), ["a", None]),
    "ARRAY[1.5, NULL]": (pa.list_(pa.float64()), [1.5, None]),
    'jsonb \'{"a": [1, "é"]}\'': (pa.string(), '{"a": [1, "é"]}'),
    "md5('')::uuid": (pa.string(), "d41d8cd9-8f00-b204-e980-0998ecf8427e"),
}


def test_types_come_from_the_columns_even_with_nulls_or_no_rows(store):
    types, values = zip(*VALUES.values(), strict=True)
    sql = f"SELECT {', '.join(VALUES)} UNION ALL SELECT {', '.join(['NULL'] * len(VALUES))}"
    table = store.sql(sql).arrow()
    assert [column.to_pylist() for column in table.columns] == [[each, None] for each in values]
    assert table.schema.types == list(types)
    assert store.sql(f"{sql} LIMIT 0").arrow().equals(table.slice(0, 0))


def test_every_view_converts(store, put, select):
    put(ARTICLE)
    put(ARTICLE.replace("900", "950"))
    for view in select("SELECT viewname FROM pg_views WHERE schemaname = 'public'"):
        assert [store.sql(f"TABLE {view}").arrow().num_rows] == select(
            f"SELECT count(*) FROM {view}"
        )
    facts = store.facts()
    assert store.facts().arrow().to_pylist() == [
        dict(zip(facts.columns, row, strict=True)) for row in facts
    ]
    assert "extract" in json.loads(store.sql("TABLE pins").arrow()["prompts"][0].as_py())
    assert store.sql("SHOW transaction_read_only").arrow()[0].to_pylist() == ["on"]


def test_batches_arrive_before_the_query_has_run_to_its_end(store):
    batches = store.sql("SELECT 1 / (9000 - n) FROM generate_series(1, 9000) n").batches(1000)
    assert batches.read_next_batch().num_rows == 1000
    with pytest.raises(UsageError, match="division by zero"):
        batches.read_all()


def test_what_does_not_fit_names_its_column(store):
    with pytest.raises(UsageError, match=r"column grid .* Cast it to text"):
        store.sql("SELECT ARRAY[[1], [2]] AS grid").arrow()
    with pytest.raises(UsageError, match="size of 1 or more"), store.sql("SELECT 1") as rows:
        rows.batches(0)


def test_typed_values_are_typed_columns_even_before_christ(store, put, afcs):
    put("Ada Brook won 14 medals in Leeds.")
    execute(store, "UPDATE afcs.facts SET value_date = '0044-03-15 BC'")
    table = store.facts().arrow()
    names = ("value_number", "value_date", "is_approximate", "row_index")
    types = [table.schema.field(name).type for name in names]
    assert types == [pa.float64(), pa.date32(), pa.bool_(), pa.int32()]
    [(days,)] = store.sql("SELECT DISTINCT value_date - DATE '1970-01-01' FROM facts")
    assert set(table["value_date"].cast(pa.int32()).to_pylist()) == {days}
    assert '"value_date":"0044-03-15 BC"' in afcs("facts", "--json").stdout
    assert "0044-03-15 BC" in afcs("search", "medals", "--csv").stdout
