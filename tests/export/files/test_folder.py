"""A release appears whole or not at all, and replaces only what afcs wrote."""

import signal
import subprocess
import sys
from pathlib import Path

import pytest

from afcs_store.errors import AfcsError, UsageError
from afcs_store.export import check_export, export
from afcs_store.export.files import folder
from afcs_store.export.files.manifest import read_manifest
from tests.export.releases import contents
from tests.export.stores import Corpus

KILLED_EXPORT = """
import os, signal, sys
from afcs_store.db.connection import create_engine
from afcs_store.export import export, release
from afcs_store.export.files import folder

kill = lambda *_: os.kill(os.getpid(), signal.SIGKILL)
setattr({"release": release, "Folder": folder.Folder}[sys.argv[2]], sys.argv[3], kill)
export(create_engine(sys.argv[1]), "out", format="parquet")
"""


def names(place: Path) -> list[str]:
    return sorted(path.name for path in place.iterdir())


@pytest.mark.parametrize("can_exchange", [True, False])
def test_a_second_release_replaces_the_first(
    towns: Corpus, out: Path, can_exchange: bool, monkeypatch: pytest.MonkeyPatch
) -> None:
    if not can_exchange:
        monkeypatch.setattr(folder, "_exchange", lambda *_: False)
    out.mkdir(mode=0o750)
    export(towns.engine, out, shard_size=100)
    export(towns.engine, out, format="parquet")
    assert names(out) == ["README.md", "facts", "manifest.json", "samples", "sources.ndjson"]
    assert (names(out.parent), out.stat().st_mode & 0o777) == (["out"], 0o750)


@pytest.mark.parametrize("name", ["notes.txt", "documents/train/mine.jsonl.gz", "README.md"])
def test_files_that_afcs_did_not_write_are_kept(towns: Corpus, out: Path, name: str) -> None:
    export(towns.engine, out)
    size = (out / "README.md").stat().st_size
    (out / name).write_bytes(b"x" * size)
    before = contents(out)
    with pytest.raises(UsageError, match=f"holds {name}, which afcs did not write"):
        check_export(towns.engine, out)
    with pytest.raises(UsageError):
        export(towns.engine, out)
    assert contents(out) == before


def test_a_file_that_arrives_during_an_export_is_kept(towns: Corpus, out: Path) -> None:
    out.mkdir()
    with pytest.raises(UsageError, match=r"holds manifest\.json"):
        export(towns.engine, out, progress=lambda *_: (out / "manifest.json").write_text("{}"))
    assert contents(out.parent) == {"out/manifest.json": b"{}"}
    assert towns.run("SELECT FROM releases") == []


@pytest.mark.parametrize(
    ("name", "cause"),
    [("file", "is a file"), ("file/out", "no writable folder"), (".", "working directory")],
)
def test_a_place_that_cannot_hold_a_release_is_refused(
    towns: Corpus, name: str, cause: str
) -> None:
    Path("file").touch()
    with pytest.raises(UsageError, match=cause):
        check_export(towns.engine, Path(name))


def test_a_link_to_a_folder_stays_a_link(towns: Corpus, out: Path, tmp_path: Path) -> None:
    (tmp_path / "disk").mkdir()
    out.symlink_to(tmp_path / "disk")
    assert export(towns.engine, out) == read_manifest(tmp_path / "disk")
    assert out.is_symlink()


@pytest.mark.parametrize("moment", ["release._write_companions", "Folder.publish"])
def test_a_kill_leaves_the_previous_release_whole(
    towns: Corpus, out: Path, database_url: str, moment: str
) -> None:
    first = export(towns.engine, out)
    before = contents(out)
    command = [sys.executable, "-c", KILLED_EXPORT, database_url, *moment.split(".")]
    assert subprocess.run(command).returncode == -signal.SIGKILL
    assert contents(out) == before
    assert towns.run("SELECT id FROM releases") == [(first.id,)]
    export(towns.engine, out, format="parquet")
    assert names(out.parent) == ["out"]


def test_a_kill_between_two_renames_is_undone(towns: Corpus, out: Path) -> None:
    first = export(towns.engine, out)
    out.with_name(".out.afcs-draft").mkdir()
    out.rename(out.with_name(".out.afcs-draft") / "previous")
    with pytest.raises(AfcsError, match="Nothing to export"):
        export(towns.engine, out, where="false")
    assert read_manifest(out) == first


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
@pytest.mark.parametrize(
    ("format", "file"),
    [
        ("jsonl", "release/documents/train/part-00000.jsonl.gz"),
        ("jsonl", "release/sources.ndjson"),
        ("jsonl", "scratch/stated"),
        ("parquet", "release/facts/train/part-00000.parquet"),
        ("olmo", "release/tokens/train/part-00000.csv.gz"),
    ],
)
def test_a_full_disk_leaves_the_previous_release(
    towns: Corpus, out: Path, narrow: str, format: str, file: str
) -> None:
    export(towns.engine, out)
    before = contents(out.parent)

    def fill_disk(done: int, total: int) -> None:
        if done == 0:
            path = out.with_name(".out.afcs-draft") / file
            path.parent.mkdir(parents=True, exist_ok=True)
            path.symlink_to("/dev/full")

    with pytest.raises(AfcsError, match=r"No space left on device\. The folder is as it was"):
        export(towns.engine, out, fill_disk, format=format, tokenizer=narrow)
    assert contents(out.parent) == before


def test_two_exports_cannot_share_a_folder(towns: Corpus, out: Path) -> None:
    def compete(done: int, total: int) -> None:
        if done == 0:
            with pytest.raises(AfcsError, match="Another export is writing"):
                export(towns.engine, out)

    assert export(towns.engine, out, progress=compete) == read_manifest(out)
