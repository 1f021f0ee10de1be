"""`afcs export` passes its options on and prints what came of them."""

import json
import re
from collections.abc import Callable
from pathlib import Path

import msgspec
import pytest
from click.testing import CliRunner, Result

from afcs_store.cli.make.export import export
from afcs_store.cli.options import BYTES, TOKENS
from afcs_store.export import ExportOptions
from afcs_store.store import Store
from tests.export.releases import ids, texts
from tests.export.stores import Corpus
from tests.stores import ARTICLE


@pytest.fixture
def runner(towns: Corpus, database_url: str) -> CliRunner:
    return CliRunner(env={"AFCS_DATABASE_URL": database_url}, catch_exceptions=False)


def test_every_field_of_the_options_is_an_option_with_the_same_default(runner: CliRunner) -> None:
    fields = set(ExportOptions.__struct_fields__)
    assert fields <= {parameter.name for parameter in export.params}
    manifest = json.loads(runner.invoke(export, ["out", "--json"]).stdout)
    assert msgspec.convert(manifest["options"], ExportOptions) == ExportOptions()


def test_the_summary_says_what_went_in_and_what_did_not(runner: CliRunner) -> None:
    for number in (1, 2):
        Path(f"{number}.csv").write_text(f"question\nWhen was Town{number} founded?\n")
    result = runner.invoke(export, "out --decontaminate 1.csv 2.csv --mix qa=1 --tokens 0.05K")
    assert result.stdout.split(" ", 2)[2].splitlines() == [
        "is in out, as jsonl: 7 samples and 49 tokens from 7 documents.",
        "Coverage of what was extracted: 22.5% (facts stated: 7; supported but in no sample: 24).",
        "Left out: 2 contaminated, 1 over budget.",
        "The view `contaminated` has each such sample with the question that it met.",
    ]


def test_a_run_an_edit_and_a_delta(afcs: Callable[..., Result], store: Store) -> None:
    def run(year: int) -> dict[int, str]:
        text = f"# Mill\n\n## Past\n\nThe Mill opened in {year}.\n\n## Now\n\nIt has 4 floors.\n"
        Path("mill.md").write_text(text)
        afcs("run", "mill.md", "--out", "out")
        current = {row[0]: row[1] for row in store.sql("SELECT id, text FROM samples")}
        assert set(texts(Path("out"))) == set(current.values())
        return current

    before = run(1850)
    first = json.loads(Path("out/manifest.json").read_text())
    after = run(1851)
    afcs("export", "delta", "--since", first["id"])
    stale = set(map(int, Path("delta/stale.txt").read_text().split()))
    assert stale == before.keys() - after.keys() != set()
    assert set(ids(Path("delta"))) == after.keys() - before.keys()
    assert any("1851" in text for text in texts(Path("delta")))
    assert (first["coverage"], first["licenses"]) == (1, {"unspecified": 1})


@pytest.mark.parametrize("call", ["a b", "a --tokens lots", "a --shard-size 5XB", "a --mix qa"])
def test_a_wrong_call_exits_with_2(call: str) -> None:
    assert CliRunner().invoke(export, call).exit_code == 2


def test_quantities_take_units() -> None:
    assert [TOKENS(text) for text in ("100B", "1.5b", "2e9", "7")] == [
        10**11,
        15 * 10**8,
        2 * 10**9,
        7,
    ]
    assert [BYTES(text) for text in ("500MB", "2GiB", "1k", "90B")] == [5 * 10**8, 2**31, 1000, 90]


def test_only_typed_options_replace_those_of_the_folder(runner: CliRunner, narrow: str) -> None:
    def options(call: str) -> dict[str, object]:
        manifest = json.loads(runner.invoke(export, f"out --json {call}").stdout)
        return msgspec.convert(manifest["options"], ExportOptions).changes()

    first = options(f"--format olmo --tokenizer {narrow} --validation 0.4 --no-facts")
    assert options("") == first
    assert options("--format jsonl --validation 0 --facts") == {"tokenizer": "tokenizer.json"}
    assert options("--fresh") == {}


def test_running_again_keeps_the_release_decontaminated(afcs, store, put, narrow: str) -> None:
    put(ARTICLE)
    ((question,),) = store.sql("SELECT min(question) FROM samples")
    Path("quiz.json").write_text(json.dumps([{"question": question}]))
    options = ("--format", "olmo", "--tokenizer", narrow, "--decontaminate", "quiz.json")
    afcs("export", "out", *options)
    Path("more.md").write_text("# Mill\n\nThe Mill opened in 1850.\n")
    afcs("run", "more.md", "--out", "out")
    manifest = json.loads(Path("out/manifest.json").read_text())
    assert (manifest["format"], manifest["documents"]) == ("olmo", 2)
    assert manifest["dropped"]["contaminated"] > 0


def test_the_advice_for_a_store_whose_samples_were_all_dropped_helps(afcs, store, put, model):
    model.tamper = lambda body, reply: "..."
    put(ARTICLE, recipes=["wrap"])
    model.tamper = None
    for command in re.findall("`afcs (.*?)`", afcs("export", "out", status=1).stderr):
        afcs(*command.split(), *(["--yes"] if "redo" in command else []))
    afcs("export", "out")
