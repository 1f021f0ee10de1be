"""Tables and page views become documents' metadata."""

import bz2
import gzip
from functools import partial
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from msgspec.structs import replace

from afcs_store.sources.record import Redirect, Skip
from tests.ingest.pages import revision
from tests.stores import dump

METADATA = "SELECT source_id, metadata FROM documents WHERE metadata <> '{}'"


@pytest.fixture(autouse=True)
def documents(store):
    old_name = partial(Skip, "redirect", redirect=Redirect("Old Orle", "Orle, Osk"))
    store.ingest_records(
        [
            revision(1, 1, title="Orle, Osk"),
            revision(2, 1, title='"Weird" Tave'),
            revision(3, 1, title="1984"),
            revision(9, 1, title="Orle, Osk", source="dewiki"),
            replace(revision(4, 1), parse=old_name),
        ]
    )


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", "title,views,zip\n1984,12,007\nElsewhere,1,2\n"),
        ("a.csv", "\ufeffViews of 2024\r\n\r\n views; Title ;zip;\r\n12; 1984 ;007;\r\n;;;\r\n"),
        ("a.tsv", "page_title\tviews\tzip\tnote\n1984\t12\t007\n"),
        ("a.jsonl", '{"title": 1984, "views": 12, "zip": "007", "note": null}\n'),
    ],
)
def test_a_table_is_read_as_people_save_it(store, select, name, text):
    Path(name).write_text(text, newline="")
    assert store.annotate(name).documents == 1
    assert select(METADATA) == [("3", {"views": 12, "zip": "007"})]


def test_annotations_add_up_and_outlast_an_edit(store, afcs, select):
    pq.write_table(pa.table({"page_id": [3.0, 77.0], "views": [12, 1]}), "a.parquet")
    Path("b.csv").write_text("title,grade\n1984,A\n")
    assert "1 of 2 rows" in afcs("annotate", "a.parquet", "--on", "source_id").stdout
    afcs("annotate", "b.csv")
    store.ingest_records([revision(3, 2, "It is new.", title="1984")])
    assert select(METADATA) == [("3", {"views": 12, "grade": "A"})]


def test_page_views_are_summed_over_sites_files_and_redirects(store, select):
    hourly = "en Orle,_Osk 1 0\nen.m Orle,_Osk 2 0\nen.b Orle,_Osk 50 0\nde Orle,_Osk 7 0\n"
    complete = (
        "en.wikipedia Old_Orle 4 desktop 4 A4\nen.wikipedia Orle,_Osk mobile-web 8 A8\n"
        'en.wikipedia "\\"Weird\\"_Tave" null desktop 3 C3\nfr.wikipedia 1984 5 desktop 9 A9\n'
    )
    Path("pageviews-20240101-000000.gz").write_bytes(gzip.compress(hourly.encode()))
    Path("pageviews-202401-user.bz2").write_bytes(bz2.compress(complete.encode()))
    for _ in range(2):
        store.annotate(*Path().glob("pageviews-*"))
        assert dict(select(METADATA)) == {"1": {"views": 15}, "2": {"views": 3}, "9": {"views": 7}}


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.csv", "name,views\n1984,1\n", "no column named title"),
        ("a.csv", "title,views\n1984,1\nOrle, Osk,2\n", "line 3 has 3 fields"),
        ("a.csv", "title,views\n1984,1\n1984,2\n", "Two rows for '1984'"),
        ("a.csv", "title,views,views\n1984,1,2\n", "two columns"),
        ("a.csv", "title;views\n1984;5.200\n", "line 2 has 5.200"),
        ("a.txt", "title,views\n1984,1\n", "line 1 is no count of page views"),
        ("a.parquet", "title,views\n", "a.parquet: could not be read"),
    ],
)
def test_a_faulty_file_is_named_and_changes_nothing(store, afcs, name, text, cause):
    Path(name).write_text(text)
    before = dump(store)
    assert cause in afcs("annotate", name, status=2).stderr
    assert dump(store) == before
