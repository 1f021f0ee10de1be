"""One reply in the making: its tokens, how the next is picked, and when it ends."""

import random
from typing import Any

import torch
from torch import Tensor

from afcs_store.synthesis.model import Reply, Request
from afcs_store.workers.engines.batcher import Call
from afcs_store.workers.engines.contract import FIRST_TOKENS, token_probabilities


class Row:
    def __init__(self, call: Call[Request, Reply], prompt: list[int], tokenizer: Any) -> None:
        self.call = call
        self.request = call.question
        self.prompt = prompt
        self.output: list[int] = []
        self.capacity = len(prompt) + self.request.max_tokens
        self.opening = self.request.messages[:-1]
        """What it shares with the other requests from its prompt."""
        self.seen = 0
        """How many of its tokens the network has read."""
        self.cache: Any = None
        """What the network remembers of them, in the decoder's own form."""
        self._tokenizer = tokenizer
        self._random = random.Random(self.request.seed)
        self._first_token: dict[str, float] = {}

    @property
    def unseen(self) -> list[int]:
        return self.output[-1:] or self.prompt[self.seen :]

    def advance(self, logits: Tensor, end_tokens: frozenset[int]) -> None:
        """Pick the next token, and answer the call if it is the last."""
        if self.request.probabilities and not self.output:
            self._first_token = self._likeliest(logits)
        self.seen = len(self.prompt) + len(self.output)
        self.output.append(pick(logits, self.request.temperature, self.request.top_p, self._random))
        has_ended = self.output[-1] in end_tokens
        is_full = len(self.output) >= self.request.max_tokens
        if has_ended or is_full or self.request.stop:
            text = self._decode(self.output[:-1] if has_ended else self.output)
            stops = [text.index(stop) for stop in self.request.stop if stop in text]
            if stops or has_ended or is_full:
                self._answer(text[: min(stops, default=None)], cut_off=not (stops or has_ended))

    def _answer(self, text: str, *, cut_off: bool) -> None:
        self.call.answer(
            Reply(
                text=text,
                cut_off=cut_off,
                prompt_tokens=len(self.prompt),
                output_tokens=len(self.output),
                first_token=self._first_token,
            )
        )

    def _likeliest(self, logits: Tensor) -> dict[str, float]:
        logprobs, tokens = logits.log_softmax(-1).topk(FIRST_TOKENS)
        texts = [self._decode([token]) for token in tokens.tolist()]
        return token_probabilities(zip(texts, logprobs.tolist(), strict=True))

    def _decode(self, tokens: list[int]) -> str:
        text: str = self._tokenizer.decode(
            tokens, skip_special_tokens=True, clean_up_tokenization_spaces=False
        )
        return text


def pick(logits: Tensor, temperature: float, top_p: float, chance: random.Random) -> int:
    """Draw a token. One outside the nucleus is drawn again, which saves sorting the vocabulary."""
    if temperature == 0 or top_p == 0:
        return int(logits.numpy().argmax())
    probabilities = (logits / temperature).softmax(-1)
    bounds = probabilities.cumsum(-1, dtype=torch.float64)
    while True:
        token = int(torch.searchsorted(bounds, chance.random() * bounds[-1]))
        if top_p >= 1 or probabilities[probabilities > probabilities[token]].sum() < top_p:
            return token
