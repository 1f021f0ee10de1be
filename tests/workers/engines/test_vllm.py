"""Runs where vLLM is installed. `make vllm` runs it without a GPU."""

import asyncio
import json
import multiprocessing
import shutil
from importlib.resources import files
from importlib.util import find_spec

import pytest

from afcs_store.settings import Settings
from afcs_store.synthesis.model import EngineError, Message, PromptTooLongError, Request
from afcs_store.workers.engines import EngineChoice, open_model
from afcs_store.workers.engines.chat import ChatTemplate

pytestmark = [pytest.mark.model, pytest.mark.skipif(not find_spec("vllm"), reason="needs vLLM")]

CHOICE = EngineChoice(engine="vllm", model="HuggingFaceTB/SmolLM2-135M-Instruct")
OPTIONS = {"enforce_eager": True, "max_model_len": 2048}
SCHEMA = {
    "type": "object",
    "properties": {"city": {"enum": ["Paris"]}},
    "required": ["city"],
    "additionalProperties": False,
}


def ask(text="What is the capital of France?", max_tokens=40, **options):
    return Request(messages=(Message("user", text),), max_tokens=max_tokens, **options)


def test_one_engine_from_start_to_stop(capfd):
    async def main():
        async with open_model(CHOICE, Settings(engine_options=OPTIONS)) as model:
            assert model.concurrency > 128 * 3 // 2  # vLLM's batch where it is told no usage
            abandoned = asyncio.create_task(model.complete(ask("Tell a long story.", 1900)))
            stopped, verdict, shaped = await asyncio.gather(
                model.complete(ask(stop=(" is",))),
                model.complete(ask(max_tokens=1, probabilities=True)),
                model.complete(ask(schema=SCHEMA)),
            )
            abandoned.cancel()
            await asyncio.wait([abandoned])
            assert (stopped.text, stopped.cut_off) == ("The capital of France", False)
            assert (verdict.cut_off, verdict.first_token["The"] > 0.5) == (True, True)
            assert json.loads(shaped.text) == {"city": "Paris"}
            with pytest.raises(PromptTooLongError):
                await model.complete(ask("word " * 9000))

    asyncio.run(main())
    assert capfd.readouterr().out == ""
    assert multiprocessing.active_children() == []


def test_a_folder_without_a_model_is_named(tmp_path):
    opening = open_model(EngineChoice(engine="vllm", model=str(tmp_path)), Settings())
    with pytest.raises(EngineError, match=f"vLLM cannot start {tmp_path}"):
        asyncio.run(opening.__aenter__())


def test_mistrals_own_tokenizer_makes_a_chat(tmp_path):
    from vllm.tokenizers.mistral import MistralTokenizer

    shutil.copy(files("mistral_common") / "data/tekken_240911.json", tmp_path / "tekken.json")
    tokenizer = MistralTokenizer.from_pretrained(str(tmp_path))
    chat = ChatTemplate("mistral", tokenizer)
    assert tokenizer.decode(chat.encode(ask("Hello."))) == "<s>[INST]Hello.[/INST]"
    assert tokenizer.decode(chat.encode(ask("Hello.", raw=True))) == "<s>Hello."
