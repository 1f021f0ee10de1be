"""The `local` engine: a language model on transformers, with no server."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct
from transformers import AutoModelForCausalLM

from afcs_store.settings import Settings
from afcs_store.synthesis.model import Reply, Request
from afcs_store.workers.engines.batcher import Batcher, compute
from afcs_store.workers.engines.contract import CONTEXT, read_options
from afcs_store.workers.engines.local.scheduler import Limits, Scheduler
from afcs_store.workers.engines.local.weights import load


class LocalOptions(Struct, frozen=True, forbid_unknown_fields=True):
    """Named as in vLLM, where it has the same option."""

    device: str | None = None
    dtype: Literal["bfloat16", "float16", "float32"] | None = None
    max_model_len: Annotated[int, Meta(gt=0)] = CONTEXT
    max_num_seqs: Annotated[int, Meta(gt=0)] = 48
    cache_gb: Annotated[float, Meta(gt=0)] = 4.0


class LocalEngine:
    def __init__(self, name: str, batcher: Batcher[Request, Reply], concurrency: int) -> None:
        self.name = name
        self.concurrency = concurrency
        self._batcher = batcher

    async def complete(self, request: Request) -> Reply:
        return await self._batcher.ask(request)


@asynccontextmanager
async def open_engine(model: str, settings: Settings) -> AsyncIterator[LocalEngine]:
    options = read_options(settings, "local", LocalOptions)
    scheduler = await compute(lambda: _scheduler(model, options))
    batcher = Batcher(model, scheduler.step)
    async with batcher.running():
        yield LocalEngine(model, batcher, concurrency=2 * options.max_num_seqs)


def _scheduler(model: str, options: LocalOptions) -> Scheduler:
    network, tokenizer = load(model, AutoModelForCausalLM, options.device, options.dtype)
    config = network.config.get_text_config(decoder=True)
    positions = getattr(config, "max_position_embeddings", None) or options.max_model_len
    cached_tokens = options.cache_gb * 2**30 / (_cached_numbers(config) * network.dtype.itemsize)
    limits = Limits(
        rows=options.max_num_seqs,
        context=min(options.max_model_len, positions),
        cached_tokens=int(cached_tokens),
    )
    return Scheduler(model, network, tokenizer, limits)


def _cached_numbers(config: Any) -> int:
    """How many numbers the keys and values of one token take."""
    heads = getattr(config, "num_attention_heads", 1)
    key_heads = getattr(config, "num_key_value_heads", None) or heads
    features = getattr(config, "head_dim", None) or config.hidden_size // heads
    return int(2 * config.num_hidden_layers * key_heads * features)
