import asyncio
import math
import random
import resource
import time
import traceback

import pytest
from aiohttp import web

from afcs_store.errors import UsageError
from afcs_store.synthesis.model import (
    CallError,
    EngineError,
    PromptTooLongError,
    Reply,
)
from afcs_store.workers.engines.server import read_addresses, retries, window
from afcs_store.workers.engines.server.client import BusyError
from afcs_store.workers.engines.server.wire import read_reply
from tests.workers.engines.servers import Server, ask, connect, hang, reset, respond, run, until


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr(window, "FIRST_PAUSE", 0.001)
    monkeypatch.setattr(window, "LONGEST_PAUSE", 0.005)


def test_a_call_carries_its_settings_and_the_key(monkeypatch):
    monkeypatch.setenv("AFCS_API_KEY", "ours")
    monkeypatch.setenv("OPENAI_API_KEY", "theirs")

    @run
    async def _(server):
        async with connect(server.url, body={"top_k": 5, "top_p": None}) as model:
            reply = await model.complete(ask("hi", temperature=0.7, seed=0, stop=("\n",)))
        assert reply == Reply(text="hi", cut_off=False, prompt_tokens=7, output_tokens=3)
        assert server.logins == {"Bearer ours"}
        assert server.bodies == [
            {
                "model": "tiny",
                "messages": [{"role": "user", "content": "hi"}],
                "max_tokens": 9,
                "temperature": 0.7,
                "seed": 0,
                "stop": ["\n"],
                "top_k": 5,
                "chat_template_kwargs": {"enable_thinking": False},
                "reasoning_effort": "none",
            }
        ]


@pytest.mark.parametrize(
    ("model", "message"), [(None, "serves 2 models: a, b"), ("c", "does not serve c; it has a, b")]
)
def test_an_unclear_or_wrong_model_lists_the_models(model, message):
    @run
    async def _(server):
        server.models = ("a", "b")
        with pytest.raises(EngineError, match=message):
            await connect(server.url, model).__aenter__()


def test_an_absent_server_fails_at_the_start_without_showing_the_password():
    @run
    async def _(server):
        await server.__aexit__()
        with pytest.raises(EngineError, match=f"No model server answers at {server.url}") as caught:
            await connect(server.url.replace("//", "//me:" + "hunter,2@"), "tiny").__aenter__()
        assert "hunter" not in str(caught.value)


def test_a_refused_key_stops_the_worker_and_is_not_shown(monkeypatch):
    monkeypatch.setenv("AFCS_API_KEY", "sk-secret")

    @run
    async def _(server):
        server.fault = respond(401, "Incorrect key: sk-secret")
        async with connect(server.url) as model:
            with pytest.raises(EngineError, match="Check AFCS_API_KEY") as caught:
                await model.complete(ask("hi"))
        assert "sk-secret" not in "".join(traceback.format_exception(caught.value))


@pytest.mark.parametrize(
    "url", ["me:hunter@host/v1", "http://me:hunter/2@host/v1", "http://[hunter"]
)
def test_a_malformed_url_is_not_quoted(url):
    with pytest.raises(UsageError) as caught:
        read_addresses(url)
    assert "hunter" not in str(caught.value)


@pytest.mark.parametrize(
    "fault", [respond(500), respond(503), respond(429), respond(200, "<html>"), hang, reset]
)
def test_an_outage_is_waited_out_with_one_warning(fault, caplog):
    @run
    async def _(server):
        async with connect(server.url, timeout=0.1 if fault is hang else 20) as model:
            server.fault = fault
            calls = asyncio.gather(*(model.complete(ask(text)) for text in "abc"))
            await until(lambda: len(server.bodies) > 12)
            server.fault = None
            assert [reply.text for reply in await calls] == ["a", "b", "c"]
        assert caplog.text.count(server.url) == 1


@pytest.mark.parametrize("models", [("tiny",), ("other",)])
def test_a_restarted_server_is_used_only_if_it_has_the_model(models, caplog):
    @run
    async def _(server):
        async with connect(server.url) as model:
            await server.__aexit__()
            call = asyncio.create_task(model.complete(ask("hi")))
            await until(lambda: "is not answering" in caplog.text)
            server.models = models
            await server.__aenter__()
            if "tiny" in models:
                assert (await call).text == "hi"
            else:
                with pytest.raises(EngineError, match="does not serve tiny; it has other"):
                    await call


def test_retry_after_is_obeyed():
    @run
    async def _(server):
        server.fault = respond(
            429, when=lambda _: len(server.bodies) == 1, **{"Retry-After": "0.3"}
        )
        async with connect(server.url) as model:
            start = time.monotonic()
            assert (await model.complete(ask("hi"))).text == "hi"
            assert time.monotonic() - start >= 0.29


