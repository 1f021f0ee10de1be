"""Call an embedder from the event loop, and wait out a server that has gone away."""

import asyncio
import logging
from collections.abc import Sequence
from functools import partial

from afcs_store.db.vectors.embeddings import EmbedderPin
from afcs_store.embedders import Embedded, Embedder
from afcs_store.embedders.local import LocalEmbedder
from afcs_store.embedders.server import OutageError
from afcs_store.synthesis.model import CallError, EngineError
from afcs_store.workers.engines.batcher import compute

PAUSE = 1.0
STRIKES = 20
"""The failures of one call at a server that answers others. One with an outage counts as five."""
GREETING = ["Hello."]

log = logging.getLogger(__name__)


class AsyncEmbedder:
    def __init__(self, embedder: Embedder) -> None:
        self.name = embedder.name
        self._embedder = embedder
        # A model in this process takes turns with the others on their one thread.
        self._call = compute if isinstance(embedder, LocalEmbedder) else asyncio.to_thread
        self._has_answered = self._is_away = False

    async def embed(self, texts: Sequence[str]) -> Embedded:
        """A server that has never answered is a bad setting, and is not waited for."""
        strikes = 0
        while True:
            try:
                return await self._embed(texts)
            except OutageError as error:
                if not self._has_answered:
                    raise
                strikes += 5 if await self._wait_for_server() else 1
                if strikes >= STRIKES:
                    raise CallError(f"Other texts are embedded, but not these. {error}") from None

    async def _embed(self, texts: Sequence[str]) -> Embedded:
        embedded: Embedded = await self._call(partial(self._embedder.embed, texts))
        self._has_answered, self._is_away = True, False
        return embedded

    async def _wait_for_server(self) -> bool:
        """Pause until it embeds a word, and say whether it had to be asked more than once."""
        was_away, seconds = False, PAUSE
        while True:
            await asyncio.sleep(seconds)
            try:
                await self._embed(GREETING)
            except OutageError as error:
                if not self._is_away:
                    log.warning("Waiting for the embedding server. %s", error)
                was_away = self._is_away = True
                seconds = max(PAUSE, error.seconds)
            else:
                return was_away

    async def probe(self) -> EmbedderPin:
        """Try the model before any task is at stake, and learn its width."""
        try:
            vectors, _ = await self.embed(GREETING)
        except CallError as error:
            raise EngineError(str(error)) from None
        return EmbedderPin(self.name, vectors.shape[1])
