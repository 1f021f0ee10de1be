"""A stand-in for an embedding model: texts are near when they share words, or synonyms."""

import re
import zlib

from aiohttp import web

WIDTH = 384
SYNONYMS = {"movie": "film", "staff": "employs"}


def vector(text, width=WIDTH):
    values = [0.01] * width
    for word in re.findall(r"\w+", text.lower()):
        values[zlib.crc32(SYNONYMS.get(word, word).encode()) % width] += 1
    return values


def reply(body, width=WIDTH):
    texts = [body["input"]] if isinstance(body["input"], str) else body["input"]
    data = [{"index": at, "embedding": vector(text, width)} for at, text in enumerate(texts)]
    tokens = sum(len(text.split()) for text in texts)
    return {"data": data, "model": body["model"], "usage": {"prompt_tokens": tokens}}


async def embeddings(request):
    return web.json_response(reply(await request.json()))
