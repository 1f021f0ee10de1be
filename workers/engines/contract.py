"""What every engine offers, and the rules that all of them follow."""

import math
import re
from collections.abc import Iterable
from typing import Any, Protocol, TypeVar

import msgspec

from afcs_store.errors import UsageError
from afcs_store.settings import EngineName, Settings
from afcs_store.synthesis.model import Model, PromptTooLongError, Request

Options = TypeVar("Options", bound=msgspec.Struct)

CONTEXT = 8192
"""Enough for any prompt and reply. A model's own limit can be far more than memory holds."""
FIRST_TOKENS = 10
"""How many candidates `Reply.first_token` is made from."""
NO_THINKING = {"enable_thinking": False}
"""Chat template variables. A template that has no such switch ignores them."""
REPLY_OPTIONS = (
    *("body", "dtype", "quantization", "kv_cache_dtype", "revision", "hf_overrides"),
    *("tokenizer", "tokenizer_mode", "tokenizer_revision", "logits_processors"),
    *("generation_config", "override_generation_config", "structured_outputs_config"),
)
"""The engine options that change what a model replies, and not only where or how fast."""
_SECRET = re.compile(r"key|secret|password|authorization|credential|(^|_)token$", re.IGNORECASE)


class Engine(Model, Protocol):
    """An open model."""

    @property
    def concurrency(self) -> int:
        """How many calls in flight keep it busy."""


def read_options(settings: Settings, engine: EngineName, shape: type[Options]) -> Options:
    """Check `engine_options` against what an engine takes."""
    try:
        return msgspec.convert(settings.engine_options, shape)
    except msgspec.ValidationError as error:
        raise UsageError(
            f"Bad engine_options for the {engine} engine: {error}. "
            f"It takes {', '.join(shape.__struct_fields__)}."
        ) from None


def reply_options(settings: Settings) -> dict[str, Any]:
    """The `engine_options` that belong in a pin. It is published, so secrets are left out."""
    chosen = {k: v for k, v in settings.engine_options.items() if k in REPLY_OPTIONS}
    return {name: kept for name, kept in _without_secrets(chosen).items() if kept != {}}


def _without_secrets(table: dict[str, Any]) -> dict[str, Any]:
    return {
        name: _without_secrets(value) if isinstance(value, dict) else value
        for name, value in table.items()
        if not _SECRET.search(name)
    }


def check_fit(request: Request, prompt_tokens: int, context: int) -> None:
    if prompt_tokens + request.max_tokens > context:
        raise PromptTooLongError(
            f"A prompt of {prompt_tokens} tokens and a reply of up to {request.max_tokens} do not "
            f"fit the context of {context}. Raise max_model_len in engine_options."
        )


def token_probabilities(logprobs: Iterable[tuple[str, float]]) -> dict[str, float]:
    """Turn log-probabilities into probabilities, adding up tokens that read the same."""
    probabilities: dict[str, float] = {}
    for token, logprob in logprobs:
        probabilities[token] = probabilities.get(token, 0.0) + math.exp(min(logprob, 0.0))
    return probabilities
