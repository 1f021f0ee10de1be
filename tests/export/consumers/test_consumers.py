"""Each format, opened by its consumer's own reader. `make consumers` installs and runs these."""

import json
import os
import subprocess
from pathlib import Path
from typing import Any

import numpy as np
import pytest

from afcs_store.export import export
from tests.export.releases import texts
from tests.export.stores import Corpus
from tests.export.vocabularies import decode

pytestmark = pytest.mark.consumers

HERE = Path(__file__).resolve().parent
PYTHON = HERE.parents[2] / ".venv-consumers/bin/python"
OFFLINE = {"HF_HUB_OFFLINE": "1", "HF_UPDATE_DOWNLOAD_COUNTS": "0"}
WINDOW = 16


def read(reader: str, *folders: Path) -> list[dict[str, Any]]:
    command = [PYTHON, HERE / "read.py", reader, *folders]
    output = subprocess.check_output(command, env=os.environ | OFFLINE)
    found: list[dict[str, Any]] = json.loads(output.splitlines()[-1])
    return found


@pytest.fixture
def expected(towns: Corpus, tmp_path: Path) -> list[str]:
    """The store's texts, in the order of a release."""
    export(towns.engine, tmp_path / "text", shard_size=500)
    ordered = texts(tmp_path / "text")
    assert sorted(ordered) == sorted(text for (text,) in towns.run("SELECT text FROM samples"))
    return ordered


def test_dolma_reads_jsonl(expected: list[str], tmp_path: Path) -> None:
    (found,) = read("dolma", tmp_path / "text")
    assert found["text"] == expected
    assert (len(set(found["id"])), set(found["source"])) == (43, {"wiki"})


def test_datasets_reads_parquet_chat_and_packed(
    towns: Corpus, expected: list[str], tmp_path: Path, wide: str
) -> None:
    releases = {
        "parquet": {"format": "parquet", "shard_size": 500},
        "split": {"format": "parquet", "validation": 0.4},
        "chat": {"format": "chat"},
        "packed": {"format": "packed", "tokenizer": wide, "sequence_length": WINDOW},
    }
    for name, options in releases.items():
        export(towns.engine, tmp_path / name, **options)
    parquet, split, chat, packed = read("datasets", *(tmp_path / name for name in releases))

    assert [row["text"] for row in parquet["default"]["train"]] == expected
    facts = [(row["id"], row["statement"]) for row in parquet["facts"]["train"]]
    assert facts == towns.run("SELECT id, statement FROM facts ORDER BY id")
    assert list(split["samples"]) == list(split["facts"]) == ["train", "validation"]
    assert sorted(row["text"] for rows in split["samples"].values() for row in rows) == sorted(
        expected
    )
    turns = [tuple(turn["content"] for turn in row["messages"]) for row in chat["default"]["train"]]
    assert sorted(turns) == sorted(
        towns.run("SELECT question, answer FROM samples WHERE format = 'qa'")
    )
    ids = [
        token for row in packed["default"]["train"] for token in row["input_ids"][: row["length"]]
    ]
    assert decode(wide, ids) == expected


@pytest.mark.parametrize("format", ["olmo", "megatron", "datatrove"])
def test_a_trainer_reads_its_token_shards(
    towns: Corpus, expected: list[str], tmp_path: Path, narrow: str, wide: str, format: str
) -> None:
    folders = {narrow: tmp_path / "narrow", wide: tmp_path / "wide"}
    for tokenizer, folder in folders.items():
        options = {"format": format, "tokenizer": tokenizer, "shard_size": 2000}
        export(towns.engine, folder, **options)
    for tokenizer, found in zip(folders, read(format, *folders.values()), strict=True):
        documents = found["documents"]
        assert [decode(tokenizer, ids) for ids in documents] == [[text] for text in expected]
        assert found.get("by_sidecar", documents) == documents
        if "windows" in found:
            ids = [token for document in documents for token in document]
            assert found["windows"][:3] == np.reshape(ids[: 3 * WINDOW], (3, WINDOW)).tolist()
    assert min(map(min, documents)) > 65_536


def test_olmo_core_builds_the_mix(towns: Corpus, tmp_path: Path, out: Path, wide: str) -> None:
    web_page = np.array([7] * 99 + [69_998], "<u4")  # the last id is the end-of-text token
    np.tile(web_page, 200).tofile(tmp_path / "web.npy")
    options = {
        "format": "olmo",
        "tokenizer": wide,
        "share": 0.05,
        "of": 16_000,
        "base": (f"{tmp_path}/*.npy",),
    }
    export(towns.engine, out, **options)
    (found,) = read("olmo_mix", out)
    own = [window for window in found["windows"] if window[0] != 7]
    assert (len(own), len(found["windows"])) == (50, 1000)
