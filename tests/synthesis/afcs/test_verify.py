import math

import pytest
from aiohttp import web

from afcs_store import Store
from afcs_store.workers import work
from tests.standin import completion
from tests.standin.replies import rule_for, verify

TEXT = "Tom Vane lived in Osk. Ada Brook lived in Calder."


@pytest.fixture
def judging(model):
    def judging(verdict):
        def tamper(body, reply):
            return verdict(body) if rule_for(body["messages"]) is verify else reply

        model.tamper = tamper

    return judging


def with_odds(body, **odds):
    response = completion(body, max(odds, key=odds.get))
    tops = [{"token": word, "logprob": math.log(share)} for word, share in odds.items()]
    response["choices"][0]["logprobs"] = {"content": [tops[0] | {"top_logprobs": tops}]}
    return web.json_response(response)


@pytest.mark.parametrize(("threshold", "status"), [(0.5, "supported"), (0.8, "unsupported")])
def test_the_score_is_the_odds_of_yes_against_a_threshold(
    database_url, model, judging, tmp_path, threshold, status
):
    judging(lambda body: with_odds(body, Yes=0.3, yes=0.3, no=0.2, maybe=0.2))
    (tmp_path / "ada.md").write_text("Ada Brook lived in Calder.")
    with Store(database_url, recipes={"afcs": {"threshold": threshold}}) as store:
        store.ingest("ada.md")
        work(store)
        assert list(store.sql("SELECT status, score FROM facts")) == [(status, 0.75)]


def test_not_found_gets_one_more_try_with_the_sentences_before(put, select, judging):
    judging(lambda body: "yes" if TEXT in body["messages"][-1]["content"] else "unknown")
    put(TEXT)
    assert select("SELECT status FROM facts ORDER BY char_start") == ["not_found", "supported"]


def test_only_supported_facts_are_written_about(put, select, judging):
    judging(lambda body: "no" if "Claim: Tom" in body["messages"][-1]["content"] else "yes")
    put(TEXT)
    texts = " ".join(select("SELECT text FROM samples"))
    assert ("Calder" in texts, "Osk" in texts) == (True, False)


def test_a_model_that_thinks_first_is_given_room(put, select, judging):
    judging(lambda body: "<think>" if body["max_tokens"] == 1 else "<think>no?</think> Yes.")
    put(TEXT)
    assert select("SELECT DISTINCT status FROM facts") == ["supported"]


def test_an_unreadable_verdict_supports_nothing_and_fails_visibly(put, select, judging):
    judging(lambda body: "Nothing is certain")
    put("Ada Brook lived in Calder.")
    assert select("SELECT status FROM facts") == ["not_found"]
    assert select("SELECT stage, error FROM failures") == [("verify", "no usable reply")]


def test_a_pronoun_is_verified_with_the_sentences_that_it_leads_back_through(put, model):
    put("Osk has a mill. Tom Vane lived in Osk. He kept a hundred bees.")
    [asked] = [prompt for prompt in model.prompts(verify) if "bees" in prompt]
    assert asked.startswith("Source: Ada Brook. Tom Vane lived in Osk. He kept a hundred bees.\n")


def test_a_heading_that_only_changes_case_costs_no_call(put, model, select):
    put(f"## Early Life\n\n{TEXT}")
    model.requests.clear()
    put(f"## Early life\n\n{TEXT}")
    assert (model.requests, select("SELECT DISTINCT status FROM facts")) == ([], ["supported"])
