"""Each server's own way of refusing and replying, as its documentation or source gives it."""

import asyncio

import pytest
from aiohttp import web

from afcs_store.synthesis.model import CallError, EngineError
from tests.workers.engines.servers import ask, connect, run


def completion(content, finish_reason="stop", **message):
    choice = {"message": {"content": content, **message}, "finish_reason": finish_reason}
    return web.json_response({"choices": [choice]})


def error(status, message, **fields):
    return web.json_response({"error": {"message": message, **fields}}, status=status)


def until_stop(body, text):
    for stop in body.get("stop", ()):
        text = text.partition(stop)[0]
    return text


def test_ollama_is_told_not_to_think_and_lists_its_model_with_a_tag():
    async def ollama(request, body):
        if body.get("reasoning_effort") != "none":
            return completion("", "length", reasoning="Okay, the user wants")
        return None

    @run
    async def _(server):
        server.models, server.fault = ("qwen3",), ollama
        server.listing = {"data": [{"id": "qwen3:latest", "owned_by": "library"}]}
        async with connect(server.url, "qwen3") as model:
            assert (await model.complete(ask("hi"))).text == "hi"
            assert model.concurrency == 16


def test_a_prompt_that_ollama_has_cut_fails_its_call():
    async def ollama(request, body):
        usage = {"prompt_tokens": 2050, "completion_tokens": 1}
        return web.json_response({"choices": [{"message": {"content": "No"}}], "usage": usage})

    @run
    async def _(server):
        server.fault, server.listing = ollama, {"data": [{"id": "tiny", "owned_by": "library"}]}
        async with connect(server.url) as model:
            assert (await model.complete(ask("word " * 2000))).text == "No"
            with pytest.raises(CallError, match="OLLAMA_CONTEXT_LENGTH"):
                await model.complete(ask("word " * 4200))


def test_a_user_who_turns_thinking_on_is_not_overruled():
    @run
    async def _(server):
        thinking = {"chat_template_kwargs": {"enable_thinking": True}}
        async with connect(server.url, body=thinking) as model:
            await model.complete(ask("hi"))
        assert thinking.items() <= server.bodies[0].items()
        assert "reasoning_effort" not in server.bodies[0]


@pytest.mark.parametrize("is_parsed", [False, True])
def test_an_empty_thought_does_not_trip_the_stop_strings(is_parsed):
    async def thinker(request, body):
        text = until_stop(body, "<think>\n\n</think>\n\nIt opened in 1911.\nAnd more.")
        if not is_parsed:
            return completion(text)
        thought, _, content = text.removeprefix("<think>").partition("</think>")
        return completion(content or None, reasoning_content=thought)

    @run
    async def _(server):
        server.fault = thinker
        async with connect(server.url) as model:
            for _ in range(3):
                reply = await model.complete(ask("hi", stop=("\n",)))
                assert reply.text.endswith("\n\nIt opened in 1911.") and not reply.cut_off
        assert len(server.bodies) == 1 + 3


@pytest.mark.parametrize("reason", ["abort", "error"])
def test_the_half_reply_of_a_server_that_shuts_down_is_asked_for_again(reason):
    @run
    async def _(server):
        async def shutting_down(request, body):
            return completion("a population of 12", reason) if len(server.bodies) == 1 else None

        server.fault = shutting_down
        async with connect(server.url) as model:
            reply = await model.complete(ask("a population of 12,400"))
        assert (reply.text, reply.cut_off) == ("a population of 12,400", False)


@pytest.mark.parametrize(
    ("reason", "cut_off"),
    [("eos", False), ("eos_token", False), (None, False), ("repetition", True), ("new", True)],
)
def test_only_a_known_ending_makes_a_reply_whole(reason, cut_off):
    async def ending(request, body):
        return completion("Text", reason)

    @run
    async def _(server):
        server.fault = ending
        async with connect(server.url) as model:
            assert (await model.complete(ask("hi"))).cut_off == cut_off


def test_tgi_gets_every_top_p_but_one_and_its_stop_string_is_cut():
    async def tgi(request, body):
        if body.get("top_p") == 1:
            message = "Input validation error: `top_p` must be > 0.0 and < 1.0"
            return web.json_response({"error": message, "error_type": "validation"}, status=422)
        return completion("Text END", "stop_sequence")

    @run
    async def _(server):
        server.fault = tgi
        async with connect(server.url) as model:
            for top_p in (0.9, 1.0, 0.9):
                assert (await model.complete(ask("hi", top_p=top_p, stop=(" END",)))).text == "Text"
        assert server.bodies[-1]["top_p"] == 0.9


async def openai(request, body):
    if "max_tokens" in body:
        return error(400, "'max_tokens' is not supported. Use 'max_completion_tokens' instead.")
    for field in ("chat_template_kwargs", "temperature", "top_p", "stop", "logprobs"):
        if field in body:
            return error(400, f"Unsupported parameter: '{field}'", param=field)
    if body["messages"][0]["content"] == "bad":
        return error(400, "Your prompt was flagged.", code="invalid_prompt")
    return completion("One.\nTwo.", "length")


def test_one_call_learns_for_all_what_openais_newer_models_refuse():
    @run
    async def _(server):
        server.fault, request = openai, ask("hi", stop=("\n",), seed=1, probabilities=True)
        async with connect(server.url) as model:
            replies = await asyncio.gather(*map(model.complete, [request] * 20))
        assert {(reply.text, reply.cut_off) for reply in replies} == {("One.", False)}
        kept = {"model", "messages", "seed", "reasoning_effort", "max_completion_tokens"}
        assert server.bodies[-1].keys() == kept
        assert len(server.bodies) <= 2 * 20 + 10


def test_an_error_quotes_the_refusal_of_the_call_and_not_of_a_field():
    @run
    async def _(server):
        server.fault = openai
        async with connect(server.url) as model:
            with pytest.raises(CallError, match="HTTP 400 Your prompt was flagged"):
                await model.complete(ask("bad"))


def test_an_account_without_credit_stops_the_worker():
    async def broke(request, body):
        return error(429, "You exceeded your current quota.", code="insufficient_quota")

    @run
    async def _(server):
        server.fault = broke
        async with connect(server.url) as model:
            with pytest.raises(EngineError, match=r"no credit left .*exceeded your current quota"):
                await model.complete(ask("hi"))


def test_together_lists_its_models_as_a_bare_array():
    @run
    async def _(server):
        server.listing = [{"id": "tiny", "object": "model", "type": "chat"}]
        async with connect(server.url) as model:
            assert model.name == "tiny"
