"""Recipes that a user declares in afcs.toml."""

from pathlib import Path

import pytest

from afcs_store import AfcsError, Store, UsageError
from afcs_store.db.read import comparison
from afcs_store.synthesis.recipes.declaring import declared
from afcs_store.workers import work
from tests.stores import biography, wait_until, write_records

PIRATE = """
[recipes.pirate]
like = "wrap"
styles = ["wrap_easy", "shanty"]
prompts = { shanty = "shanty.jinja" }
"""
SHANTY = "\ufeff--- user\r\nSing of {{ title }}:\r\n{{ text }}\r\n"


@pytest.fixture
def declare(afcs, tmp_path):
    """Ingest a document with an afcs.toml, which no later process has."""

    def declare(toml, recipe, status=0):
        Path("afcs.toml").write_text(toml)
        Path("shanty.jinja").write_bytes(SHANTY.encode())
        path = write_records(tmp_path / "in.jsonl", {"1": biography(1)}, "Ada Brook")
        result = afcs("ingest", path, "--recipe", recipe, status=status)
        Path("afcs.toml").unlink()
        Path("shanty.jinja").unlink()
        return result

    return declare


def test_the_store_holds_the_declaration_for_every_process(declare, afcs, put, model, select):
    declare(PIRATE, "pirate")
    afcs("work", "--drain")
    assert f"Sing of Ada Brook:\n{biography(1)}" in model.prompts()
    assert sorted(select("SELECT recipe, style FROM samples")) == [
        ("pirate", "shanty"),
        ("pirate", "wrap_easy"),
    ]
    put(biography(2), drain=False)
    assert select("SELECT id FROM samples") == []
    afcs("work", "--drain", "--recipe", "pirate")
    afcs("redo", "--yes", "--stage", "generate", "--recipe", "pirate")
    assert select("SELECT recipe, stage FROM tasks") == [("pirate", "generate")]


def test_a_worker_takes_up_a_recipe_that_is_declared_while_it_runs(
    declare, store, put, model, background, select
):
    put(biography(2), id="2", drain=False)
    model.hold = bool
    worker = background(work, store)
    wait_until(lambda: model.held)
    declare(PIRATE, "pirate")
    model.hold = None
    worker.result()
    assert select("SELECT count(*) FROM samples WHERE recipe = 'pirate'") == [2]


def test_a_changed_prompt_needs_a_repin_and_then_holds_for_all(declare, store, put, model):
    declare(PIRATE, "pirate")
    work(store)
    put(biography(2), drain=False)
    Path("afcs.toml").write_text(PIRATE)
    Path("shanty.jinja").write_text(SHANTY.replace("Sing", "Hum"))
    with Store() as changed:
        with pytest.raises(AfcsError, match=r"prompt shanty is \w+, not \w+\. Use the pinned"):
            work(changed)
        work(changed, repin=True)
    put(biography(3))
    assert f"Hum of Ada Brook:\n{biography(3)}" in model.prompts()


def test_a_name_in_use_cannot_change_its_method(declare):
    declare(PIRATE, "pirate")
    refused = declare('[recipes.pirate]\nlike = "entigraph"', "pirate", status=2)
    assert "`like` wrap, not entigraph" in refused.stderr


def test_borrowed_facts_are_extracted_once_and_follow_their_owner(
    declare, store, put, model, select, tmp_path
):
    declare('[recipes.mine]\nlike = "afcs-paper"\nfacts_from = "afcs"', "mine")
    work(store, recipes=["mine"])
    assert select("SELECT stage FROM usage WHERE recipe = 'mine'") == ["generate"]
    assert set(select("SELECT recipe FROM facts")) == {"afcs"}
    [supported] = select("SELECT count(*) FROM facts WHERE status = 'supported'")
    assert select("SELECT sum(facts) FROM coverage WHERE recipe = 'mine'") == [supported]
    assert list(store.facts(recipe="mine")) == list(store.facts())
    with pytest.raises(UsageError, match="no recipe 'mien'"):
        store.facts(recipe="mien")
    texts = comparison.texts_titled(store.database, ["Ada Brook"], ["mine"])
    assert sum(view == "facts" for _, view, _ in texts) == supported
    manifest = store.export(tmp_path / "out", recipe=("mine",))
    assert 0 < manifest.facts <= manifest.supported_facts == supported

    def stating(number):
        return select("SELECT id FROM samples WHERE recipe = 'mine' AND text ~ :n", n=number)

    before = stating("301")
    put(biography(1).replace("301", "877"), drain=False)
    assert before and not stating("301")
    work(store)
    assert stating("877")
    put(biography(1), drain=False)
    assert stating("301") == before
    store.reject("facts", where="value LIKE '301%'")
    assert not stating("301")


@pytest.mark.parametrize(
    ("name", "table", "message"),
    [
        ("afsc", {"tries": 2}, "no recipe 'afsc'.*set `like`"),
        ("mine", {"like": "warp"}, "'warp' is none of the built-in"),
        ("mine", {"like": ["wrap"]}, "is none of the built-in"),
        ("wrap", {"pairs": 3}, "`pairs` does not apply to wrap"),
        ("afcs", {"styles": ["x"]}, "`styles` does not apply"),
        ("afcs-paper", {"facts_from": "afcs"}, "for a recipe of your own"),
        ("mine", {"like": "wrap", "facts_from": "afcs"}, "`facts_from` does not apply"),
        ("mine", {"like": "afcs", "facts_from": "wrap"}, "wrap extracts no facts"),
        ("mine", {"facts_from": "afcs", "verify": False}, "facts that are afcs's"),
        ("mine", {"like": "wrap", "styles": ["x"]}, "the style 'x' is not under `prompts`"),
        ("fact-qa", {"styles": ["fact_qa_questions"]}, "`styles` does not apply"),
        ("mine", {"like": "wrap", "prompts": {"x": "bad.jinja"}}, "'x' is not under `styles`"),
        ("mine", {"like": "wrap", "prompts": {"wrap_qa": "no.jinja"}}, "no.jinja cannot be read"),
        ("mine", {"like": "wrap", "prompts": {"wrap_qa": "bad.jinja"}}, "bad.jinja must end with"),
        ("my recipe", {"like": "wrap"}, "cannot be named"),
    ],
)
def test_a_bad_declaration_is_named(name, table, message):
    Path("bad.jinja").write_text("No turns.")
    with pytest.raises(UsageError, match=message):
        declared({name: table})
