"""Every example in the manual runs, unless it tells its reader what it needs."""

import gzip
import json
import os
import shutil
import sysconfig
from pathlib import Path

import huggingface_hub.constants
import pytest

from afcs_store.db.server import binaries, embedded
from afcs_store.workers import work
from tests.docs.pages import PAGES, ROOT, examples
from tests.docs.reader import Reader
from tests.export.vocabularies import byte_level

RUNNABLE = [page for page in PAGES if "```" in page.read_text()]


def write_articles(path, edit=lambda text: text):
    texts = {file.stem: edit(file.read_text()) for file in sorted(Path("examples").glob("*.md"))}
    rows = (
        {"id": id, "title": text.splitlines()[0].removeprefix("# "), "text": text}
        for id, text in texts.items()
    )
    Path(path).write_text("".join(f"{json.dumps(row)}\n" for row in rows))


@pytest.fixture
def reader(store, monkeypatch, tmp_path):
    """One with the files that the manual names, whose store has worked through articles.jsonl."""
    shutil.copytree(ROOT / "examples", "examples")
    shutil.copytree(ROOT / "prompts", "my-prompts")
    write_articles("articles.jsonl")
    write_articles("newer.jsonl", lambda text: text.replace("1957", "1961"))
    Path("articles.jsonl.gz").write_bytes(gzip.compress(Path("articles.jsonl").read_bytes()))
    Path("simpleqa.csv").write_text("problem,answer\nWho designed the Lanterne Bridge?,Ferrier\n")
    byte_level(Path("tokenizer.json"))

    folders = [sysconfig.get_path("scripts"), str(binaries.install()), os.environ["PATH"]]
    monkeypatch.setenv("PATH", os.pathsep.join(folders))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    store.ingest("articles.jsonl")
    work(store)
    yield Reader(monkeypatch)
    for server in tmp_path.rglob("postgres/data"):
        embedded.stop(server.parents[1])


@pytest.mark.parametrize("page", RUNNABLE, ids=lambda page: page.stem)
def test_the_examples_of_a_page_run(page, reader):
    for example in examples(page.read_text()):
        reader.follow(example)


def test_only_a_stated_need_or_a_development_tool_leaves_a_command_out():
    page = """
```sh
afcs sql "SELECT 1
          FROM facts"    # needs nothing
afcs work                # until stopped
# Needs a GPU.
afcs work --drain \\
  --engine vllm
make test
cat > notes.md <<END
A note.
END
```
```sh
# Needs the network.
afcs sync
afcs sync --all
```
"""
    found = [(example.text.split()[1], example.is_left_out) for example in examples(page)]
    assert [word for word, is_left_out in found if not is_left_out] == ["sql", ">"]
    assert len(found) == 7


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("sh", "afcs status --nonsense"),
        ("sh", "cat missing | cat"),
        ("sh", "true"),
        ("sql", "SELECT nonsense FROM facts"),
        ("python", "Store().status()"),
        ("toml", "nonsense = 1"),
        ("bash", "afcs status"),
    ],
)
def test_a_wrong_example_fails(language, text, store, monkeypatch):
    [example] = examples(f"```{language}\n{text}\n```\n")
    with pytest.raises(Exception, match="The example"):
        Reader(monkeypatch).follow(example)
