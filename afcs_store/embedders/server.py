"""Embed through an OpenAI-compatible endpoint."""

import os
import weakref
from collections.abc import Sequence

import httpx2
import msgspec

from afcs_store.embedders.contract import Embedded, unit_rows
from afcs_store.synthesis.model import CallError, EngineError
from afcs_store.web import parse_address, retry_after

TEXTS_PER_CALL = 32
"""The most that Text Embeddings Inference takes by default."""
MAX_CHARACTERS = 1000
"""A longer text is cut, because most servers refuse what does not fit their model."""
TIMEOUT = 60.0
KEY = "AFCS_EMBED_API_KEY"
"""A key of its own, so that the chat server's is never sent to another host."""


class OutageError(EngineError):
    """The server is away or busy. The same call may work later."""

    seconds = 0.0
    """How long it asked to be left alone."""


class _Reply(msgspec.Struct):
    class Item(msgspec.Struct):
        index: int
        embedding: list[float]

    class Usage(msgspec.Struct):
        prompt_tokens: int = 0

    data: list[Item]
    usage: Usage | None = None


class ServerEmbedder:
    def __init__(self, name: str, url: str) -> None:
        self.name = name
        key = os.environ.get(KEY, "").strip()
        address = parse_address(url, "embed_url", key=key)
        self._url, self._quote = address.url, address.quote
        self._http = httpx2.Client(
            headers=address.headers,
            timeout=TIMEOUT,
            trust_env=False,  # no proxy, as for the chat server
        )
        weakref.finalize(self, self._http.close)

    def embed(self, texts: Sequence[str]) -> Embedded:
        rows: list[list[float]] = []
        tokens = 0
        for start in range(0, len(texts), TEXTS_PER_CALL):
            reply = self._call(texts[start : start + TEXTS_PER_CALL])
            rows += [item.embedding for item in sorted(reply.data, key=lambda item: item.index)]
            tokens += reply.usage.prompt_tokens if reply.usage else 0
        if len(rows) != len(texts) or len(set(map(len, rows))) > 1 or not all(rows):
            raise EngineError(f"{self._url} did not give one whole vector a text. Check its model.")
        return Embedded(unit_rows(rows, self.name), tokens)

    def _call(self, texts: Sequence[str]) -> _Reply:
        body = {"model": self.name, "input": [text[:MAX_CHARACTERS] for text in texts]}
        try:
            response = self._http.post(f"{self._url}/embeddings", json=body)
        except httpx2.RequestError as error:
            raise OutageError(
                f"No server answers at {self._url} ({self._quote(str(error) or 'timed out')}). "
                "Start it, or check AFCS_EMBED_URL."
            ) from None
        if response.status_code != 200:
            raise self._failure(response)
        try:
            return msgspec.json.decode(response.content, type=_Reply)
        except msgspec.DecodeError as error:
            raise EngineError(
                f"The reply of {self._url} holds no embeddings ({error}). Check AFCS_EMBED_URL."
            ) from None

    def _failure(self, response: httpx2.Response) -> Exception:
        said = f"{self._url} answered {self._quote(f'HTTP {response.status_code} {response.text}')}"
        if b"insufficient_quota" in response.content:
            return EngineError(f"{said}. Add credit to the account, and run again.")
        if response.status_code in (408, 429, 502, 503, 504):
            outage = OutageError(f"{said}. Try again later.")
            outage.seconds = retry_after(response.headers.get("Retry-After")) or 0.0
            return outage
        if response.status_code in (400, 413, 422, 500):
            return CallError(f"{said}. Check AFCS_EMBED_MODEL, and see the server's log.")
        return EngineError(f"{said}. Check AFCS_EMBED_URL, AFCS_EMBED_MODEL and {KEY}.")
