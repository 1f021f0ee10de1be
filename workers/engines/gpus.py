"""This machine's NVIDIA cards, and whether vLLM can run a model on them. It loads nothing."""

import ctypes
import math
import os
import subprocess
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from afcs_store.errors import UsageError
from afcs_store.synthesis.model import EngineError

DEFAULT_MODEL = "Qwen/Qwen3-30B-A3B-Instruct-2507"
WEIGHTS = {
    DEFAULT_MODEL: 57,
    f"{DEFAULT_MODEL}-FP8": 30,
    "Qwen/Qwen3-8B": 16,
    "Qwen/Qwen3-4B-Instruct-2507": 8,
}
"""In GiB, best model first. Whether any other model fits is left to vLLM."""
SPARE = 4
"""The GiB that each card needs beside its weights, for activations and a small cache."""
UTILIZATION = 0.92
"""The share of a card that vLLM takes by default."""
SPLITS = (1, 2, 4, 8)
PARALLEL_SIZES = ("tensor_parallel_size", "pipeline_parallel_size", "data_parallel_size")
SHRINKING = ("quantization", "cpu_offload_gb", "enable_expert_parallel")
"""Options that leave a card with less than its share of the weights."""

_QUERY = ("nvidia-smi", "--query-gpu=index,uuid,memory.total,name", "--format=csv,noheader,nounits")


class Gpu(NamedTuple):
    device: str
    """As CUDA_VISIBLE_DEVICES names it."""
    gib: float
    name: str


def find_gpus() -> list[Gpu]:
    """The cards that this process may use. None where that is not known, as for MIG slices."""
    try:
        listing = subprocess.run(_QUERY, capture_output=True, text=True, timeout=60, check=True)
        rows = [line.split(", ", 3) for line in listing.stdout.splitlines()]
        cards = {uuid: Gpu(index, float(mib) / 1024, name) for index, uuid, mib, name in rows}
    except (OSError, ValueError, subprocess.SubprocessError):
        return []
    if (visible := os.environ.get("CUDA_VISIBLE_DEVICES")) is None:
        return list(cards.values())
    named = cards | {card.device: card for card in cards.values()}
    devices = [device.strip() for device in visible.split(",")]
    return [named[device]._replace(device=device) for device in devices if device in named]


def describe(gpus: Sequence[Gpu]) -> str:
    smallest = min(gpus, key=lambda gpu: gpu.gib)
    return f"{len(gpus)} × {smallest.name} with {smallest.gib:.0f} GiB"


def group_size(options: Mapping[str, Any]) -> int:
    """How many cards one engine takes with these options."""
    sizes = [options.get(name, 1) for name in PARALLEL_SIZES]
    if not all(isinstance(size, int) and size > 0 for size in sizes):
        raise UsageError(f"In engine_options, {', '.join(PARALLEL_SIZES)} must be whole numbers.")
    return int(math.prod(sizes))


def fitted(model: str, options: Mapping[str, Any], gpus: Sequence[Gpu]) -> dict[str, Any]:
    """The options, with the default model split over cards if need be. Raises if it cannot run."""
    given = group_size(options)
    if gpus:
        _check_driver()
    if model not in WEIGHTS or len(gpus) < given or any(map(options.get, SHRINKING)):
        return dict(options)
    share = options.get("gpu_memory_utilization", UTILIZATION)
    room = min(gpu.gib for gpu in gpus) * (share if isinstance(share, float | int) else 1) - SPARE
    may_split = model == DEFAULT_MODEL and not options.keys() & PARALLEL_SIZES
    parts = given // options.get("data_parallel_size", 1)
    for split in SPLITS if may_split else [parts]:
        if split <= len(gpus) and WEIGHTS[model] / split <= room:
            return {**options, "tensor_parallel_size": split} if split > parts else dict(options)
    advice = next(
        (
            f"Use --model {name}, which fits one card"
            for name, gib in WEIGHTS.items()
            if gib <= room
        ),
        "Serve a quantized model with llama.cpp, and set AFCS_SERVER_URL",
    )
    raise EngineError(
        f"{model} has {WEIGHTS[model]} GiB of weights, which do not fit {describe(gpus)}"
        f"{'' if may_split else f' in {parts} parts'}. {advice}, or give it more cards."
    )


def _check_driver() -> None:
    if not (has := _driver_cuda()):
        return
    import torch

    if has < (needs := int((torch.version.cuda or "0").partition(".")[0])):
        raise EngineError(
            f"The NVIDIA driver supports CUDA {has}, and this vLLM is built for CUDA {needs}. "
            f"Update the driver, or install a build of vLLM and torch for CUDA {has}."
        )


def _driver_cuda() -> int | None:
    """The newest major version of CUDA that the driver runs. Asking starts no CUDA context."""
    version = ctypes.c_int()
    try:
        ctypes.CDLL("libcuda.so.1").cuDriverGetVersion(ctypes.byref(version))
    except OSError:
        return None
    return version.value // 1000
