import json
import random
from itertools import permutations

import pyarrow as pa
import pytest

from afcs_store.ingest import pool, stream
from afcs_store.sources import ReadOptions
from afcs_store.workers import work
from tests.ingest.pages import redirect, revision
from tests.stores import (
    assert_settled,
    biographies,
    biography,
    dump,
    execute,
    wait_until,
    write_records,
)

INCOMPRESSIBLE = random.Random(0).randbytes(3000).hex()


def test_the_same_input_again_parses_and_writes_nothing(store, monkeypatch):
    pages = [revision(1, 1), revision(2, 2), redirect(3, 3)]
    assert store.ingest_records(pages).new == 2
    before = dump(store)
    monkeypatch.setattr(stream.Pool, "save", None)
    again = store.ingest_records(pages)
    assert (again.new, again.changed, again.unchanged) == (0, 0, 2)
    assert again.skipped == {"redirect": 1}
    assert dump(store) == before


def test_a_new_revision_with_the_same_text_is_noted_and_is_no_edit(store, select):
    store.ingest_records([revision(1, 1)])
    assert store.ingest_records([revision(1, 2)]).unchanged == 1
    assert select("SELECT revision_id FROM documents") == [2]
    assert select("SELECT id FROM afcs.edits") == []


@pytest.mark.parametrize("together", [True, False], ids=["in one batch", "one by one"])
@pytest.mark.parametrize("last", ["article", "redirect"])
def test_the_newest_revision_wins_in_any_order(store, select, together, last):
    for page, order in enumerate(permutations(range(3))):
        history = [
            revision(page, 1, "It is old."),
            redirect(page, 2),
            revision(page, 3, "It is new.") if last == "article" else redirect(page, 3),
        ]
        records = [history[index] for index in order]
        for batch in [records] if together else [[each] for each in records]:
            store.ingest_records(batch)
    assert select("SELECT text FROM units") == (["It is new."] * 6 if last == "article" else [])


def test_an_article_that_becomes_a_redirect_retires_and_comes_back_for_nothing(store, select):
    store.ingest_records([revision(1, 1, biography(1))])
    work(store)
    samples = select("SELECT id FROM samples ORDER BY id")
    assert store.ingest_records([redirect(1, 2)]).removed == 1
    assert select("SELECT id FROM samples") == select("SELECT id FROM documents") == []
    assert store.ingest_records([revision(1, 1, biography(1))]).older == 1
    assert store.ingest_records([revision(1, 3, biography(1))]).changed == 1
    assert work(store).calls == 0
    assert select("SELECT id FROM samples ORDER BY id") == samples


def test_a_redirect_that_becomes_an_article_is_new(store, select):
    store.ingest_records([redirect(1, 1)])
    assert store.ingest_records([revision(1, 2)], recipes=["afcs-paper"]).new == 1
    assert select("SELECT recipes FROM documents") == [["afcs-paper"]]


def test_another_recipe_is_queued_beside_the_first(store, select):
    store.ingest_records([revision(1, 1)])
    store.ingest_records([revision(1, 1)], recipes=["afcs-paper"])
    assert select("SELECT recipe FROM tasks ORDER BY 1") == ["afcs", "afcs-paper"]


def test_two_texts_with_one_id_in_a_file_are_reported(afcs, select, tmp_path):
    rows = [{"id": 7, "text": text} for text in ("It is red.", "It is red.", "It is blue.")]
    (tmp_path / "twice.jsonl").write_text("\n".join(map(json.dumps, rows)))
    result = afcs("ingest", "twice.jsonl", status=1)
    assert "line 3: the id '7' is taken by another text, at twice.jsonl, line 1" in result.stderr
    assert "1 repeated record" in result.stdout
    assert select("SELECT text FROM units") == ["It is red."]


def test_two_files_with_one_id_do_not_overwrite_each_other(afcs, select, tmp_path):
    for name in ("red", "blue"):
        write_records(tmp_path / f"{name}.jsonl", {"1": f"It is {name}."})
    result = afcs("ingest", "red.jsonl", "blue.jsonl", status=1)
    assert "blue.jsonl, line 1: the id '1' is taken by another text, at red.jsonl" in result.stderr
    assert select("SELECT text FROM units") == ["It is red."]


def test_another_language_is_a_change_and_a_change_back_is_free(store, select):
    store.ingest_records([revision(1, 1, biography(1))])
    work(store)
    samples = select("SELECT id FROM samples ORDER BY id")
    assert store.ingest_records([revision(1, 1, biography(1), language="de")]).changed == 1
    assert select("SELECT id FROM samples") == []
    assert work(store).calls > 0
    assert store.ingest_records([revision(1, 1, biography(1), language="en-GB")]).changed == 1
    assert work(store).calls == 0
    assert select("SELECT id FROM samples ORDER BY id") == samples


def test_another_licence_is_a_change_that_needs_no_work(store, select):
    store.ingest_records([revision(1, 1)])
    work(store)
    assert store.ingest_records([revision(1, 1, license="CC0-1.0")]).changed == 1
    assert (select("SELECT license FROM documents"), work(store).calls) == (["CC0-1.0"], 0)


