import asyncio
import sys

import pytest

from afcs_store.settings import Settings
from afcs_store.synthesis.model import EngineError
from afcs_store.workers import engines
from afcs_store.workers.engines import EngineChoice, choose_engine, open_model


@pytest.mark.parametrize(
    ("has_vllm", "has_gpu", "engine", "model"),
    [
        (True, True, "vllm", "Qwen/Qwen3-30B-A3B-Instruct-2507"),
        (True, False, "local", "HuggingFaceTB/SmolLM2-360M-Instruct"),
        (False, True, "local", "HuggingFaceTB/SmolLM2-360M-Instruct"),
    ],
)
def test_the_default_is_vllm_only_with_a_gpu(monkeypatch, has_vllm, has_gpu, engine, model):
    monkeypatch.setattr(engines, "find_spec", lambda name: object() if has_vllm else None)
    monkeypatch.setattr(engines, "_has_gpu", lambda: has_gpu)
    chosen = asyncio.run(choose_engine(Settings()))
    assert (chosen.engine, chosen.model) == (engine, model)
    assert ("trying afcs out" in (chosen.notice or "")) == (engine == "local")


def test_a_named_model_gets_no_notice():
    chosen = asyncio.run(choose_engine(Settings(engine="local", model="mine")))
    assert chosen == EngineChoice(engine="local", model="mine")


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "vllm", None)
    monkeypatch.delitem(sys.modules, "afcs_store.workers.engines.vllm", raising=False)
    opening = open_model(EngineChoice(engine="vllm", model="any"), Settings())
    with pytest.raises(EngineError, match=r"pip install 'afcs-store\[vllm\]'"):
        asyncio.run(opening.__aenter__())
