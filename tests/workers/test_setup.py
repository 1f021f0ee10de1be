import pytest

from afcs_store.settings import Settings
from afcs_store.workers.engines import EngineChoice
from afcs_store.workers.setup import Setup


@pytest.mark.parametrize(
    ("engine", "model", "verifier", "uses_nli"),
    [
        ("local", "Qwen/Qwen3-8B", None, True),
        ("vllm", "HuggingFaceTB/SmolLM2-360M-Instruct", None, True),
        ("server", "qwen3:1.7b", None, True),
        ("vllm", "Qwen/Qwen3-30B-A3B-Instruct-2507", None, False),
        ("vllm", "Qwen/Qwen2.5-14B-Instruct-1M", None, False),
        ("local", "HuggingFaceTB/SmolLM2-360M-Instruct", "model", False),
    ],
)
def test_a_small_model_does_not_judge_its_own_facts_unless_told(engine, model, verifier, uses_nli):
    setup = Setup(Settings(verifier=verifier), {}, EngineChoice(engine=engine, model=model))
    assert setup.uses_nli == uses_nli
