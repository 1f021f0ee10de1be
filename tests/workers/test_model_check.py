import asyncio
import re

import pytest
from aiohttp import web

from afcs_store import Store
from afcs_store.synthesis.model import EngineError
from afcs_store.synthesis.recipes.registry import RECIPES
from afcs_store.workers import work
from afcs_store.workers.model_check import PREMISE, TEXTS, Trial
from afcs_store.workers.setup import Setup
from tests.stores import assert_settled, biographies, write_records

PEOPLE = 80


def is_trial(body):
    return any(title in body["messages"][-1]["content"] for title in TEXTS)


def is_verdict(body):
    return PREMISE in body["messages"][-1]["content"]


@pytest.fixture
def checked(store, monkeypatch, tmp_path):
    """A store with work queued, whose workers check the model as they do by default."""
    monkeypatch.delenv("AFCS_CHECK_MODEL")
    store.ingest(write_records(tmp_path / "people.jsonl", biographies(PEOPLE)))
    with Store() as opened:
        yield opened


def test_a_sound_model_is_tried_once_at_no_cost_to_the_usage(checked, model, select):
    report = work(checked)
    assert 0 < sum(map(is_trial, model.requests)) <= 5
    assert select("SELECT sum(calls) FROM usage") == [report.calls]
    assert_settled(checked)


@pytest.mark.parametrize(
    ("tamper", "cause"),
    [
        (lambda body, reply: "no" if is_verdict(body) else reply, "misjudged a plain true claim"),
        (lambda body, reply: "yes" if is_verdict(body) else reply, "misjudged a plain false claim"),
        (lambda body, reply: reply if is_verdict(body) else "none", "nothing usable.*'none'"),
        (lambda body, reply: "%%% ???", "no verdict.*'%%% \\?\\?\\?'"),
    ],
)
def test_a_broken_model_is_stopped_before_any_work(checked, model, select, tamper, cause):
    model.tamper = tamper
    with pytest.raises(EngineError, match=cause):
        work(checked)
    assert all(map(is_trial, model.requests))
    assert select("SELECT DISTINCT state, attempts FROM tasks") == [("pending", 0)]
    assert select("TABLE pins") == []


def test_a_model_that_breaks_later_stops_the_worker_and_loses_little(checked, model, select):
    def breaks(body, reply):
        has_begun = not all(map(is_trial, model.requests))
        return "none" if has_begun and not is_verdict(body) else reply

    model.tamper = breaks
    with pytest.raises(EngineError, match=r"Nearly all recent calls to extract.*nothing usable"):
        work(checked, concurrency=4)
    assert len(select("SELECT document_id FROM tasks")) > PEOPLE / 4


def test_calls_that_fail_on_all_real_text_stop_the_worker_with_their_cause(checked, model, select):
    def too_long(body, reply):
        refusal = web.Response(status=400, text="The maximum context length is 512 tokens.")
        return reply if is_trial(body) else refusal

    model.tamper = too_long
    with pytest.raises(EngineError, match=r"came to nothing .*context length is 512"):
        work(checked, concurrency=4)
    assert select("SELECT document_id FROM tasks")
    model.tamper = None
    checked.retry()
    work(checked)
    assert len(select("SELECT DISTINCT document_id FROM samples")) == PEOPLE


def test_documents_that_hold_no_facts_do_not_stop_a_sound_model(checked, model, select):
    def finds_none(body, reply):
        return reply if is_trial(body) else re.sub(r"(?m)^(\d+) .*", r"\1 -", reply)

    model.tamper = finds_none
    assert work(checked).facts == 0
    assert select("SELECT document_id FROM tasks") == []


def test_a_failed_call_in_the_first_trial_proves_nothing(checked, model):
    def refuses(body, reply):
        return web.Response(status=400) if is_trial(body) else reply

    model.tamper = refuses
    work(checked)
    assert_settled(checked)


def test_every_recipe_passes_the_trial_with_a_sound_model(store):
    async def faults():
        setup = await Setup.of(store.settings)
        async with setup.open() as (engine, nli):
            trial = Trial(setup, engine, nli)
            return {name: await trial.fault([setup.recipe(name)], strict=True) for name in RECIPES}

    assert asyncio.run(faults()) == dict.fromkeys(RECIPES)
