"""A stand-in for a model, for tests and benchmarks: `python -m tests.standin --port N`.

It is an OpenAI-compatible server whose reply follows from the prompt alone. It knows nothing, so
no quality figure may come from it.
"""

import argparse
import asyncio
import json
import math

from aiohttp import web

from tests.standin_replies import reply_to

MODEL = "standin"


def count_tokens(text):
    return math.ceil(len(text) / 4)


def completion(body, text):
    """The response that a server would give if its model wrote this text."""
    for stop in body.get("stop") or ():
        text = text.partition(stop)[0]
    limit = 4 * body.get("max_tokens", 10**6)
    choice = {
        "index": 0,
        "message": {"role": "assistant", "content": text[:limit] if limit > 4 else text},
        "finish_reason": "length" if len(text) > limit else "stop",
    }
    if body.get("logprobs") and text.strip():
        first = {"token": text.split()[0], "logprob": math.log(0.98)}
        choice["logprobs"] = {"content": [first | {"top_logprobs": [first]}]}
    read = sum(count_tokens(message["content"]) for message in body["messages"])
    written = count_tokens(text[:limit])
    usage = {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written}
    return {
        "object": "chat.completion",
        "model": body["model"],
        "choices": [choice],
        "usage": usage,
    }


def application(answer, model=MODEL):
    """`answer` is an async function from a request's body to a reply's text, or to a response."""

    async def models(_request):
        return web.json_response({"object": "list", "data": [{"id": model, "object": "model"}]})

    async def chat(request):
        body = json.loads(await request.read())
        if body.get("model") != model:
            error = {"message": f"The model {body.get('model')} does not exist.", "param": "model"}
            return web.json_response({"error": error}, status=404)
        reply = await answer(body)
        return web.json_response(completion(body, reply)) if isinstance(reply, str) else reply

    app = web.Application()
    app.add_routes([web.get("/v1/models", models), web.post("/v1/chat/completions", chat)])
    return app


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--port", type=int, required=True)
    parser.add_argument("--latency", type=float, default=0, metavar="SECONDS")
    parser.add_argument("--model", default=MODEL, help="the name that it serves")
    arguments = parser.parse_args()

    async def answer(body):
        await asyncio.sleep(arguments.latency)
        return reply_to(body["messages"])

    app = application(answer, arguments.model)
    web.run_app(app, host="127.0.0.1", port=arguments.port, access_log=None, backlog=2048)


if __name__ == "__main__":
    main()
