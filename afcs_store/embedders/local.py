"""Embed with a sentence-transformers model, through transformers alone."""

import json
import threading
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from afcs_store.embedders.contract import Embedded, unit_rows
from afcs_store.synthesis.model import EngineError
from afcs_store.web import one_line

MAX_TOKENS = 256
"""A longer text is cut. Facts are one sentence, and small models were trained on no more."""
CPU_BATCH = 32
GPU_BATCH = 256


class LocalEmbedder:
    def __init__(self, name: str) -> None:
        self.name = name
        self._turn = threading.Lock()  # a tokenizer cannot be shared between threads

    def embed(self, texts: Sequence[str]) -> Embedded:
        order = sorted(range(len(texts)), key=lambda at: len(texts[at]))  # for the least padding
        rows: list[Any] = [None] * len(texts)
        tokens = 0
        with self._turn:
            encoder = self._encoder
            for start in range(0, len(order), encoder.batch):
                batch = order[start : start + encoder.batch]
                try:
                    vectors, count = encoder.encode([texts[at] for at in batch])
                except (RuntimeError, ValueError) as error:
                    raise EngineError(
                        f"{self.name} failed: {error!r}. Check that it is an embedding model "
                        "and has room in memory, or set AFCS_EMBED_URL."
                    ) from error
                tokens += count
                for at, vector in zip(batch, vectors, strict=True):
                    rows[at] = vector
        return Embedded(unit_rows(rows, self.name), tokens)

    @cached_property
    def _encoder(self) -> "_Encoder":
        try:
            return _Encoder(self.name)
        except ModuleNotFoundError as error:
            raise EngineError(
                f"Embedding with {self.name} needs {error.name}, which is not installed. "
                "Run: pip install 'afcs-store[local]', or set AFCS_EMBED_URL."
            ) from None
        except Exception as error:  # The hub, safetensors and torch share no narrower class.
            raise EngineError(
                f"Cannot load {self.name}: {one_line(error)} "
                "Check AFCS_EMBED_MODEL and the network, or set AFCS_EMBED_URL."
            ) from error


class _Encoder:
    def __init__(self, model: str) -> None:
        import torch
        from transformers import AutoModel, AutoTokenizer
        from transformers.utils import logging

        logging.disable_progress_bar()  # type: ignore[no-untyped-call]
        device = torch.accelerator.current_accelerator(check_available=True)
        self.batch = GPU_BATCH if device else CPU_BATCH
        # In full precision everywhere, so that all machines give the same vectors.
        self._network = AutoModel.from_pretrained(model, dtype="float32").to(device or "cpu")
        self._tokenizer: Any = AutoTokenizer.from_pretrained(model, padding_side="right")
        self._pooling = _pooling_of(model)

    def encode(self, texts: list[str]) -> tuple[Any, int]:
        import torch

        inputs = self._tokenizer(
            texts, padding=True, truncation=True, max_length=MAX_TOKENS, return_tensors="pt"
        ).to(self._network.device)
        mask = inputs["attention_mask"]
        with torch.inference_mode():
            states = self._network(**inputs).last_hidden_state
        if self._pooling.get("pooling_mode_cls_token"):
            pooled = states[:, 0]
        elif self._pooling.get("pooling_mode_lasttoken"):
            pooled = states[range(len(texts)), mask.sum(1) - 1]
        else:
            pooled = (states * mask[..., None]).sum(1)  # as good as the mean, once it is scaled
        return pooled.cpu().numpy(), int(mask.sum())


def _pooling_of(model: str) -> dict[str, Any]:
    """How sentence-transformers makes one vector of a text's many, where the model says."""
    from transformers.utils.hub import cached_file

    path = cached_file(model, "1_Pooling/config.json", _raise_exceptions_for_missing_entries=False)
    return dict(json.loads(Path(path).read_bytes())) if path else {}
