"""After any failed calls the status is 1, each is listed, and `retry` makes the healthy corpus."""

import random

import pytest
from aiohttp import web

from afcs_store.synthesis.recipes.registry import RECIPES
from afcs_store.synthesis.session import _without_thought
from afcs_store.workers import work
from tests.stores import ARTICLE

TEXT = ARTICLE.replace("| 2008 |", "| 2006 | Blue Hour | Vera |\n| 2008 |")
FACTS = "SELECT statement, status FROM facts WHERE document_id = :id"
SAMPLES = "SELECT format, text FROM samples WHERE document_id = :id"


@pytest.mark.parametrize("recipe", [name for name in RECIPES if name != "raw"])
def test_retry_gives_the_corpus_of_a_healthy_run(
    store, put, model, afcs, select, monkeypatch, recipe
):
    monkeypatch.setenv("AFCS_EMBED_URL", model.url)

    def corpus(id):
        return sorted(select(FACTS, id=id)), sorted(select(SAMPLES, id=id))

    put(TEXT, recipes=[recipe], drain=False)
    afcs("work", "--drain")
    healthy, calls = corpus(1), len(model.requests)
    for seed in range(4 if recipe == "afcs" else 1):
        lots, refused = random.Random(seed), []
        doomed = set(lots.sample(range(calls), max(calls // 5, 1)))

        def tamper(body, reply, doomed=doomed, refused=refused):
            if len(model.requests) - 1 not in doomed:
                return reply
            refused.append(body)
            return web.json_response({"error": {"message": "Not on\0 Mondays"}}, status=400)

        afcs("redo", "--yes", "--stage", "extract")
        model.requests.clear()
        model.tamper = tamper
        afcs("work", "--drain", status=1)
        errors = select("SELECT error FROM failures")
        assert refused and errors and all("Mondays" in error for error in errors)
        model.tamper = None
        afcs("retry")
        afcs("work", "--drain")
        assert select("SELECT error FROM failures") == []
        assert corpus(1) == healthy


@pytest.mark.parametrize(
    ("reply", "prompt", "text"),
    [
        ("<think>Hm.</think>Yes", "", "Yes"),
        ("Hm.</think>Yes", "", "Yes"),
        ("<think>Hm", "", ""),
        ("It writes <think> first.", "It writes <think> first.", "It writes <think> first."),
        ("It ends with </think>.", "It ends with </think>.", "It ends with </think>."),
    ],
)
def test_a_thought_is_cut_from_a_reply_but_an_articles_tag_is_not(reply, prompt, text):
    assert _without_thought(reply, prompt) == text


@pytest.mark.parametrize("end", ["<|im_end|>", "</s>", "<end_of_turn>\n", "<｜end▁of▁sentence｜>"])
def test_an_end_of_turn_token_is_no_part_of_a_sample(put, model, select, end):
    model.tamper = lambda body, reply: reply + end
    put("Ada Brook was born in Leeds.", recipes=["wrap"])
    assert select("SELECT count(*), count(*) FILTER (WHERE text ~ '<') FROM samples") == [(4, 0)]


def test_raw_leaves_out_a_sentence_with_a_hole(store, select, tmp_path):
    (tmp_path / "dam.wiki").write_text("It is {{zzspan|3}} long. It opened in 1911.")
    store.ingest("dam.wiki", recipes=["raw"])
    work(store)
    [text] = select("SELECT text FROM samples")
    assert text.split("\n")[-1].strip() == "It opened in 1911."
