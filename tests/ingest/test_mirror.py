import pytest

from afcs_store.sources.record import Fault
from tests.ingest.pages import redirect, revision
from tests.stores import biographies, write_records

HELD = "SELECT source_id FROM documents ORDER BY 1"


@pytest.fixture
def dump(store):
    pages = [revision(page, page) for page in (1, 2, 3)]
    store.ingest_records([*pages, revision(9, 1, source="dewiki")])
    return pages


def test_it_retires_what_the_dump_of_a_source_lacks(store, dump, select):
    report = store.ingest_records(dump[:2], mirror=True)
    assert (report.unchanged, report.removed, report.spared) == (2, 1, 0)
    assert select(HELD) == ["1", "2", "9"]


def test_only_a_later_dump_or_an_undo_brings_a_page_back(store, dump, select):
    store.ingest_records([revision(3, 5)], mirror=True)
    assert store.ingest_records(dump).kept_out == 2
    assert select(HELD) == ["3", "9"]
    assert store.ingest_records([dump[0], revision(3, 6)]).changed == 1
    assert store.remove(where="removed_by = 'mirror'", undo=True) == 1
    assert select(HELD) == ["1", "2", "3", "9"]


@pytest.mark.parametrize(
    "records",
    [[], [redirect(4, 4)], [revision(1, 1), Fault("dump.xml", "cut short")]],
    ids=["empty", "no article", "a fault"],
)
def test_it_needs_a_sound_dump(store, dump, select, records):
    assert store.ingest_records(records, mirror=True).removed == 0
    assert select(HELD) == ["1", "2", "3", "9"]


def test_it_spares_pages_that_are_newer_than_the_dump(store, dump, select):
    store.ingest_records([revision(1, 10), revision(4, 11)])
    report = store.ingest_records([revision(1, 5), revision(2, 6)], mirror=True)
    assert (report.older, report.removed, report.spared) == (1, 1, 1)
    assert select(HELD) == ["1", "2", "4", "9"]


def test_it_spares_a_users_other_files_unless_their_source_is_named(afcs, select, tmp_path):
    afcs("ingest", write_records(tmp_path / "people.jsonl", biographies(3)))
    afcs("ingest", write_records(tmp_path / "places.jsonl", {"rome": "Rome lies in Italy."}))
    fewer = write_records(tmp_path / "people-2.jsonl", biographies(2))
    assert "Kept 1 documents" in afcs("ingest", "--mirror", fewer).stdout
    assert select(HELD) == ["0", "1", "rome"]
    afcs("ingest", "--mirror", "--source", "local", fewer)
    assert select(HELD) == ["0", "1"]


def test_the_command_says_why_it_removed_nothing(afcs, select, tmp_path):
    path = write_records(tmp_path / "people.jsonl", biographies(2))
    afcs("ingest", path)
    assert "whole dump" in afcs("ingest", "--mirror", "--limit", 1, path, status=2).stderr
    path.write_text(path.read_text()[:-20])
    assert "has faults" in afcs("ingest", "--mirror", path, status=1).stderr
    path.write_text("")
    assert "Nothing was removed" in afcs("ingest", "--mirror", path, status=1).stderr
    assert select(HELD) == ["0", "1"]


def test_it_removes_the_files_that_left_a_folder_and_no_others(store, select, tmp_path):
    for name in ("docs", "docs-old"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "kept.md").write_text(f"# Kept in {name}\n\nIt stays.")
    store.ingest("docs", "docs-old")
    page, rows = tmp_path / "docs/later.md", tmp_path / "docs/rows.jsonl"
    page.write_text("It goes.")
    store.ingest(page)
    store.ingest(write_records(rows, biographies(2)))
    page.unlink(), rows.unlink()
    assert store.ingest("docs", mirror=True).removed == 3
    assert select("SELECT title FROM documents ORDER BY 1") == ["Kept in docs", "Kept in docs-old"]
