"""After `afcs fetch`, a host with no way out runs the whole job on real models."""

import json
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

from afcs_store.cli import main
from afcs_store.workers.fetch import needed_files
from tests.cluster.manual import follow
from tests.stores import write_records

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
TOKENIZER = "openai-community/gpt2"


@pytest.mark.model
def test_a_host_with_no_way_out_needs_only_what_was_fetched(node1, tmp_path):
    caches = {"XDG_CACHE_HOME": str(tmp_path / "cache"), "HF_HOME": str(tmp_path / "cache/hub")}
    settings = caches | {"AFCS_ENGINE": "local", "AFCS_MODEL": MODEL, "OMP_NUM_THREADS": "1"}
    node1.variables |= settings | {"HF_HUB_OFFLINE": "1"}
    fetched = follow(f"afcs fetch --json --tokenizer {TOKENIZER}", **settings)
    kinds = [json.loads(line)["kind"] for line in fetched.splitlines()]
    assert kinds == ["postgres", "model", "verifier", "embedder", "tokenizer"]

    articles = write_records(tmp_path / "a.jsonl", {"1": "Ada Brook was born in Leeds in 1921."})
    node1.run("afcs", "run", articles, "--out=corpus", "--format=olmo", "--tokenizer", TOKENIZER)
    node1.run("afcs", "work", "--drain", "--stage=embed")
    assert json.loads(Path("corpus/manifest.json").read_text())["tokens"] > 0
    counted = node1.run("afcs", "sql", "--json", "SELECT count(*) FROM fact_embeddings")
    assert json.loads(counted.stdout)["count"] > 0
    assert node1.calls_out() == 0
    node1.crash()
    for folder in ("cache", ".afcs"):
        shutil.rmtree(folder)


def test_what_cannot_be_fetched_is_named_and_the_rest_goes_on(tmp_path):
    outside = {"DATABASE_URL": "postgresql://", "NLI_MODEL": tmp_path, "EMBED_MODEL": tmp_path}
    variables = {f"AFCS_{name}": str(value) for name, value in outside.items()}
    result = CliRunner().invoke(main, ["fetch", "--model", "no/such/name"], env=variables)
    assert result.exit_code == 1
    states = [line.split()[:2] for line in result.stdout.splitlines()]
    assert states == [["FAILED", "model"], ["ok", "verifier"], ["ok", "embedder"]]
    assert "Cannot download no/such/name" in result.stdout


def test_the_weights_are_fetched_in_one_form_only():
    small = ["config.json", "1_Pooling/config.json", "chat_template.jinja", "spm.model"]
    old = [*small, "pytorch_model.bin", "onnx/model.onnx", "openvino/model.bin", "tf_model.h5"]
    shards = ["model-1-of-2.safetensors", "model-2-of-2.safetensors"]
    assert needed_files(old) == [*small, "pytorch_model.bin"]
    assert needed_files(old + shards) == small + shards
