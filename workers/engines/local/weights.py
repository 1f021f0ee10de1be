"""Load a model onto the best device, in the fastest number type that it has."""

import ctypes
import platform
from typing import Any

import torch
from transformers import AutoTokenizer
from transformers.utils import logging as transformers_logging

from afcs_store.synthesis.model import EngineError
from afcs_store.web import one_line

# The parameters of mallopt(3).
M_TRIM_THRESHOLD, M_TOP_PAD, M_MMAP_THRESHOLD = -1, -2, -3


def load(model: str, kind: Any, device: str | None, dtype: str | None) -> tuple[Any, Any]:
    """Return the network, as the auto class `kind` builds it, and its tokenizer."""
    transformers_logging.disable_progress_bar()  # type: ignore[no-untyped-call]
    try:
        place = torch.device(device or _best_device())
        network = kind.from_pretrained(model, dtype=dtype or _best_dtype(place)).to(place)
        tokenizer = AutoTokenizer.from_pretrained(model)
    except Exception as error:  # The hub, safetensors and torch share no narrower class.
        raise EngineError(
            f"Cannot load {model}: {one_line(error)} "
            "Check its name, the network, and that it fits in memory."
        ) from error
    if place.type == "cpu":
        _keep_freed_memory()
    return network, tokenizer


def _best_device() -> str:
    if torch.cuda.is_available():
        return "cuda"
    return "mps" if torch.backends.mps.is_available() else "cpu"


def _best_dtype(device: torch.device) -> str:
    if device.type == "cuda":
        is_native = torch.cuda.is_bf16_supported(including_emulation=False)
        return "bfloat16" if is_native else "float16"
    if device.type == "mps":
        return "float16"
    # Without these instructions bfloat16 is emulated, and slower than float32.
    return "bfloat16" if torch.cpu.get_capabilities().get("avx512_bf16") else "float32"


def _keep_freed_memory() -> None:
    """glibc hands each large tensor back to the kernel, and then faults the next one in anew."""
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(M_MMAP_THRESHOLD, 32 * 2**20)
        mallopt(M_TOP_PAD, 64 * 2**20)
        mallopt(M_TRIM_THRESHOLD, 512 * 2**20)
