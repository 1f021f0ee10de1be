import gzip
import json

import pytest

from tests.stores import ARTICLE, write_records


@pytest.fixture
def run(afcs, tmp_path):
    def run(text, *options, status=0):
        path = write_records(tmp_path / "page.jsonl", {"1": text})
        return afcs("run", path, "--out", "out", *options, status=status)

    return run


def shipped(tmp_path):
    shards = (tmp_path / "out").rglob("*.gz")
    lines = (line for shard in shards for line in gzip.decompress(shard.read_bytes()).splitlines())
    return " ".join(json.loads(line).get("text", "") for line in lines)


def test_running_again_after_an_edit_replaces_the_release(run, tmp_path):
    run(ARTICLE)
    assert "310" in shipped(tmp_path)
    assert "in 0 calls" in run(ARTICLE).stdout
    run(ARTICLE.replace("310", "475"))
    assert "475" in shipped(tmp_path)
    assert "310" not in shipped(tmp_path)


def test_a_run_that_leaves_nothing_to_export_says_that_the_release_is_old(run):
    run(ARTICLE)
    errors = run("", status=1).stderr
    assert "out still holds the earlier release" in errors
    assert "Nothing to export" in errors


def test_a_run_whose_engine_fails_says_that_the_release_is_old(run):
    run(ARTICLE)
    result = run(ARTICLE.replace("310", "475"), "--server-url", "nonsense", status=2)
    assert "out still holds the earlier release" in result.stderr


def test_a_folder_that_cannot_take_a_release_is_refused_before_any_work(run, select, tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / "notes.txt").write_text("mine")
    assert "notes.txt" in run(ARTICLE, status=2).stderr
    assert select("SELECT id FROM documents") == []


def test_a_failure_exits_with_1_after_the_rest_is_exported(run, model, tmp_path):
    model.tamper = lambda body, reply: "" if "1999" in body["messages"][-1]["content"] else reply
    assert "afcs retry" in run(ARTICLE, status=1).stderr
    assert "Leeds" in shipped(tmp_path)
    assert "afcs retry" in run(ARTICLE, status=1).stderr  # for as long as the facts are missing


@pytest.mark.parametrize(
    ("options", "named"),
    [
        (["--model", "other"], "model is other, not standin"),
        (["--engine-option", 'body={"temperature": 1.9}'], "'temperature': 1.9"),
    ],
)
def test_other_settings_on_a_finished_store_are_named_before_any_change(
    run, select, options, named
):
    run(ARTICLE)
    assert named in run(ARTICLE, *options, status=1).stderr
    run(ARTICLE + " It has a cafe.", *options, status=1)
    assert select("SELECT stage FROM tasks") == []


def test_the_manifest_has_the_options_that_change_replies_and_no_key(run, tmp_path):
    body = 'body={"top_k": 20, "api_key": "sesame"}'
    run(ARTICLE, "--engine-option", body, "--engine-option", "timeout=77")
    manifest = (tmp_path / "out/manifest.json").read_text()
    assert '"top_k": 20' in manifest and "sesame" not in manifest and "timeout" not in manifest
    assert "in 0 calls" in run(ARTICLE, "--engine-option", body).stdout
