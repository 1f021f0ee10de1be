"""The engines that run a model: `vllm`, `server` and `local`."""

from afcs_store.workers.engines.choice import choose_engine, open_model, open_nli
from afcs_store.workers.engines.contract import Engine, EngineChoice

__all__ = ["Engine", "EngineChoice", "choose_engine", "open_model", "open_nli"]
