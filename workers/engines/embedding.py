"""Call an embedder from the event loop."""

import asyncio
from collections.abc import Sequence
from functools import partial

from afcs_store.db.embeddings import EmbedderPin
from afcs_store.embedders import Embedded, Embedder
from afcs_store.embedders.local import LocalEmbedder
from afcs_store.synthesis.model import CallError, EngineError
from afcs_store.workers.engines.local.batcher import compute


async def embed_async(embedder: Embedder, texts: Sequence[str]) -> Embedded:
    """A model in this process takes turns with the others on their one thread."""
    work = partial(embedder.embed, texts)
    return await (compute(work) if isinstance(embedder, LocalEmbedder) else asyncio.to_thread(work))


async def probe(embedder: Embedder) -> EmbedderPin:
    """Try the model before any task is at stake, and learn its width."""
    try:
        vectors, _ = await embed_async(embedder, ["Hello."])
    except CallError as error:
        raise EngineError(str(error)) from None
    return EmbedderPin(embedder.name, vectors.shape[1])
