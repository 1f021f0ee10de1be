"""A wrong call is refused before any work is done."""

from pathlib import Path
from typing import Any

import pytest

from afcs_store.errors import UsageError
from afcs_store.export import check_export
from tests.export.stores import Corpus


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"format": "csv"}, "There is no format 'csv'. Use jsonl, parquet"),
        ({"format": "olmo"}, "Give the tokenizer"),
        ({"tokenizer": "missing.json"}, "Cannot load the tokenizer"),
        ({"decontaminate": ("missing.csv",)}, "Cannot read the benchmark"),
        ({"tokens": 0}, "--tokens is 0"),
        ({"where": " "}, "--where is empty"),
        ({"validation": 1.0}, "--validation is 1.0"),
        ({"validation": float("nan")}, "--validation is nan"),
        ({"share": 5.0, "of": 100}, "--share is 5.0"),
        ({"share": 0.05}, "--share and --of go together"),
        ({"share": 0.05, "of": 100, "tokens": 5}, "both set the size"),
        ({"probe": -1}, "--probe is -1"),
        ({"decontaminate_level": "fact"}, "needs a benchmark"),
        ({"repeat": True}, "need a budget"),
        ({"sequence_length": 64}, "use --format packed"),
        ({"mix": {"quiz": 0.5}}, "--mix names 'quiz'"),
        ({"mix": {"qa": 0.7, "rewrite": 0.7}}, "add up to 1.4"),
    ],
)
def test_a_wrong_option_is_named(
    corpus: Corpus, options: dict[str, Any], message: str, out: Path
) -> None:
    with pytest.raises(UsageError, match=message):
        check_export(corpus.engine, out, **options)


def test_checking_writes_nothing(corpus: Corpus, tmp_path: Path) -> None:
    check_export(corpus.engine, tmp_path / "deep" / "out")
    assert list(tmp_path.iterdir()) == []
