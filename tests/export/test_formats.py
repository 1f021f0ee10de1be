"""Each format holds exactly the samples. consumers/ repeats this with the trainers' own readers."""

import csv
import gzip
import struct
from datetime import date
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest
from tokenizers import Tokenizer

from afcs_store.errors import UsageError
from afcs_store.export import export
from afcs_store.export.origins import locate
from afcs_store.export.select import samples
from tests.export.releases import lines, rows, texts
from tests.export.stores import Corpus, Sample
from tests.export.vocabularies import EOS, decode


@pytest.fixture(autouse=True)
def several_writes_a_shard(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(samples, "PIECE", 7)


def test_a_jsonl_line_is_a_dolma_document(towns: Corpus, out: Path) -> None:
    towns.run("UPDATE afcs.documents SET revised_at = NULL WHERE title = 'Town1'")
    export(towns.engine, out, where="id IN (1, 5)")
    dated, undated = sorted(lines(out), key=lambda line: line["id"])
    assert "created" not in undated
    assert dated == {
        "id": "1",
        "text": "Town0 lies in the north and was founded in 1200.",
        "source": "wiki",
        "created": "2024-05-06T05:08:09Z",
        "metadata": {
            "sample_id": 1,
            "document_id": 1,
            "source_id": "Town0",
            "title": "Town0",
            "language": "en",
            "url": "https://wiki.example/Town0",
            "revision_id": 100,
            "license": "CC-BY-SA-4.0",
            "recipe": "afcs",
            "format": "rewrite",
            "model": "writer-1",
            "tokens": 10,
            "fact_ids": [1, 2],
        },
    }


def test_parquet_has_the_facts_that_its_samples_state(towns: Corpus, out: Path) -> None:
    export(towns.engine, out, format="parquet", where="format = 'qa'")
    stated = sorted(fact for row in rows(out / "samples/train") for fact in row["fact_ids"])
    names = ["id", "title", "statement", "evidence", "section_path", "char_start", "char_end"]
    stored = f"SELECT {', '.join(names)} FROM facts WHERE id = ANY(:ids) ORDER BY id"
    written = [tuple(fact[name] for name in names) for fact in rows(out / "facts/train")]
    assert written == towns.run(stored, ids=stated)
    assert written[0] == (2, "Town0", "Town0 has b.", "b", ["Life"], 3, 4)


def test_parquet_has_typed_values(corpus: Corpus, out: Path) -> None:
    corpus.add("A", [Sample("A text.", "a")])
    corpus.run(
        "UPDATE afcs.facts SET value_number = 2.5, value_unit = 'km', value_entity = 'Rome',"
        " value_date = '0044-03-15 BC', value_date_end = '1970-01-03'"
    )
    export(corpus.engine, out, format="parquet")
    facts = pq.read_table(out / "facts/train/part-00000.parquet")
    assert str(facts["value_date"].to_numpy()[0]) == "-043-03-15"
    names = ["value_number", "value_unit", "value_entity", "value_date_end"]
    assert [facts[name][0].as_py() for name in names] == [2.5, "km", "Rome", date(1970, 1, 3)]


def test_parquet_without_facts_has_one_config(towns: Corpus, out: Path) -> None:
    export(towns.engine, out, format="parquet", facts=False)
    assert not (out / "facts").exists()
    assert (out / "README.md").read_text().count("config_name") == 1


def test_a_sample_covers_the_twins_of_its_facts(corpus: Corpus, out: Path) -> None:
    corpus.add("A", [Sample("Said twice.", "ab")])
    corpus.run("UPDATE afcs.samples SET states = '{1}'")
    assert export(corpus.engine, out).coverage == 1


def test_chat_holds_the_questions_as_messages(towns: Corpus, out: Path) -> None:
    assert export(towns.engine, out, format="chat").samples == 10
    assert next(line["messages"] for line in lines(out) if line["id"] == "4") == [
        {"role": "user", "content": "When was Town0 founded?"},
        {"role": "assistant", "content": "1200"},
    ]


@pytest.mark.parametrize(
    ("format", "suffix", "vocabulary", "dtype"),
    [
        ("olmo", "npy", "narrow", "uint16"),
        ("olmo", "npy", "wide", "uint32"),
        ("megatron", "bin", "narrow", "uint16"),
        ("megatron", "bin", "wide", "int32"),
        ("datatrove", "ds", "narrow", "uint16"),
        ("datatrove", "ds", "wide", "uint32"),
    ],
)
def test_token_shards_decode_to_the_texts(
    towns: Corpus,
    tmp_path: Path,
    request: pytest.FixtureRequest,
    format: str,
    suffix: str,
    vocabulary: str,
    dtype: str,
) -> None:
    tokenizer = request.getfixturevalue(vocabulary)
    export(towns.engine, tmp_path / "text")
    options = {"format": format, "tokenizer": tokenizer, "shard_size": 1500}
    manifest = export(towns.engine, tmp_path / "out", **options)
    shards = [np.fromfile(path, dtype) for path in sorted(tmp_path.glob(f"out/*/*/*.{suffix}"))]
    assert len(shards) > 1
    assert (manifest.dtype, manifest.tokens) == (dtype, sum(map(len, shards)))
    assert decode(tokenizer, np.concatenate(shards).tolist()) == texts(tmp_path / "text")


def test_the_indexes_mark_where_each_sample_ends(towns: Corpus, out: Path, narrow: str) -> None:
    def shard(format: str) -> Path:
        export(towns.engine, out, format=format, tokenizer=narrow)
        return out / "tokens/train/part-00000"

    ids = np.fromfile(shard("olmo").with_suffix(".npy"), "<u2")
    ends = (np.flatnonzero(ids == Tokenizer.from_file(narrow).token_to_id(EOS)) + 1).tolist()
    starts = [0, *ends[:-1]]
    with gzip.open(shard("olmo").with_suffix(".csv.gz"), "rt") as file:
        places = [(int(row[0]), int(row[1]), int(row[4])) for row in csv.reader(file)]
    assert places == list(zip(starts, ends, range(1, 44), strict=True))

    assert np.fromfile(shard("datatrove").with_suffix(".ds.index"), "<u8").tolist() == ends
    metadata = shard("datatrove").with_suffix(".ds.metadata").read_text()
    assert metadata == "tokenizer.json|2\n1665\n1.67 kT"

    index = shard("megatron").with_suffix(".idx").read_bytes()
    assert struct.unpack("<9sQBQQ43i43q44q", index) == (
        *(b"MMIDIDX\0\0", 1, 8, 43, 44),
        *np.subtract(ends, starts),
        *np.multiply(starts, 2),
        *range(44),
    )


@pytest.mark.parametrize("length", [1, 64, 1665, None])
def test_packed_windows_lose_no_token(
    towns: Corpus, tmp_path: Path, narrow: str, length: int | None
) -> None:
    export(towns.engine, tmp_path / "text")
    options = {"format": "packed", "tokenizer": narrow, "sequence_length": length}
    export(towns.engine, tmp_path / "out", **options)
    windows = rows(tmp_path / "out/windows/train")
    assert {len(window["input_ids"]) for window in windows} == {length or 8192}
    assert len(windows) == -(-1665 // (length or 8192))
    ids = [token for window in windows for token in window["input_ids"][: window["length"]]]
    assert decode(narrow, ids) == texts(tmp_path / "text")


def test_any_position_leads_back_to_its_sample(towns: Corpus, out: Path, narrow: str) -> None:
    export(towns.engine, out, format="datatrove", tokenizer=narrow, shard_size=1500)
    shard = out / "tokens/train/part-00001.ds"
    ids = np.fromfile(shard, "<u2").tolist()
    stored = (
        "SELECT text, title, states FROM afcs.samples JOIN samples USING (id, text) WHERE id = :id"
    )
    for position in (*range(0, len(ids), 37), len(ids) - 1):
        origin = locate(shard, position)
        assert origin.start <= position < origin.end
        assert origin.revision_id == 100
        (text,) = decode(narrow, ids[origin.start : origin.end])
        assert towns.run(stored, id=origin.sample_id) == [(text, origin.title, origin.fact_ids)]
    with pytest.raises(UsageError, match=f"from 0 to {len(ids) - 1}"):
        locate(shard, len(ids))
    with pytest.raises(UsageError, match="has no lineage"):
        locate(out / "README.md", 0)