@pytest.mark.parametrize(
    ("status", "text", "error"),
    [
        (500, "boom", CallError),
        (429, "slow down", CallError),
        (503, "no room", CallError),
        (400, "filtered", CallError),
        (200, '{"choices": []}', CallError),
        (400, "This model's maximum context length is 4096 tokens.", PromptTooLongError),
    ],
)
def test_one_bad_request_fails_alone(status, text, error):
    @run
    async def _(server):
        server.fault = respond(status, text, lambda body: body["messages"][0]["content"] == "bad")
        async with connect(server.url) as model:
            with pytest.raises(CallError) as caught:
                await model.complete(ask("bad"))
            assert caught.type is error and text in str(caught.value)
            assert (await model.complete(ask("good"))).text == "good"
        assert "chat_template_kwargs" in server.bodies[-1]


def test_a_server_that_refuses_every_call_stops_the_worker():
    @run
    async def _(server):
        server.fault = respond(400, "no chat template")
        async with connect(server.url) as model:
            with pytest.raises(EngineError, match=r"refuses every call .*no chat template"):
                await model.complete(ask("hi"))


@pytest.mark.parametrize(
    "refused",
    [{"response_format"}, {"max_tokens"}, {"chat_template_kwargs", "logprobs", "top_logprobs"}],
)
def test_only_the_refused_fields_are_dropped_and_that_is_remembered(refused):
    @run
    async def _(server):
        request = ask("hi", schema={"type": "object"}, probabilities=True)
        server.fault = respond(400, when=lambda body: refused & body.keys())
        async with connect(server.url) as model:
            await model.complete(request)
            tries = len(server.bodies)
            assert (await model.complete(request)).text == "hi"
        assert len(server.bodies) == tries + 1
        assert server.bodies[0].keys() - server.bodies[-1].keys() == refused


def test_calls_are_shared_between_servers_and_leave_one_that_fails():
    @run
    async def _(first):
        async with Server() as second, connect(f"{first.url}, {second.url}") as model:
            await asyncio.gather(*(model.complete(ask("hi")) for _ in range(6)))
            assert (len(first.bodies), len(second.bodies)) == (3, 3)
            first.fault = respond(500)
            await asyncio.gather(*(model.complete(ask("hi")) for _ in range(6)))
            assert len(second.bodies) == 9


def test_one_of_several_servers_may_be_away_at_the_start_and_join_later(caplog):
    @run
    async def _(first):
        await first.__aexit__()
        async with Server() as second, connect(f"{first.url},{second.url}") as model:
            assert (await model.complete(ask("hi"))).text == "hi"
            assert f"{first.url} is not answering" in caplog.text
            await first.__aenter__()
            while ask("hi").max_tokens not in [body["max_tokens"] for body in first.bodies]:
                await model.complete(ask("hi"))


@pytest.mark.parametrize("status", [429, 503])
def test_a_full_server_is_kept_full_and_seldom_asked_for_more(status):
    @run
    async def _(server):
        inside, room = [], 4

        async def limited(request, body):
            if len(inside) >= room:
                return web.Response(status=status)
            inside.append(body)
            await asyncio.sleep(0.01)
            loads.append(len(inside))
            inside.pop()
            return None

        server.fault, loads = limited, []
        async with connect(server.url) as model:
            await asyncio.gather(*(model.complete(ask("hi")) for _ in range(32)))
            server.bodies, loads = [], []
            await asyncio.gather(*(model.complete(ask("hi")) for _ in range(200)))
            assert len(server.bodies) < 200 * 1.5
            assert loads.count(room) > 10


@pytest.mark.parametrize("admitted", [1, 8, 64])
def test_a_window_that_has_shrunk_is_wide_again_after_twenty_rounds_of_answers(admitted):
    calls = window.Window()
    calls.in_flight = admitted
    calls.shrink()
    assert not calls.has_room
    calls.in_flight = 384
    for _ in range(20 * admitted):
        calls.answered()
    assert calls.has_room


def test_a_server_that_takes_nothing_gets_one_call_at_a_time_at_longer_pauses(monkeypatch):
    monkeypatch.setattr(window, "LONGEST_PAUSE", 10)

    @run
    async def _(server):
        server.fault = respond(429)
        async with connect(server.url) as model:
            calls = asyncio.gather(*(model.complete(ask("hi")) for _ in range(50)))
            await asyncio.sleep(1)
            probes = [body["max_tokens"] for body in server.bodies].count(1)
            assert len(server.bodies) - probes <= 50 + 12  # the pauses double from a millisecond
            assert probes <= 12
            server.fault = None
            assert len(await calls) == 50


def test_a_server_that_fails_calls_at_random_loses_none():
    @run
    async def _(server):
        chance = random.Random(0)
        # Its probes succeed, so each failure looks like the call's own.
        server.fault = respond(500, when=lambda b: b["max_tokens"] > 1 and chance.random() < 0.4)
        async with connect(server.url) as model:
            replies = await asyncio.gather(*(model.complete(ask(str(n))) for n in range(500)))
        assert [reply.text for reply in replies] == list(map(str, range(500)))


