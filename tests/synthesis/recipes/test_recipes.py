"""Every recipe, through the store: it exports, an edit retires what it must, a revert is free."""

import gzip
import json

import pytest

from afcs_store import Store, UsageError
from afcs_store.synthesis.recipes.registry import RECIPES
from afcs_store.workers import work
from tests.standin.baselines import chunk_passage, relations
from tests.standin.paper import after
from tests.standin.replies import rule_for
from tests.stores import ARTICLE, assert_true_to_text, biography, dump, execute

EDITED = ARTICLE.replace("310 people", "877 people")
SAMPLES = "SELECT id, text FROM samples ORDER BY id"


@pytest.fixture
def small_excerpts(model, monkeypatch):
    """So that a short article has several, which an edit can tell apart."""
    sized = [
        name
        for name, recipe in RECIPES.items()
        if "excerpt_tokens" in recipe.options.__struct_fields__
    ]
    monkeypatch.setenv("AFCS_RECIPES", json.dumps({name: {"excerpt_tokens": 45} for name in sized}))
    monkeypatch.setenv("AFCS_EMBED_URL", model.url)


def exported(folder):
    shards = (gzip.decompress(file.read_bytes()) for file in folder.glob("**/train/*.jsonl.gz"))
    return [json.loads(line) for shard in shards for line in shard.splitlines()]


@pytest.mark.parametrize("recipe", [name for name in RECIPES if name != "afcs"])
def test_a_recipe_exports_and_pays_only_for_an_edit(
    small_excerpts, store, put, model, select, tmp_path, recipe
):
    put(ARTICLE, recipes=[recipe])
    first = select(SAMPLES)
    assert select("SELECT stage, error FROM tasks") == select("SELECT * FROM failures") == []
    manifest = store.export(tmp_path / "out")
    assert sorted((int(each["id"]), each["text"]) for each in exported(tmp_path / "out")) == first
    assert list(manifest.recipes) == [recipe]
    assert any("310" in text for _, text in first)

    read_it = execute(
        store,
        """
        SELECT s.id FROM afcs.samples s JOIN afcs.segments g ON g.id = ANY(s.segment_ids)
        WHERE g.text LIKE '%%310 people%%' OR g.text LIKE 'The Tarn%%' OR g.text LIKE 'The Survey%%'
        """,
    )
    put(EDITED, drain=False)
    assert_true_to_text(store)
    if recipe not in ("raw", "sog"):  # these depend on the whole document
        kept = [sample for sample in first if (sample[0],) not in read_it]
        assert kept
        assert set(kept) <= set(select(SAMPLES))
    put(EDITED)
    assert any("877" in text for _, text in select(SAMPLES))

    model.requests.clear()
    put(ARTICLE, drain=False)
    assert select(SAMPLES) == first
    assert select("SELECT stage FROM tasks") == []
    before = dump(store)
    put(ARTICLE)
    assert model.requests == []
    assert dump(store) == before


def test_raw_is_the_text_and_needs_no_engine(store, put, model, select):
    for code in ("one", "two"):  # in no segment
        put(f"{ARTICLE}\n```\n{code}\n```", recipes=["raw"], drain=False)
        with Store(engine="vllm", model="absent") as other:
            work(other, recipes=["raw"])
        [text] = select("SELECT text FROM documents")
        assert select("SELECT format, text, model FROM samples") == [("source", text, "none")]
        assert code in text
    assert model.requests == []


def test_entigraph_keeps_to_its_caps_and_gives_every_entity_a_turn(put, model, store):
    put(biography(1), recipes=["entigraph"], drain=False)
    with Store(recipes={"entigraph": {"pairs": 3, "triples": 1}}) as capped:
        work(capped)
    asked = [after(prompt, "Entities: ").split("; ") for prompt in model.prompts(relations)]
    assert sorted(map(len, asked)) == [2, 2, 2, 3]
    paired = {name for group in asked if len(group) == 2 for name in group}
    assert paired == {"Ada Brook", "Leeds", "Durham College", "Brook", "Varn Institute"}


