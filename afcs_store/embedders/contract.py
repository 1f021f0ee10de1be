"""What every embedder offers."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from afcs_store.synthesis.model import CallError

Vectors = NDArray[np.float32]


class Embedded(NamedTuple):
    vectors: Vectors
    """A row a text. Each has length one, so that the inner product is the cosine."""
    tokens: int


class Embedder(Protocol):
    @property
    def name(self) -> str: ...

    def embed(self, texts: Sequence[str]) -> Embedded:
        """Embed any number of texts, from any thread. Raises `CallError` or `EngineError`."""


def unit_rows(rows: ArrayLike, model: str) -> Vectors:
    vectors = np.asarray(rows, np.float32)
    if not vectors.size:
        return vectors.reshape(0, 0)
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    if not (np.isfinite(lengths).all() and lengths.all()):
        raise CallError(f"{model} gave a vector that is zero or not finite. Check the model.")
    return np.asarray(vectors / lengths, np.float32)
