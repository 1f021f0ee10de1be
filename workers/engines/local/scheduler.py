"""Continuous batching: at each step, finished rows leave and waiting ones join."""

from collections import deque
from typing import Any

import torch
from msgspec import Struct

from afcs_store.synthesis.model import Message, PromptTooLongError, Reply, Request
from afcs_store.workers.engines.batcher import Call
from afcs_store.workers.engines.chat import ChatTemplate
from afcs_store.workers.engines.contract import check_fit
from afcs_store.workers.engines.local.decoders import decoder_for
from afcs_store.workers.engines.local.row import Row

PROMPT_TOKENS_PER_STEP = 1024
"""Keeps a step short, so that cancelling is quick and the NLI model gets its turn."""


class Limits(Struct, frozen=True, kw_only=True):
    rows: int
    context: int
    cached_tokens: int
    """Two thirds are for the running rows, and one third for the prefixes."""


class Scheduler:
    """All of its methods run on the compute thread."""

    def __init__(self, model: str, network: Any, tokenizer: Any, limits: Limits) -> None:
        self._template = ChatTemplate(model, tokenizer)
        self._decoder = decoder_for(network)
        self._tokenizer = tokenizer
        self._end_tokens = _end_tokens(network, tokenizer)
        self._limits = limits
        self._waiting: deque[Row] = deque()
        self._running: list[Row] = []
        self._prefixes: dict[tuple[Message, ...], Row] = {}
        """For each opening, a row whose cache begins with it; least recently used first."""

    @torch.inference_mode()
    def step(self, calls: list[Call[Request, Reply]]) -> bool:
        for call in calls:
            self._receive(call)
        self._running = [row for row in self._running if not row.call.is_over]
        joined = self._admit()
        if self._running:
            logits = self._decoder.logits(self._running).float().cpu()
            for row, own in zip(self._running, logits, strict=True):
                row.advance(own, self._end_tokens)
        for row in joined:
            self._remember(row)
        return bool(self._running or self._waiting)

    def _receive(self, call: Call[Request, Reply]) -> None:
        prompt = self._template.encode(call.question)
        try:
            check_fit(call.question, len(prompt), self._limits.context)
        except PromptTooLongError as error:
            call.fail(error)
        else:
            self._waiting.append(Row(call, prompt, self._tokenizer))

    def _admit(self) -> list[Row]:
        """Start waiting rows, in order, while there is room."""
        joined: list[Row] = []
        while self._waiting:
            row = self._waiting[0]
            if not row.call.is_over:
                if not self._can_join(row, joined):
                    break
                self._decoder.start(row, self._prefixes.get(row.opening))
                self._running.append(row)
                joined.append(row)
            self._waiting.popleft()
        return joined

    def _can_join(self, row: Row, joined: list[Row]) -> bool:
        if not self._running:
            return True
        # If another row is about to read its opening, it waits a step and takes that cache.
        is_being_read = row.opening not in self._prefixes and any(
            other.opening == row.opening for other in joined
        )
        cached = sum(other.capacity for other in self._running)
        return (
            not is_being_read
            and len(self._running) < self._limits.rows
            and cached + row.capacity <= self._limits.cached_tokens * 2 // 3
            and sum(len(other.unseen) for other in joined) < PROMPT_TOKENS_PER_STEP
        )

    def _remember(self, row: Row) -> None:
        self._prefixes.pop(row.opening, None)
        self._prefixes[row.opening] = row
        room = self._limits.cached_tokens // 3
        while sum(kept.capacity for kept in self._prefixes.values()) > room:
            del self._prefixes[next(iter(self._prefixes))]


def _end_tokens(network: Any, tokenizer: Any) -> frozenset[int]:
    configured = network.generation_config.eos_token_id
    tokens = configured if isinstance(configured, list) else [configured]
    return frozenset(token for token in (*tokens, tokenizer.eos_token_id) if token is not None)