@pytest.mark.parametrize("recipe", ["wrap", "entigraph"])
def test_a_silent_model_is_a_failure_that_retry_mends(store, put, model, select, recipe):
    model.tamper = lambda body, reply: ""
    put(biography(1), recipes=[recipe])
    assert set(select("SELECT error FROM failures")) == {"empty reply"}
    assert select("SELECT id FROM samples") == select("SELECT id FROM tasks") == []
    model.tamper = None
    assert store.retry()
    work(store)
    assert select("SELECT error FROM failures") == []
    assert len(select("SELECT id FROM samples")) >= 4


def test_a_reply_about_the_prompts_example_is_asked_for_again(put, model, select):
    replies = iter(["Ada Brook joined the Brenmoor Institute."])
    model.tamper = lambda body, reply: next(replies, reply)
    put(biography(1), recipes=["wrap"])
    assert select("SELECT reason, count FROM drops") == [("copies the prompt's example", 1)]
    assert select("SELECT count(*) FROM samples WHERE text !~ 'Brenmoor'") == [4]
    put("Ada Brook left the Brenmoor Institute.")
    assert select("SELECT count(*) FROM samples WHERE text ~ 'Brenmoor'") == [4]


def test_a_stray_quotation_mark_costs_no_passage(put, model, select):
    text = 'Ada Brook wrote "Under Ice", a book.'
    broken = f'{{"output_type": "continuation", "text": "{text}"}}'
    model.tamper = lambda body, ok: broken if rule_for(body["messages"]) is chunk_passage else ok
    put(biography(1), recipes=["chunk"])
    assert select("SELECT format, text FROM samples WHERE format <> 'qa'") == [
        ("continuation", text)
    ]


def test_a_rejected_sample_is_asked_for_again_and_its_text_stays_out(store, put, model, select):
    put(biography(1), recipes=["wrap"])
    assert store.reject("samples", where="style = 'wrap_easy'") == 1
    work(store)
    assert len(model.requests) == 5
    assert len({body["seed"] for body in model.requests}) == 5
    assert sorted(select("SELECT style FROM samples")) == ["wrap_hard", "wrap_medium", "wrap_qa"]


def test_redo_and_prune_reach_the_entities(store, put, model, select):
    put(biography(1), recipes=["entigraph"])
    put(biography(2))
    store.prune()
    assert execute(store, "SELECT count(*) FROM afcs.listings") == [(1,)]
    texts = sorted(select("SELECT text FROM samples"))
    model.requests.clear()
    store.redo("extract")
    work(store)
    assert model.prompts()[0].endswith("List the entities.")
    assert sorted(select("SELECT text FROM samples")) == texts


def test_an_export_mixes_recipes_only_on_request(store, put, tmp_path, caplog):
    def recipes(folder="out", **options):
        return list(store.export(tmp_path / folder, **options, fresh=True).recipes)

    put(biography(1), recipes=["wrap"])
    assert recipes("first") == ["wrap"]
    put(biography(1), recipes=["raw"])
    with pytest.raises(UsageError, match=r"samples of raw, wrap\. Choose with --recipe"):
        recipes()
    put(biography(2), recipes=["afcs"])
    assert recipes() == ["afcs"]
    assert "For raw, wrap, give --recipe" in caplog.text
    assert recipes(since=str(tmp_path / "first")) == ["wrap"]
    assert recipes(where="recipe <> 'afcs'") == ["raw", "wrap"]
    assert recipes(where="text NOT LIKE '% recipe %' -- any style") == ["afcs"]
    options = {"recipe": ("raw", "wrap"), "mix": {"source": 0.5}, "tokens": 4000, "repeat": True}
    sizes = store.export(tmp_path / "out", **options, fresh=True).recipes
    assert sizes["raw"].tokens == pytest.approx(sizes["wrap"].tokens, rel=0.05)


def test_a_chat_export_leaves_out_whole_conversations(store, put, tmp_path):
    put(biography(1), recipes=["wrap", "fact-qa"])
    manifest = store.export(tmp_path / "out", format="chat", recipe=("wrap", "fact-qa"))
    assert list(manifest.recipes) == ["fact-qa"]
    assert all(turn["content"] for chat in exported(tmp_path / "out") for turn in chat["messages"])
