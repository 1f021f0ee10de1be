import re
from pathlib import Path

from tests.stores import ARTICLE, write_records

DOCS = Path(__file__).parents[1] / "docs"


def test_the_example_of_the_python_page_runs(store, tmp_path, capsys):
    write_records(tmp_path / "articles.jsonl", {"1": ARTICLE})
    [example] = re.findall(r"```python\n(.*?)```", (DOCS / "python.md").read_text(), re.DOTALL)
    exec(example)
    assert "3 May 1921" in capsys.readouterr().out
    assert list((tmp_path / "corpus").rglob("*.parquet"))


def test_the_views_page_names_every_view_and_column(select):
    named = set(re.findall(r"`(\w+)`", (DOCS / "views.md").read_text()))
    columns = select(
        "SELECT table_name::text, column_name::text FROM information_schema.columns"
        " WHERE table_schema = 'public'"
    )
    assert {name for pair in columns for name in pair} - named == set()
