import io
import json
import math
import pickle
import tarfile
from datetime import date, datetime
from pathlib import Path

import fsspec
import pyarrow
import pytest
from click.testing import CliRunner
from fsspec.implementations.memory import MemoryFile, MemoryFileSystem
from fsspec.spec import AbstractBufferedFile
from pyarrow import parquet

from afcs_store.cli.make.parse import parse
from afcs_store.document.tree import Document
from afcs_store.errors import UsageError
from afcs_store.sources import ReadOptions, read, records_of
from afcs_store.sources.io import json_lines
from afcs_store.sources.record import Fault, Parsed, Record, Skip
from tests.sources.reading import documents, results, rows, texts, written

ROW = {"id": "7", "title": "Orle", "text": "It is slow, and wide."}
LINE = json.dumps(ROW) + "\n"
EXPORT = (
    "<mediawiki><page><title>Orle</title><id>7</id><revision><text/></revision></page></mediawiki>"
)


def many(count: int) -> str:
    rows = ({"id": n, "title": f"River {n}", "text": f"It is {n**7} m."} for n in range(count))
    return "".join(json.dumps(row) + "\n" for row in rows)


def record(path: Path) -> Record:
    (found,) = read([str(path)])
    assert isinstance(found, Record)
    return found


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("b.ndjson", "\ufeff" + LINE.replace("\n", "\r\n\r\n")),
        ("b.JSONL", '{"ID": 7.0, " Title": "Orle", "TEXT": "It is slow, and wide."}'),
        ("b.csv", '\ufeff\r\nID,Title,Text\r\n7,Orle,"It is slow, and wide."\r\n,,\r\n'),
        ("b.csv", "sep=;\ntext;id;title\nIt is slow, and wide.;7.0;Orle\n"),
        ("b.tsv", "id\ttitle\ttext\n7\tOrle\tIt is slow, and wide."),
    ],
)
def test_a_row_is_the_same_record_from_any_file(tmp_path: Path, name: str, content: str) -> None:
    clean, other = written(tmp_path / "a.jsonl", LINE), written(tmp_path / name, content)
    assert documents(other) == documents(clean)
    assert record(other).fingerprint == record(clean).fingerprint


def test_parquet_takes_named_fields(tmp_path: Path) -> None:
    path = tmp_path / "a.parquet"
    parquet.write_table(pyarrow.table({"key": [7], "name": ["Orle"], "body": ["A."]}), path)
    (found,) = documents(path, text_field="body", id_field="key", title_field="name", source="mine")
    assert (found.source, found.source_id, found.text) == ("mine", "7", "# Orle\n\nA.")
    (fault,) = results(path)
    assert "no field 'text' (it has: key, name, body)" in str(fault)


def test_a_record_survives_pickling_and_its_fingerprint_follows_edits(tmp_path: Path) -> None:
    first = record(written(tmp_path / "a.jsonl", LINE))
    parsed = pickle.loads(pickle.dumps(first.parse))()
    assert isinstance(parsed, Parsed) and texts(parsed.document) == [ROW["text"]]
    for field in ("title", "text"):
        edited = record(written(tmp_path / "a.jsonl", json.dumps(ROW | {field: ""})))
        assert (edited.source_id, edited.fingerprint != first.fingerprint) == ("7", True)


def test_bad_rows_are_named_and_the_rest_is_read(tmp_path: Path) -> None:
    bad = b'{"text": \n[1]\n{"id": 1}\n{"text": null}\n{"text": "\xff"}\n{"id": [], "text": ""}\n'
    path = written(tmp_path / "a.jsonl", bad + LINE.encode())
    *faults, good = results(path)
    places = [each.place for each in faults if isinstance(each, Fault)]
    assert places == [f"{path}, line {number}" for number in range(1, 7)]
    assert isinstance(good, Document)


