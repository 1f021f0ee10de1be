"""The stand-in with faults. `POST /v1/faults` takes the share of calls that meets each."""

import asyncio
import random
from collections import Counter

from aiohttp import web

from tests import standin


async def hang(request):
    await asyncio.Event().wait()


async def reset(request):
    request.transport.abort()
    return web.Response()


async def cut_short(request):
    response = web.StreamResponse(headers={"Content-Length": "500"})
    await response.prepare(request)
    await response.write(b'{"choices": [{"message": {"content": "- Half a')
    request.transport.close()
    return response


def status(code):
    async def answer(request):
        return web.Response(status=code)

    return answer


FAULTS = {"hang": hang, "reset": reset, "cut short": cut_short}
FAULTS |= {str(code): status(code) for code in (429, 500, 502, 503)}


def with_faults(app):
    shares, struck, chance = {}, Counter(), random.Random(0)

    async def set_faults(request):
        """Answers with the faults that were dealt since it was last called."""
        wanted, response = await request.json(), web.json_response(struck)
        shares.clear()
        shares.update(wanted)
        struck.clear()
        return response

    @web.middleware
    async def strike(request, handler):
        for name, share in list(shares.items()):
            if request.path.endswith("completions") and chance.random() < share:
                struck[name] += 1
                return await FAULTS[name](request)
        try:
            return await handler(request)
        except ConnectionError:
            return web.Response()  # Its worker was killed.

    app.middlewares.append(strike)
    app.router.add_post("/v1/faults", set_faults)
    return app


if __name__ == "__main__":
    standin.main(with_faults)
