import io
import json
import pickle
import tarfile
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
from afcs_store.sources import ReadOptions, read
from afcs_store.sources.io import json_lines
from afcs_store.sources.record import Fault, Parsed, Record, Skip
from tests.sources.reading import documents, results, texts, written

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
