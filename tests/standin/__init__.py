"""A stand-in for a model, for tests and benchmarks: `python -m tests.standin --port N`.

It is an OpenAI-compatible server whose reply follows from the prompt alone. It knows nothing, so
no quality figure may come from it.
"""

import argparse
import asyncio
import json
import math
import random
import time

from aiohttp import web

from tests.standin.embeddings import embeddings
from tests.standin.replies import reply_to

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
    if "prompt" in body:
        choice["text"] = choice.pop("message")["content"]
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
        if request.path == "/v1/completions":
            body["messages"] = [{"role": "user", "content": body["prompt"]}]
        reply = await answer(body)
        return web.json_response(completion(body, reply)) if isinstance(reply, str) else reply

    app = web.Application()
    app.add_routes([web.get("/v1/models", models), web.post("/v1/chat/completions", chat)])
    app.add_routes([web.post("/v1/completions", chat), web.post("/v1/embeddings", embeddings)])
    return app


class Slots:
    """Answers so many calls at once, as a GPU does, and keeps when each began and ended."""

    def __init__(self, arguments):
        self._arguments = arguments
        self._free = asyncio.Semaphore(arguments.slots)
        self._chance = random.Random(0)
        self._bodies, self._spans = [], []

    async def answer(self, body):
        latency, spread = self._arguments.latency, self._arguments.spread
        async with self._free:
            began = time.monotonic()
            if latency:
                await asyncio.sleep(latency * self._chance.lognormvariate(-(spread**2) / 2, spread))
        if self._arguments.record:
            self._bodies.append(body)
            self._spans.append((began, time.monotonic()))
        return reply_to(body["messages"])

    def application(self):
        async def bodies(_request):
            return web.json_response(self._bodies)

        async def spans(_request):
            return web.json_response(self._spans)

        app = application(self.answer, self._arguments.model)
        app.add_routes([web.get("/v1/bodies", bodies), web.get("/v1/spans", spans)])
        return app


def main(adapt=lambda app: app):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--port", type=int, required=True)
    parser.add_argument("--latency", type=float, default=0, metavar="SECONDS", help="the mean")
    parser.add_argument("--spread", type=float, default=0, help="the sigma of its logarithm")
    parser.add_argument("--slots", type=int, default=10**6, help="calls that it answers at once")
    parser.add_argument("--record", action="store_true", help="for /v1/bodies and /v1/spans")
    parser.add_argument("--model", default=MODEL, help="the name that it serves")
    arguments = parser.parse_args()
    app = adapt(Slots(arguments).application())
    quiet = {"access_log": None, "print": None}
    web.run_app(app, host="127.0.0.1", port=arguments.port, backlog=2048, **quiet)
