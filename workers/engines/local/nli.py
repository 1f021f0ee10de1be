"""Score premise and claim pairs with an NLI model, in batches of like length."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import cached_property

import torch
from transformers import AutoModelForSequenceClassification

from afcs_store.settings import Settings
from afcs_store.synthesis.model import EngineError, Entailment
from afcs_store.workers.engines.batcher import Batcher, Call
from afcs_store.workers.engines.local.weights import load

Pair = tuple[str, str]

CPU_BATCH_TOKENS = 1024
GPU_BATCH_TOKENS = 16384
LEAST_FILL = 0.8
"""Limits padding: pairs share a batch only if one is this share of the length of the other."""


@dataclass(frozen=True)
class _Encoded:
    call: Call[Pair, Entailment]
    inputs: dict[str, list[int]]

    @property
    def tokens(self) -> int:
        return len(self.inputs["input_ids"])


def label_positions(model: str, labels: dict[int, str]) -> tuple[int, int | None]:
    """Find the outputs for entailment and for contradiction, which a two-label model lacks."""
    names = {position: label.lower() for position, label in labels.items()}
    entails = [at for at, name in names.items() if name.startswith(("entail", "support"))]
    contradicts = [at for at, name in names.items() if name.startswith(("contradict", "refute"))]
    if len(entails) != 1:
        raise EngineError(
            f"{model} has the labels {', '.join(labels.values())}, and none means entailment. "
            "Set AFCS_NLI_MODEL to an NLI model."
        )
    return entails[0], next(iter(contradicts), None)


class _Classifier:
    def __init__(self, model: str) -> None:
        self._network, self._tokenizer = load(model, AutoModelForSequenceClassification, None, None)
        config = self._network.config
        self._entails, self._contradicts = label_positions(model, config.id2label)
        self._tokenizer.truncation_side = "left"
        self._length = min(
            self._tokenizer.model_max_length, getattr(config, "max_position_embeddings", 512)
        )
        on_cpu = self._network.device.type == "cpu"
        self.batch_tokens = CPU_BATCH_TOKENS if on_cpu else GPU_BATCH_TOKENS

    def encode(self, call: Call[Pair, Entailment]) -> _Encoded:
        # The longer text is cut: the premise, unless the claim fills half the context itself.
        premise, claim = call.question
        inputs = self._tokenizer([premise], [claim], truncation=True, max_length=self._length)
        return _Encoded(call, {name: rows[0] for name, rows in inputs.items()})

    @torch.inference_mode()
    def answer(self, batch: list[_Encoded]) -> None:
        inputs = self._tokenizer.pad([pair.inputs for pair in batch], return_tensors="pt")
        logits = self._network(**inputs.to(self._network.device)).logits
        for pair, scores in zip(batch, logits.float().softmax(-1).tolist(), strict=True):
            contradicts = 0.0 if self._contradicts is None else scores[self._contradicts]
            pair.call.answer(
                Entailment(
                    entails=scores[self._entails], contradicts=contradicts, tokens=pair.tokens
                )
            )


class Nli:
    def __init__(self, name: str) -> None:
        self.name = name
        self.batcher = Batcher(name, self._step)
        self._waiting: list[_Encoded] = []

    async def entail(self, premise: str, claim: str) -> Entailment:
        return await self.batcher.ask((premise, claim))

    @cached_property
    def _classifier(self) -> _Classifier:
        return _Classifier(self.name)

    def _step(self, calls: list[Call[Pair, Entailment]]) -> bool:
        self._waiting += map(self._classifier.encode, calls)
        self._waiting = [pair for pair in self._waiting if not pair.call.is_over]
        if self._waiting:
            self._classifier.answer(_next_batch(self._waiting, self._classifier.batch_tokens))
        return bool(self._waiting)


def _next_batch(waiting: list[_Encoded], tokens: int) -> list[_Encoded]:
    """The oldest pair, so that none starves, with those nearest to it in length."""
    length = waiting[0].tokens
    alike = [pair for pair in waiting if LEAST_FILL <= pair.tokens / length <= 1 / LEAST_FILL]
    alike.sort(key=lambda pair: abs(pair.tokens - length))
    return alike[: max(1, tokens // length)]


@asynccontextmanager
async def open_engine(model: str, settings: Settings) -> AsyncIterator[Nli]:
    nli = Nli(model)
    async with nli.batcher.running():
        yield nli
