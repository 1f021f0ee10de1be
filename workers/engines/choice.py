"""Choose an engine and a model from the settings, and open them."""

import asyncio
import importlib
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.util import find_spec
from types import ModuleType

from msgspec import Struct

from afcs_store.settings import Settings
from afcs_store.synthesis.model import EngineError, NliModel
from afcs_store.workers.engines.contract import Engine, EngineChoice, EngineName

GPU_MODEL = "Qwen/Qwen3-30B-A3B-Instruct-2507"
SMALL_MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"
SMALL_MODEL_NOTICE = (
    f"Using {SMALL_MODEL}, a small model that is for trying afcs out. For a real corpus, "
    "install afcs-store[vllm] on a machine with a GPU, or set AFCS_SERVER_URL or AFCS_MODEL."
)


class Adapter(Struct, frozen=True):
    """A module of this package that has `open_engine(model, settings)`."""

    module: str
    extra: str | None = None


ADAPTERS: dict[EngineName, Adapter] = {
    "vllm": Adapter("vllm", extra="vllm"),
    "server": Adapter("server.engine"),
    "local": Adapter("local.engine", extra="local"),
}
NLI = Adapter("local.nli", extra="local")


async def choose_engine(settings: Settings) -> EngineChoice:
    """Fill in what the settings leave open. This loads no model."""
    engine = settings.engine or await _default_engine(settings)
    if settings.model:
        return EngineChoice(engine=engine, model=settings.model)
    if engine == "server":
        server = await _load(ADAPTERS[engine], "The server engine")
        return EngineChoice(engine=engine, model=await server.only_model(settings))
    if engine == "vllm":
        return EngineChoice(engine=engine, model=GPU_MODEL)
    return EngineChoice(engine=engine, model=SMALL_MODEL, notice=SMALL_MODEL_NOTICE)


@asynccontextmanager
async def open_model(choice: EngineChoice, settings: Settings) -> AsyncIterator[Engine]:
    """Start the engine, or raise `EngineError`. Leaving the block stops it."""
    module = await _load(ADAPTERS[choice.engine], f"The {choice.engine} engine")
    async with module.open_engine(choice.model, settings) as engine:
        yield engine


@asynccontextmanager
async def open_nli(settings: Settings) -> AsyncIterator[NliModel]:
    """Offer `settings.nli_model`, whose weights are loaded at the first call."""
    module = await _load(NLI, "The NLI verifier")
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


async def _load(adapter: Adapter, user: str) -> ModuleType:
    try:
        # Importing torch takes seconds, which the event loop should not wait for.
        return await asyncio.to_thread(importlib.import_module, f"{__package__}.{adapter.module}")
    except ModuleNotFoundError as error:
        if adapter.extra is None:
            raise
        raise EngineError(
            f"{user} needs {error.name}, which is not installed. "
            f"Run: pip install 'afcs-store[{adapter.extra}]'"
        ) from None
