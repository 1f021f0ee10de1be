import json
import subprocess
import sys

import pytest

from tests.stores import ARTICLE, biographies, write_records


@pytest.mark.parametrize("arguments", [["--help"], ["work", "--help"], ["db", "--help"]], ids=str)
def test_help_imports_nothing_heavy(arguments):
    script = "from afcs_store.cli import main; main()"
    command = [sys.executable, "-X", "importtime", "-c", script, *arguments]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    heavy = {"aiohttp", "fsspec", "jinja2", "numpy", "psycopg", "pyarrow", "sqlalchemy", "torch"}
    assert "Usage:" in result.stdout
    assert imported & heavy == set()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["nonsense"], "No such command"),
        (["ingest", "missing.jsonl"], "missing.jsonl"),
        (["ingest", "--recipe", "best", "pages.jsonl"], "no recipe 'best'"),
        (["work", "--max-tokens", "lots"], "no number of tokens"),
        (["work", "--engine-option", "timeout"], "KEY=VALUE"),
        (["work", "--drain", "--repin", "--engine-option", "timeot=5"], "It takes timeout"),
        (["sql", "SELECT nonsense FROM facts"], "nonsense"),
        (["sql", "DELETE FROM afcs.facts"], "read-only"),
        (["changes", "--since", "lately"], "2027-01-31"),
        (["redo", "--stage", "verify", "--where", "nonsense"], "nonsense"),
        (["remove"], "--where"),
        (["reject", "facts", "5"], "id 5"),
    ],
    ids=str,
)
def test_a_wrong_call_exits_with_2(afcs, tmp_path, arguments, message):
    write_records(tmp_path / "pages.jsonl", biographies(1))
    assert message in afcs(*arguments, status=2).stderr


def test_a_bad_record_is_named_and_the_rest_are_ingested(afcs, select, tmp_path):
    (tmp_path / "pages.jsonl").write_text('{"id": 1, "text": "A."}\n{oops\n{"id": 3, "text": "C."}')
    result = afcs("ingest", "pages.jsonl", status=1)
    assert result.stderr.startswith("pages.jsonl, line 2: ")
    assert "2 new, 1 failed" in result.stdout
    assert select("SELECT source_id FROM documents ORDER BY 1") == ["1", "3"]


def test_every_command_prints_json_on_request(afcs, tmp_path):
    def lines(*arguments):
        return list(map(json.loads, afcs(*arguments, "--json").stdout.splitlines()))

    path = write_records(tmp_path / "page.jsonl", {"1": ARTICLE})
    assert lines("ingest", path)[0]["new"] == 1
    assert lines("work", "--drain")[0]["samples"] > 0
    write_records(path, {"1": ARTICLE.replace("310", "475")})
    assert lines("ingest", "--dry-run", path)[0]["segments_to_extract"] == 1
    ingested, worked, release = lines("run", path, "--out", "out")
    assert (ingested["changed"], worked["stopped_by"], release["documents"]) == (1, None, 1)
    assert lines("status")[0]["documents"] == 1
    assert lines("sql", "SELECT 1.5 AS n, NULL AS n") == [{"n": 1.5, "n_2": None}]
    assert lines("facts", "--where", "value = 'Nora'")[0]["section_path"] == ["Films"]
    assert "475" in lines("changes")[0]["new_value"]
    assert all(check["ok"] for check in lines("doctor"))
    assert lines("retry") == [{"retried": 0}]
    assert lines("reject", "facts", "--where", "value = 'Nora'") == [{"facts": 1}]
    assert lines("redo", "--stage", "generate", "--yes") == [{"documents": 1}]
    assert lines("remove", "Page 1") == [{"removed": 1}]
    assert lines("db", "prune", "--yes")[0].keys() == {"segments", "facts", "samples", "versions"}
    assert lines("db", "url")[0]["url"].startswith("postgresql://")
    assert lines("db", "upgrade")[0].keys() == {"old_revision", "revision"}


def test_engine_options_reach_the_engine_beside_those_of_the_file(afcs, put, model, tmp_path):
    (tmp_path / "afcs.toml").write_text("[engine_options]\nbody = { top_k = 5 }\n")
    put("Rome lies in Italy.", drain=False)
    afcs("work", "--drain", "--engine-option", 'body={"min_p": 0.1}')
    assert (model.requests[-1]["top_k"], model.requests[-1]["min_p"]) == (5, 0.1)


@pytest.mark.parametrize("form", [["--json"], ["--csv"], []], ids=str)
def test_a_closed_pipe_ends_the_command_quietly(spawn, form):
    command = spawn("sql", "SELECT generate_series(1, 1000000)", *form)
    command.stdout.readline()
    command.stdout.close()
    assert command.stderr.read() == ""
    assert command.wait() == 1
