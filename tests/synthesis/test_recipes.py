"""Every recipe, through the store: it exports, an edit retires what it must, a revert is free."""

import gzip
import json

import pytest

from afcs_store.synthesis.recipes import RECIPES
from tests.stores import ARTICLE, assert_true_to_text, dump, execute

EDITED = ARTICLE.replace("310 people", "877 people")
SAMPLES = "SELECT id, text FROM samples ORDER BY id"


@pytest.fixture
def small_excerpts(model, monkeypatch):
    """So that a short article has several, which an edit can tell apart."""
    sized = [name for name, recipe in RECIPES.items() if "excerpt_tokens" in recipe.takes]
    monkeypatch.setenv("AFCS_RECIPES", json.dumps({name: {"excerpt_tokens": 45} for name in sized}))
    monkeypatch.setenv("AFCS_EMBED_URL", model.url)


def exported(folder):
    files = folder.glob("**/train/*.jsonl.gz")
    return [json.loads(line)["text"] for file in files for line in gzip.open(file)]  # noqa: SIM115


@pytest.mark.parametrize("recipe", [name for name in RECIPES if name != "afcs"])
def test_a_recipe_exports_and_pays_only_for_an_edit(
    small_excerpts, store, put, model, select, tmp_path, recipe
):
    put(ARTICLE, recipes=[recipe])
    first = select(SAMPLES)
    assert select("SELECT stage, error FROM tasks") == select("SELECT * FROM failures") == []
    manifest = store.export(tmp_path / "out")
    assert sorted(exported(tmp_path / "out")) == sorted(text for _, text in first)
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
