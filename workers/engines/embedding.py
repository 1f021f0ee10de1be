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
        while True:
            try:
                embedded: Embedded = await self._call(partial(self._embedder.embed, texts))
            except OutageError as error:
                if not self._has_answered:
                    raise
                if not self._is_away:
                    log.warning("Waiting for the embedding server. %s", error)
                self._is_away = True
                await asyncio.sleep(PAUSE)
            else:
                self._has_answered, self._is_away = True, False
                return embedded

    async def probe(self) -> EmbedderPin:
        """Try the model before any task is at stake, and learn its width."""
        try:
            vectors, _ = await self.embed(["Hello."])
        except CallError as error:
            raise EngineError(str(error)) from None
        return EmbedderPin(self.name, vectors.shape[1])
