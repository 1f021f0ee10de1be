"""Turn texts into vectors, with a model in this process or on a server."""

from afcs_store.embedders.contract import Embedded, Embedder, Vectors
from afcs_store.embedders.local import LocalEmbedder
from afcs_store.embedders.server import ServerEmbedder
from afcs_store.settings import Settings

__all__ = ["DEFAULT_MODEL", "Embedded", "Embedder", "Vectors", "open_embedder"]

DEFAULT_MODEL = "sentence-transformers/all-MiniLM-L6-v2"


def open_embedder(settings: Settings, model: str | None = None) -> Embedder:
    """Nothing is loaded or called before the first text. `model` wins over the settings."""
    name = model or settings.embed_model or DEFAULT_MODEL
    return ServerEmbedder(name, settings.embed_url) if settings.embed_url else LocalEmbedder(name)
