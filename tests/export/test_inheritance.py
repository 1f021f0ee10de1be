"""A release keeps the options of the one that it replaces or adds to, and publishes no secret."""

import gzip
import json
import shutil
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from afcs_store.errors import UsageError
from afcs_store.export import export
from afcs_store.export.formats import FORMATS
from tests.export.releases import contents, texts
from tests.export.stores import Sample, qa
from tests.export.vocabularies import byte_level


@pytest.fixture
def careful(narrow):
    Path("quiz.csv").write_text("question,answer\nWhen was Town1 founded?,1201\n")
    shutil.copy(narrow, "tokenizer.json")
    return {"tokenizer": "tokenizer.json", "decontaminate": ("quiz.csv",), "validation": 0.4}


@pytest.fixture
def elsewhere(tmp_path, monkeypatch):
    """Go to a folder where the same names lead to other files."""

    def go():
        (tmp_path / "elsewhere").mkdir()
        monkeypatch.chdir(tmp_path / "elsewhere")
        Path("quiz.csv").write_text("question,answer\nWhat is new?,Nothing\n")
        byte_level(Path("tokenizer.json"), 500)

    return go


def test_a_refresh_gives_the_same_release_from_any_folder(towns, out, careful, elsewhere, caplog):
    first = export(towns.engine, out, format="packed", sequence_length=64, seed=3, **careful)
    before = contents(out)
    assert export(towns.engine, out) == first
    assert "--format packed --tokenizer tokenizer.json --sequence-length 64" in caplog.text
    elsewhere()
    export(towns.engine, out)
    assert contents(out) == before


def test_a_delta_reads_its_base_s_benchmark_from_any_folder(towns, out, careful, elsewhere):
    export(towns.engine, out, **careful | {"validation": 0})
    towns.add("New", [qa("When was Town1 founded?", "Long ago"), qa("What is new?", "This")])
    elsewhere()
    export(towns.engine, "delta", since=out)
    assert texts(Path("delta")) == ["Question: What is new?\nAnswer: This"]


@pytest.mark.parametrize(
    ("file", "option"), [("quiz.csv", "decontaminate"), ("tokenizer.json", "tokenizer")]
)
def test_a_file_that_has_changed_must_be_given_again(towns, out, careful, file, option):
    first = export(towns.engine, out, **careful)
    Path(file).write_text(Path(file).read_text() + "\n")
    with pytest.raises(UsageError, match=rf"Give --{option} again.\nKeeping .* Add --fresh"):
        export(towns.engine, out)
    assert export(towns.engine, out, **{option: careful[option]}).splits == first.splits


def test_another_store_keeps_a_folder_s_options_too(towns, out, careful, elsewhere):
    first = export(towns.engine, out, **careful)
    towns.run("DELETE FROM afcs.releases")
    assert export(towns.engine, out) == first
    towns.run("DELETE FROM afcs.releases")
    elsewhere()
    with pytest.raises(UsageError, match="has changed"):
        export(towns.engine, out)


def test_a_benchmark_that_0_1_0_named_by_a_relative_path_is_not_guessed(towns, out, careful):
    export(towns.engine, out, **careful)
    manifest = json.loads((out / "manifest.json").read_text())
    del manifest["benchmarks"]
    (out / "manifest.json").write_text(json.dumps(manifest))
    with pytest.raises(UsageError, match="Give --decontaminate again"):
        export(towns.engine, out)


def test_a_given_option_displaces_those_that_contradict_it(towns, out, narrow):
    def options(**given):
        return export(towns.engine, out, **given).options.changes().keys() - {"tokenizer"}

    options(format="packed", tokenizer=narrow, sequence_length=8, tokens=500, recipe=("afcs",))
    assert options(format="olmo", share=0.5, of=900) == {"format", "share", "of", "recipe"}
    assert options(tokens=400, where="recipe = 'afcs'") == {"format", "tokens", "where"}
    assert options(fresh=True) == set()


@pytest.mark.parametrize("format", FORMATS)
def test_a_release_holds_no_local_path_and_no_login(corpus, out, tmp_path, careful, format):
    samples = [Sample("A text.", "a"), qa("Is it?", "Yes", "a")]
    corpus.add("Notes", samples, source_id=f"{tmp_path}/notes.md")
    corpus.add("Rows", [qa("Rows?", "Some", "a")], source_id="ftp://me:secret@host/rows.csv#2")
    corpus.add("Topic", [qa("Topic?", "One", "a")], source_id="/m/0abc")
    options = json.dumps({"prompts": f"{tmp_path}/prompts"})
    corpus.run("UPDATE afcs.pins SET model = :m, options = :o", m=f"{tmp_path}/writer", o=options)
    export(
        corpus.engine,
        out,
        format=format,
        tokenizer=tmp_path / "tokenizer.json",
        decontaminate=(tmp_path / "quiz.csv",),
        share=0.5,
        of=200,
        repeat=True,
    )
    for name, content in contents(out).items():
        if name.endswith(".parquet"):
            content = str(pq.read_table(out / name).to_pylist()).encode()
        text = gzip.decompress(content) if name.endswith(".gz") else content
        assert tmp_path.name.encode() not in text and b"secret" not in text, name
    sources = map(json.loads, (out / "sources.ndjson").read_text().splitlines())
    assert [row["source_id"] for row in sources] == ["notes.md", "ftp://host/rows.csv#2", "/m/0abc"]