@pytest.mark.parametrize("kind", [list, pa.Table.from_pylist], ids=["dictionaries", "Arrow"])
def test_plain_rows_are_records_and_their_other_fields_are_kept(store, select, kind):
    rows = kind([{"id": 7, "body": "It is red.", "shelf": 3}])
    options = ReadOptions(text_field="body", license="MIT")
    assert store.ingest_records(rows, options=options).new == 1
    assert select("SELECT source_id, license, metadata FROM documents") == [
        ("7", "MIT", {"shelf": 3})
    ]


def test_files_of_no_known_format_are_counted_and_named(afcs, tmp_path):
    (tmp_path / "docs").mkdir()
    for name in ("page.md", "paper.pdf"):
        (tmp_path / "docs" / name).write_text("It is red.")
    result = afcs("ingest", "docs")
    assert "1 .pdf file" in result.stdout
    assert "docs/paper.pdf" in result.stderr


def test_two_texts_for_one_revision_are_reported(store):
    report = store.ingest_records([revision(1, 1, "It is red."), revision(1, 1, "It is blue.")])
    assert (report.new, report.changed, report.failed) == (1, 0, 1)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"source_id": "a\0b"}, "NUL"),
        ({"source_id": INCOMPRESSIBLE}, "longer than 2,000 bytes"),
        ({"revision_id": 2**63}, "63 bits"),
        ({"title": INCOMPRESSIBLE}, "could not be stored"),
        ({"url": "https://example.org/\0"}, "could not be stored"),
    ],
    ids=["NUL in id", "huge id", "huge revision", "huge title", "NUL in url"],
)
def test_what_postgres_would_refuse_loses_no_other_record(store, select, fields, cause):
    report = store.ingest_records([revision(1, 1), revision(2, 2, **fields), revision(3, 3)])
    [fault] = report.faults
    assert fault.place == "dump.xml, page 2 at 2"
    assert cause in fault.cause
    assert report.new == 2
    assert select("SELECT source_id FROM afcs.documents ORDER BY id") == ["1", "3"]


@pytest.mark.parametrize(
    "line",
    [
        r'{"id": "a\u0000", "title": "b\u0000", "text": "It is\u0000 red."}',
        r'{"id": "a\ud800", "text": "It is \ud800 red."}',
        f'{{"id": {10**400}, "text": "It is red."}}',
        '{"id": 1e400, "text": "It is red."}',
    ],
    ids=["NUL", "surrogate", "huge number", "infinity"],
)
def test_an_odd_line_is_stored_or_named(store, tmp_path, line):
    path = tmp_path / "odd.jsonl"
    path.write_text(f'{line}\n{{"id": "good", "text": "It is blue."}}\n')
    report = store.ingest(path)
    assert report.new >= 1
    assert report.new + report.failed == 2


def test_a_fault_of_the_database_is_not_blamed_on_the_records(store, afcs, tmp_path):
    execute(store, "ALTER TABLE afcs.units RENAME TO elsewhere")
    result = afcs("ingest", write_records(tmp_path / "pages.jsonl", biographies(2)), status=1)
    assert result.stderr.startswith("Error: The database failed: ")


def test_large_records_come_in_small_batches(store, monkeypatch):
    sizes = []
    monkeypatch.setattr(stream.Pool, "save", lambda _, records: sizes.append(len(records)))
    text = "x" * (stream.BATCH_CHARACTERS // 2)
    store.ingest_records(revision(page, 1, text) for page in range(6))
    assert sizes == [2, 2, 2]


def test_other_processes_save_in_order_and_report_faults(store, in_processes, select):
    first = [revision(page, 1, biography(page)) for page in range(20)]
    odd = revision(20, 1, url="\0")
    report = store.ingest_records([*first, odd, revision(19, 2, "It is new.")])
    assert (report.new, report.changed, report.failed) == (20, 1, 1)
    assert select("SELECT revision_id FROM documents WHERE source_id = '19'") == [2]
    assert len(select("SELECT id FROM tasks")) == 20


def test_two_ingests_at_once_store_each_document_once(store, background, select, monkeypatch):
    monkeypatch.setattr(stream, "BATCH_RECORDS", 7)
    pages = [revision(page, 1, biography(page)) for page in range(30)]
    ingests = [background(store.ingest_records, each) for each in (pages, pages, pages[::-1])]
    assert sum(each.result().new for each in ingests) == 30
    assert select("SELECT count(*) FROM afcs.segments") == [4 * 30]
    assert select("SELECT id FROM afcs.edits") == []
    work(store)
    assert_settled(store)


def test_a_killed_ingest_leaves_no_process_and_resumes(store, spawn, select, tmp_path):
    long = f"```\n{'x' * pool.IN_PROCESS}\n```"  # a batch of its own, and cheap to read
    path = write_records(tmp_path / "pages.jsonl", {"long": long} | biographies(3))
    with store.database.connect() as blocker:
        blocker.exec_driver_sql(
            "INSERT INTO afcs.documents (source, source_id, title, language, text, fingerprint,"
            " recipes) VALUES ('local', '2', '', '', '', '', '{}')"
        )
        ingest = spawn("ingest", path)
        wait_until(lambda: select("SELECT id FROM documents"))
        ingest.kill()
        ingest.communicate()  # returns once no process holds its pipes
    report = store.ingest(path)
    assert (report.unchanged, report.new) == (1, 3)
    assert select("SELECT count(*) FROM tasks") == [3]