def test_an_overlong_line_is_refused_alone(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(json_lines, "RECORD_BYTES", 100)
    monkeypatch.setattr("afcs_store.document.limits.RECORD_BYTES", 100)
    fault, good = results(written(tmp_path / "a.jsonl", "x" * 350 + "\n" + LINE))
    assert "larger than" in str(fault) and isinstance(good, Document)


def test_a_csv_row_with_an_unquoted_separator_is_a_fault(tmp_path: Path) -> None:
    (fault,) = results(written(tmp_path / "a.csv", "id,text\n1,It is slow, and wide."))
    assert "row 1: has 3 fields, not 2" in str(fault)


@pytest.mark.parametrize("ending", ["gz", "bz2", "xz", "zst"])
def test_compressed_files_are_read_and_a_cut_is_a_fault(tmp_path: Path, ending: str) -> None:
    path = tmp_path / f"a.jsonl.{ending}"
    with fsspec.open(path, "wt", compression="infer") as file:
        file.write(many(20))
    assert len(documents(path)) == 20
    assert "cut off" in str(results(written(path, path.read_bytes()[:-20]))[-1])


def test_a_cut_tar_archive_keeps_what_came_before(tmp_path: Path) -> None:
    path, content = tmp_path / "a.tar.gz", many(5000).encode()
    with tarfile.open(path, "w:gz") as archive:
        member = tarfile.TarInfo("pages.ndjson")
        member.size = len(content)
        archive.addfile(member, io.BytesIO(content))
    *kept, fault = read([str(written(path, path.read_bytes()[:-2000]))])
    assert 4000 < len(kept) < 5000 and "cut off" in str(fault)


def test_a_file_has_one_id_however_it_is_reached(tmp_path: Path) -> None:
    written(tmp_path / "a" / "notes.md", "A.")
    written(tmp_path / "b" / "notes.md", "B.")
    written(tmp_path / "b" / ".hidden" / "notes.md", "C.")
    written(tmp_path / "b" / "photo.png", "D")
    both = documents(tmp_path)
    assert len({document.source_id for document in both}) == 2
    assert documents(tmp_path / "*" / "*.md") == both
    assert documents(tmp_path / "b" / ".." / "a" / "notes.md", tmp_path / "a") == both[:1]


class Bucket(MemoryFileSystem):  # type: ignore[misc]
    """Hands out the kind of file that S3 and the Hub do."""

    def _open(self, path: str, *_: object, **__: object) -> AbstractBufferedFile:
        return AbstractBufferedFile(self, path)


@pytest.mark.parametrize(("name", "content"), [("a.jsonl", LINE), ("a.xml", EXPORT)])
def test_an_uncompressed_remote_file_is_streamed(name: str, content: str) -> None:
    fsspec.register_implementation("bucket", Bucket, clobber=True)
    path = f"bucket://{name}"
    Bucket.store[Bucket._strip_protocol(path)] = MemoryFile(data=content.encode())
    assert [document.title for document in documents(path)] == ["Orle"]


def test_a_url_is_read_through_its_file_system() -> None:
    with fsspec.open("memory://bucket/a.jsonl.gz", "wt", compression="infer") as file:
        file.write(LINE)
    assert [document.title for document in documents("memory://bucket/*.gz")] == ["Orle"]


@pytest.mark.parametrize(
    ("name", "message"), [("b.md", "no such file"), ("a.pdf", "no known format")]
)
def test_a_wrong_source_is_found_before_any_is_read(
    tmp_path: Path, name: str, message: str
) -> None:
    written(tmp_path / "a.pdf", "")
    with pytest.raises(UsageError, match=message):
        read([str(written(tmp_path / "a.md", "A.")), str(tmp_path / name)])


def test_limit_sample_and_titles_choose_pages(tmp_path: Path) -> None:
    path = written(tmp_path / "a.jsonl", many(50))

    def ids(**options: int) -> list[int]:
        return [int(document.source_id) for document in documents(path, **options)]

    assert ids(limit=2) == [0, 1]
    assert ids(sample=5) == sorted(set(ids(sample=5))) != ids(sample=5, seed=1)
    assert len(ids(sample=5)) == 5
    options = ReadOptions(titles=written(tmp_path / "titles", "\ufeffriver_3\r\n\r\nNile\n"))
    chosen, missing = read([str(path)], options)
    assert isinstance(chosen, Record) and chosen.source_id == "3"
    assert missing == Skip("listed title not found")


def test_parse_prints_outlines_and_exits_with_1_after_a_fault() -> None:
    row = json.dumps({"title": "Orle", "text": "| A | B |\n|-|-|\n| 1 | 2 |"})
    result = CliRunner().invoke(parse, ["-"], input=f"nonsense\n{row}\n")
    outline = json.loads(result.stdout)
    (unit,) = outline["units"]
    (segment,) = unit["segments"]
    assert (unit["section_type"], unit["header"], unit["rows"]) == (
        "table",
        ["A", "B"],
        [["1", "2"]],
    )
    assert outline["text"][segment["char_start"] : segment["char_end"]] == "| 1 | 2 |"
    assert result.exit_code == 1 and "standard input, line 1" in result.stderr


@pytest.mark.parametrize("indent", [None, 2])
def test_a_json_file_can_hold_an_array_or_one_object(tmp_path: Path, indent: int | None) -> None:
    good, fault = results(
        written(tmp_path / "a.json", "\ufeff\n" + json.dumps([ROW, 5], indent=indent))
    )
    assert [good] == documents(written(tmp_path / "b.json", json.dumps(ROW, indent=indent)))
    assert "a.json, item 2: is no JSON object" in str(fault)


def test_html_is_read_in_its_declared_charset_and_never_guessed(tmp_path: Path) -> None:
    page = '<meta charset="windows-1251"><p>Река.'
    assert texts(documents(written(tmp_path / "a.html", page.encode("cp1251")))[0]) == ["Река."]
    assert "not UTF-8" in str(results(written(tmp_path / "b.html", "Река.".encode("cp1251"))))


def test_each_file_that_is_not_read_is_named(tmp_path: Path, monkeypatch) -> None:
    monkeypatch.chdir(tmp_path)
    for name in ("a.md", "b.pdf", "c.RST"):
        written(tmp_path / name, "Text.")
    *passed_over, found = read([str(tmp_path)], ReadOptions(sample=1))
    assert passed_over == [
        Skip(".pdf file", file="b.pdf"),
        Skip(".rst file", file="c.RST"),
    ]
    assert (found.folder, found.address) == (str(tmp_path), str(tmp_path / "a.md"))
    assert "b.pdf: not read" in CliRunner().invoke(parse, [str(tmp_path)]).stderr


def test_dictionaries_and_arrow_tables_are_records_with_their_other_fields() -> None:
    row = ROW | {"Seen": date(2020, 1, 2), "scores": [0.5, math.nan], "note": "a\x00b", "raw": b"x"}
    options = ReadOptions(license="MIT")
    (first,), (second,) = (
        records_of(each, options) for each in ([row], pyarrow.Table.from_pylist([row]))
    )
    document = first.parse().document
    assert (first.fingerprint, document.license) == (second.fingerprint, "MIT")
    assert document.metadata == {"Seen": "2020-01-02", "scores": [0.5, None], "note": "ab"}
    assert "record 1: is a str" in str(*records_of(["It is slow."]))


def test_structured_wikipedia_is_read_from_parquet(tmp_path: Path) -> None:
    link = {"url": "https://en.wikipedia.org/wiki/Lake_Brenn", "text": "Lake Brenn"}
    lead = {"type": "paragraph", "value": "It feeds Lake Brenn.", "links": [link]}
    grid = [["Dam", "Height", "Year", ""], ["Upper", "Upper", "Upper", ""], ["Mill", "4", "4", ""]]
    header, *body = [[{"value": text} for text in line] for line in grid]
    row = {"name": "Orle", "identifier": 7, "is_part_of": {"identifier": "enwiki"}}
    row |= {"main_entity": {"identifier": "Q5"}, "date_modified": datetime(2020, 1, 2)}
    row |= {"sections": json.dumps([lead]), "infoboxes": None, "references": "[]"}
    row |= {
        "tables": json.dumps([{"identifier": "dams_table1", "headers": [header], "rows": body}])
    }
    parquet.write_table(pyarrow.Table.from_pylist([row]), tmp_path / "a.parquet")
    (found,) = documents(tmp_path / "a.parquet")
    assert (found.source, found.wikidata_id, found.links[0].target) == (
        "enwiki",
        "Q5",
        "Lake Brenn",
    )
    assert rows(found) == [("Upper", "Mill", "4", "4")]


def test_finewikis_headings_end_and_its_plain_powers_are_raised() -> None:
    boxes = [{"title": "Area", "data": {"• Land": "4 km2", "Founded": "1821"}}]
    row = {"text": "It holds 1.5×106 m3 in a 4×100 m pool.", "wikiname": "enwiki", "page_id": 7}
    (record,) = records_of([row | {"title": "Orle", "infoboxes": json.dumps(boxes)}])
    document = record.parse().document
    assert rows(document) == [("Area", "Land", "4 km²"), ("Founded", "1821")]
    assert texts(document)[-1] == "It holds 1.5×10⁶ m³ in a 4×100 m pool."