def test_null_content_and_missing_usage_make_an_empty_reply():
    data = b'{"choices": [{"message": {"content": null}, "finish_reason": "length"}]}'
    expected = Reply(text="", cut_off=True, prompt_tokens=2, output_tokens=0)
    assert read_reply(data, ask("12345678")).reply == expected


def test_first_token_probabilities_are_read():
    data = b"""{"choices": [{"message": {"content": "yes"}, "logprobs": {"content": [
        {"top_logprobs": [{"token": "yes", "logprob": -0.5}, {"token": "no", "logprob": -2}]}
    ]}}]}"""
    reply = read_reply(data, ask("hi")).reply
    assert reply.first_token == {"yes": math.exp(-0.5), "no": math.exp(-2)}


def is_bad(body):
    return body["messages"][0]["content"] == "bad"


@pytest.mark.parametrize("status", [429, 503])
def test_the_retry_after_of_one_request_stalls_no_other_and_the_request_fails(status, monkeypatch):
    monkeypatch.setattr(retries, "PATIENCE", 0.6)

    @run
    async def _(server):
        server.fault = respond(status, "not for you", is_bad, **{"Retry-After": "3600"})
        async with connect(server.url) as model:
            bad = asyncio.gather(*map(model.complete, [ask("bad")] * 3), return_exceptions=True)
            await until(lambda: len(server.bodies) > 3)
            assert (await model.complete(ask("good"))).text == "good"
            assert not bad.done()
            assert all(f"HTTP {status} not for you" in str(error) for error in await bad)


@pytest.mark.parametrize("asked", [0, 1, 20, 3600])
def test_a_request_that_is_always_turned_away_fails_within_two_minutes(asked, monkeypatch):
    monkeypatch.undo()
    policy, history, waited = retries.Retries(), retries.History(), 0
    with pytest.raises(CallError):
        while waited < 100:
            waited += policy.failed(history, "url", BusyError("429", asked), "request")
    assert waited > 45


def test_a_retry_after_for_every_call_pauses_them_all():
    @run
    async def _(server):
        async with connect(server.url) as model:
            server.fault = respond(429, **{"Retry-After": "0.5"})
            first = asyncio.create_task(model.complete(ask("first")))
            await until(lambda: len(server.bodies) == 2)  # with the probe
            await asyncio.sleep(0.1)
            server.fault, start = None, time.monotonic()
            await model.complete(ask("second"))
            assert time.monotonic() - start > 0.2
            assert (await first).text == "first"


@pytest.mark.parametrize(("killers", "is_behind_proxy"), [(1, False), (3, False), (1, True)])
def test_a_request_that_kills_the_server_fails_and_no_other_does(killers, is_behind_proxy):
    @run
    async def _(server):
        up_at, crashes = 0, 0

        async def crashing(request, body):
            nonlocal up_at, crashes
            if is_behind_proxy and time.monotonic() < up_at:
                return web.Response(status=503)
            if is_bad(body) and time.monotonic() > up_at:
                up_at, crashes = time.monotonic() + 0.3, crashes + 1
            await asyncio.sleep(0.02)
            return await reset(request, body) if time.monotonic() < up_at else None

        server.fault = crashing
        async with connect(server.url) as model:
            texts = ["bad"] * killers + ["good"] * 80
            calls = (model.complete(ask(text)) for text in texts)
            ends = await asyncio.gather(*calls, return_exceptions=True)
        assert all("went down" in str(error) for error in ends[:killers])
        assert [reply.text for reply in ends[killers:]] == texts[killers:]
        assert crashes <= 5 * killers


@pytest.mark.parametrize(
    ("url", "is_sent"),
    [
        ("https://api.openai.com/v1", True),
        ("https://eu.api.openai.com/v1", True),
        ("http://api.openai.com/v1", False),
        ("https://api.openai.com.example.org/v1", False),
        ("https://example.org/api.openai.com/v1", False),
        ("http://localhost:8000/v1", False),
    ],
)
def test_openais_key_is_for_openai_alone(url, is_sent, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "theirs")
    [address] = read_addresses(url)
    assert address.headers == ({"Authorization": "Bearer theirs"} if is_sent else {})


def test_an_error_is_quoted_as_one_storable_line():
    @run
    async def _(server):
        server.fault = respond(400, '{"error": {"message": "No\\u0000 \\"way\\"\\n!"}}', is_bad)
        async with connect(server.url) as model:
            with pytest.raises(CallError, match=r'\(HTTP 400 No "way" !\)'):
                await model.complete(ask("bad"))


def test_the_limit_on_open_files_is_raised_for_the_calls_in_flight():
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)

    @run
    async def _(server):
        resource.setrlimit(resource.RLIMIT_NOFILE, (1024, limits[1]))
        try:
            async with connect(server.url) as model:
                assert 1024 < model.concurrency < resource.getrlimit(resource.RLIMIT_NOFILE)[0]
        finally:
            resource.setrlimit(resource.RLIMIT_NOFILE, limits)
