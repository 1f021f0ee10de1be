"""Chooses an engine and a model from the settings, and opens them.

An engine is a module of this package that has `open_engine(model, settings)`, and whose name is in
`settings.EngineName`. With no line in `DEFAULT_MODELS`, it also has `default_model(settings)`.
"""

import asyncio
import importlib
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.util import find_spec
from types import ModuleType

from msgspec import Struct

from afcs_store.settings import EngineName, Settings
from afcs_store.synthesis.model import EngineError, NliModel
from afcs_store.workers.engines.contract import Engine
from afcs_store.workers.engines.gpus import DEFAULT_MODEL as GPU_MODEL

__all__ = ["Engine", "EngineChoice", "choose_engine", "open_model", "open_nli"]

SMALL_MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"
DEFAULT_MODELS = {"vllm": GPU_MODEL, "local": SMALL_MODEL}
"""Known without the engine's packages, so that `afcs fetch` works on any machine."""
SMALL_MODEL_NOTICE = (
    f"Using {SMALL_MODEL}, a small model that is for trying afcs out. For a real corpus, "
    "install afcs-store[vllm] on a machine with a GPU, or set AFCS_SERVER_URL or AFCS_MODEL."
)


class EngineChoice(Struct, frozen=True, kw_only=True):
    engine: EngineName
    model: str
    notice: str | None = None
    """What the user should be told about a choice that afcs made."""


async def choose_engine(settings: Settings) -> EngineChoice:
    """Fill in what the settings leave open. This loads no model."""
    engine = settings.engine or await _default_engine(settings)
    if settings.model:
        return EngineChoice(engine=engine, model=settings.model)
    model = DEFAULT_MODELS.get(engine) or await (await _load(engine)).default_model(settings)
    is_small = engine == "local"
    return EngineChoice(engine=engine, model=model, notice=SMALL_MODEL_NOTICE if is_small else None)


@asynccontextmanager
async def open_model(choice: EngineChoice, settings: Settings) -> AsyncIterator[Engine]:
    """Start the engine, or raise `EngineError`. Leaving the block stops it."""
    module = await _load(choice.engine)
    async with module.open_engine(choice.model, settings) as engine:
        yield engine


@asynccontextmanager
async def open_nli(settings: Settings) -> AsyncIterator[NliModel]:
    """Offer `settings.nli_model`, whose weights are loaded at the first call."""
    module = await _load("local.nli", "The NLI verifier")
    async with module.open_engine(settings.nli_model, settings) as model:
        yield model


async def _default_engine(settings: Settings) -> EngineName:
    if settings.server_url:
        return "server"
    if find_spec("vllm") is not None and await asyncio.to_thread(_has_gpu):
        return "vllm"
    return "local"


def _has_gpu() -> bool:
    import torch

    # Unlike `is_available`, counting leaves CUDA uninitialised.
    return torch.cuda.device_count() > 0


async def _load(module: str, user: str | None = None) -> ModuleType:
    """Import an engine. What it needs is in the extra of the same name."""
    engine = module.partition(".")[0]
    try:
        # Importing torch takes seconds, which the event loop should not wait for.
        return await asyncio.to_thread(importlib.import_module, f"{__name__}.{module}")
    except ModuleNotFoundError as error:
        raise EngineError(
            f"{user or f'The {engine} engine'} needs {error.name}, which is not installed. "
            f"Run: pip install 'afcs-store[{engine}]'"
        ) from None
