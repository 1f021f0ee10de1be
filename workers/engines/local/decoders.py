"""Run the network over the unseen tokens of many rows, and return each row's next logits."""

import inspect
from dataclasses import dataclass
from itertools import accumulate
from typing import Any, Protocol

import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention
from transformers import AttentionInterface, DynamicCache
from transformers.cache_utils import DynamicLayer, DynamicSlidingWindowLayer

from afcs_store.workers.engines.local.row import Row

PACKED_ATTENTION = "afcs_packed"


class Decoder(Protocol):
    def start(self, row: Row, earlier: Row | None) -> None:
        """Give a row its cache, reusing what it can of an earlier row's."""

    def logits(self, rows: list[Row]) -> Tensor: ...


def decoder_for(network: Any) -> Decoder:
    return PackedDecoder(network) if _has_plain_attention(network) else SerialDecoder(network)


def _has_plain_attention(network: Any) -> bool:
    config = network.config.get_text_config(decoder=True)
    layers = {type(layer) for layer in DynamicCache(config=config).layers}
    return bool(
        network.is_backend_compatible()
        and network._supports_sdpa
        and layers <= {DynamicLayer, DynamicSlidingWindowLayer}
        and not getattr(config, "attn_logit_softcapping", None)
        and not getattr(config, "attention_chunk_size", None)
        and not getattr(config, "kv_lora_rank", None)  # its keys and values differ in size
    )


class SerialDecoder:
    """One row at a time, on transformers' own cache: slow, but right for any architecture."""

    def __init__(self, network: Any) -> None:
        self._network = network
        # transformers renamed the argument, and vLLM's pin can hold it at an older release.
        is_renamed = "cache" in inspect.signature(network.forward).parameters
        self._cache = "cache" if is_renamed else "past_key_values"

    def start(self, row: Row, earlier: Row | None) -> None:
        """A recurrent state cannot be cut back to a shared prefix, so nothing is reused."""

    def logits(self, rows: list[Row]) -> Tensor:
        return torch.stack([self._next(row) for row in rows])

    def _next(self, row: Row) -> Tensor:
        tokens = torch.tensor([row.unseen], device=self._network.device)
        output = self._network(tokens, use_cache=True, logits_to_keep=1, **{self._cache: row.cache})
        row.cache = output[self._cache]
        logits: Tensor = output.logits[0, -1]
        return logits


class PackedDecoder:
    """Lays the rows end to end as one sequence, so that no work goes to padding.

    Only attention needs to know where a row ends. A row's cache is a tensor for each layer:
    keys and values, by 1, by head, by position, by feature.
    """

    def __init__(self, network: Any) -> None:
        AttentionInterface.register(PACKED_ATTENTION, _attend)
        network.set_attn_implementation(PACKED_ATTENTION)
        self._network = network

    def start(self, row: Row, earlier: Row | None) -> None:
        row.cache = {}
        if earlier is None:
            return
        # The last token is always read, since its logits are needed.
        row.seen = shared = _shared_length(row.prompt[:-1], earlier.prompt)
        for layer, cache in earlier.cache.items():
            row.cache[layer] = _empty_cache(cache, row.capacity)
            row.cache[layer][..., :shared, :] = cache[..., :shared, :]

    def logits(self, rows: list[Row]) -> Tensor:
        device = self._network.device
        spans = [_Span(row, row.seen, row.seen + len(row.unseen)) for row in rows]
        tokens = [token for row in rows for token in row.unseen]
        positions = [position for span in spans for position in range(span.start, span.end)]
        ends = list(accumulate(span.end - span.start for span in spans))
        logits: Tensor = self._network(
            input_ids=torch.tensor([tokens], device=device),
            position_ids=torch.tensor([positions], device=device),
            logits_to_keep=torch.tensor(ends, device=device) - 1,
            use_cache=False,
            spans=spans,
        ).logits
        return logits[0]


@dataclass(frozen=True)
class _Span:
    """The positions of a row that one step reads."""

    row: Row
    start: int
    end: int


def _attend(
    layer: torch.nn.Module,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: None,
    *,
    spans: list[_Span],
    scaling: float | None = None,
    sliding_window: int | None = None,
    **_: object,
) -> tuple[Tensor, None]:
    """Attention as transformers calls it, in which each row sees only its own cache."""
    lengths = [span.end - span.start for span in spans]
    queries = torch.split(query, lengths, dim=2)
    entries = torch.split(torch.stack((key, value)), lengths, dim=3)
    outputs = []
    for span, asked, new in zip(spans, queries, entries, strict=True):
        if layer not in span.row.cache:
            span.row.cache[layer] = _empty_cache(new, span.row.capacity)
        cache = span.row.cache[layer]
        cache.narrow(3, span.start, span.end - span.start).copy_(new)
        first = max(0, span.start + 1 - sliding_window) if sliding_window else 0
        keys, values = cache.narrow(3, first, span.end - first).unbind()
        outputs.append(_attend_row(asked, keys, values, scaling, sliding_window))
    return torch.cat(outputs, dim=2).transpose(1, 2), None


def _attend_row(
    query: Tensor, keys: Tensor, values: Tensor, scale: float | None, window: int | None
) -> Tensor:
    _, heads, new, features = query.shape
    _, key_heads, known, _ = keys.shape
    if new == 1:
        # Heads that share keys are passed as positions of one head, which reads those keys once.
        grouped = query.view(1, key_heads, -1, features)
        output = scaled_dot_product_attention(grouped, keys, values, scale=scale)
        return output.reshape(1, heads, 1, -1)
    visible = torch.ones(new, known, dtype=torch.bool, device=query.device).tril_(known - new)
    if window:
        visible.triu_(known - new - window + 1)
    return scaled_dot_product_attention(query, keys, values, visible, scale=scale, enable_gqa=True)


def _empty_cache(like: Tensor, positions: int) -> Tensor:
    return like.new_empty(*like.shape[:3], positions, like.shape[4])


def _shared_length(first: list[int], second: list[int]) -> int:
    differences = (i for i, (a, b) in enumerate(zip(first, second, strict=False)) if a != b)
    return next(differences, min(len(first), len(second)))
