"""A file's path is its document's id, and the document follows the file when it moves."""

import json
import shutil
from pathlib import Path

import pytest

from afcs_store.workers import work
from tests.stores import biography, dump

DOCUMENTS = "SELECT id, title FROM documents ORDER BY id"


@pytest.fixture(autouse=True)
def folder(store):
    for number, name in enumerate(["a/index.md", "b/index.md", "top.md"]):
        Path("docs", name).parent.mkdir(parents=True, exist_ok=True)
        Path("docs", name).write_text(f"# Page {number}\n\n{biography(number)}")
    Path("docs/rows.jsonl").write_text(json.dumps({"title": "Row", "text": biography(5)}))
    store.ingest("docs")


def test_a_moved_folder_keeps_its_documents_and_its_removals(store, select):
    work(store)
    store.remove("Page 2")
    documents = select(DOCUMENTS)
    Path("docs").rename("manual")
    Path("manual/a/index.md").write_text(f"# Page 0\n\n{biography(0)} It is new.")
    before = dump(store)
    bill = store.ingest("manual", mirror=True, dry_run=True)
    assert dump(store) == before
    assert bill.segments_to_extract == 1
    for report in (bill, store.ingest("manual", mirror=True)):
        counts = (report.new, report.changed, report.unchanged, report.kept_out, report.removed)
        assert counts == (0, 1, 2, 1, 0)
    assert select(DOCUMENTS) == documents
    assert select("SELECT bool_and(source_id LIKE '%/manual/%') FROM documents") == [True]


def test_a_copy_is_another_document(store):
    shutil.copytree("docs", "copy")
    assert store.ingest("copy").new == 4


def test_another_text_of_the_same_name_replaces_nothing(store, select):
    shutil.rmtree("docs")
    Path("top.md").write_text("Rome lies in Italy.")
    assert store.ingest("top.md").new == 1
    assert len(select(DOCUMENTS)) == 5
