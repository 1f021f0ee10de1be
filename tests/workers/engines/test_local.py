import asyncio
import random
from collections import Counter

import pytest
import torch
from tokenizers import Tokenizer, decoders, models, pre_tokenizers
from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer, PreTrainedTokenizerFast

from afcs_store.errors import UsageError
from afcs_store.settings import Settings
from afcs_store.synthesis.model import EngineError, Message, PromptTooLongError, Request
from afcs_store.workers.engines import EngineChoice, open_model
from afcs_store.workers.engines.local.decoders import PackedDecoder
from afcs_store.workers.engines.local.row import pick

TEMPLATE = "{% for m in messages %}{{ m.role }}:{{ m.content }};{% endfor %}assistant:"
SIZES = {
    "vocab_size": 96,
    "hidden_size": 32,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "initializer_range": 0.3,
    "bos_token_id": 0,
    "eos_token_id": 0,
    "pad_token_id": 0,
}
GROUPED = {"num_key_value_heads": 2, "head_dim": 8, "intermediate_size": 64}
ARCHITECTURES = {
    "llama": GROUPED,
    "qwen3": GROUPED,
    "mistral": GROUPED | {"sliding_window": 12},
    "gemma3_text": GROUPED
    | {"sliding_window": 12, "layer_types": ["sliding_attention", "full_attention"]},
    "gpt2": {},
    # These three take the serial decoder.
    "gemma2": GROUPED,
    "lfm2": GROUPED | {"layer_types": ["conv", "full_attention"]},
    "bloom": {},
}


def save_model(folder, architecture="llama", template=TEMPLATE):
    """A tiny random model that reads one character a token."""
    vocabulary = {"<end>": 0} | {chr(31 + token): token for token in range(1, 96)}
    characters = Tokenizer(models.WordLevel(vocabulary, unk_token="?"))
    characters.pre_tokenizer = pre_tokenizers.FixedLength(1)
    characters.decoder = decoders.Fuse()
    tokenizer = PreTrainedTokenizerFast(tokenizer_object=characters, eos_token="<end>")
    tokenizer.chat_template = template
    tokenizer.save_pretrained(folder)
    torch.manual_seed(0)
    config = AutoConfig.for_model(architecture, **SIZES, **ARCHITECTURES[architecture])
    AutoModelForCausalLM.from_config(config).save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    return save_model(tmp_path_factory.mktemp("llama"))


def ask(text, system="Answer in as few words as you can.", max_tokens=12, **options):
    messages = (Message("system", system), Message("user", text))
    return Request(messages=messages, max_tokens=max_tokens, **options)


def opened(model, **options):
    settings = Settings(engine_options={"dtype": "float32", "device": "cpu"} | options)
    return open_model(EngineChoice(engine="local", model=model), settings)


def complete(model, requests, **options):
    async def main():
        async with opened(model, **options) as engine:
            return await asyncio.gather(*map(engine.complete, requests), return_exceptions=True)

    return asyncio.run(main())


def generate(model, requests):
    """The texts that transformers writes for each request alone."""
    network = AutoModelForCausalLM.from_pretrained(
        model, dtype="float32", attn_implementation="eager"
    )
    tokenizer = AutoTokenizer.from_pretrained(model)
    for request in requests:
        chat = [{"role": message.role, "content": message.content} for message in request.messages]
        if request.raw:
            prompt = tokenizer(request.text, return_tensors="pt")["input_ids"]
        else:
            prompt = tokenizer.apply_chat_template(
                chat, add_generation_prompt=True, return_tensors="pt"
            )["input_ids"]
        output = network.generate(prompt, do_sample=False, max_new_tokens=request.max_tokens)
        yield tokenizer.decode(output[0, prompt.shape[1] :], skip_special_tokens=True)


MIX = [
    ask("What is the capital of France?"),
    ask("Name a colour.", max_tokens=3),
    ask("Count to five.", system="Be thorough.", max_tokens=20),
    ask("What is the capital of France?"),
    ask("What is the capital of Peru, and of Chile?", max_tokens=1),
    ask("Why?", system="Be thorough."),
]


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_greedy_replies_equal_those_of_generate(tmp_path, architecture):
    model = save_model(tmp_path, architecture)
    replies = complete(model, MIX, max_num_seqs=3)
    assert [reply.text for reply in replies] == list(generate(model, MIX))


@pytest.mark.model
def test_a_real_model_replies_as_with_generate():
    model = "HuggingFaceTB/SmolLM2-135M-Instruct"
    replies = complete(model, MIX[:4])
    assert [reply.text for reply in replies] == list(generate(model, MIX[:4]))
    assert "Paris" in complete(model, MIX[:1], dtype=None)[0].text


@pytest.fixture
def steps(monkeypatch):
    """For each step, how many tokens each row read."""
    read = []
    logits = PackedDecoder.logits

    def recording(self, rows):
        read.append([len(row.unseen) for row in rows])
        return logits(self, rows)

    monkeypatch.setattr(PackedDecoder, "logits", recording)
    return read


def test_the_prefix_is_read_once_and_rows_join_as_others_leave(tiny, steps):
    requests = [ask("a", max_tokens=4), ask("b", max_tokens=1), ask("c", max_tokens=2)]
    complete(tiny, requests, max_num_seqs=2)
    own = len("b;assistant:")
    assert steps == [[59], [1, own], [1, own], [1, 1]]


def test_a_small_cache_runs_rows_one_at_a_time(tiny, steps):
    replies = complete(tiny, MIX, cache_gb=1e-9)
    assert {len(step) for step in steps} == {1}
    assert [reply.text for reply in replies] == list(generate(tiny, MIX))


def test_a_stop_ends_the_reply_and_is_left_out(tiny):
    (whole,) = complete(tiny, [ask("a")])
    stop = whole.text[4:6]
    (stopped,) = complete(tiny, [ask("a", stop=("never", stop))])
    assert (whole.cut_off, whole.output_tokens, whole.prompt_tokens) == (True, 12, 59)
    assert (stopped.cut_off, stopped.text) == (False, whole.text.partition(stop)[0])


def test_a_seed_fixes_the_reply_whatever_runs_beside_it(tiny):
    first, second = (ask("a", temperature=1.0, top_p=0.9, seed=seed) for seed in (1, 2))
    together = complete(tiny, [second, *MIX, first])
    assert complete(tiny, [first]) == together[-1:]
    assert together[0].text != together[-1].text


def test_sampling_keeps_to_the_nucleus_in_proportion():
    logits, chance = torch.tensor([0.1, 0.6, 0.0, 0.3]).log(), random.Random(0)
    drawn = Counter(pick(logits, 1.0, 0.8, chance) for _ in range(1500))
    assert drawn == {1: pytest.approx(1000, abs=60), 3: pytest.approx(500, abs=60)}


def test_the_likeliest_first_token_is_the_greedy_reply(tiny):
    (reply,) = complete(tiny, [ask("a", max_tokens=1, probabilities=True)])
    assert max(reply.first_token, key=reply.first_token.get) == reply.text
    assert len(reply.first_token) == 10
    assert 0.1 < sum(reply.first_token.values()) <= 1


def test_an_overlong_prompt_fails_alone(tiny):
    long, short = complete(tiny, [ask("a" * 100), ask("a")], max_model_len=100)
    assert isinstance(long, PromptTooLongError)
    assert short.output_tokens == 12


def test_a_cancelled_call_gives_up_its_row(tiny, steps):
    async def main():
        async with opened(tiny, max_num_seqs=1) as engine:
            long = asyncio.create_task(engine.complete(ask("a", max_tokens=1500)))
            await asyncio.sleep(0)
            long.cancel()
            return await engine.complete(ask("b", max_tokens=2))

    assert asyncio.run(main()).output_tokens == 2
    assert len(steps) < 20


def test_a_crash_fails_every_call(tiny, monkeypatch):
    monkeypatch.setattr(PackedDecoder, "logits", lambda *_: torch.empty(-1))
    assert {type(error) for error in complete(tiny, MIX)} == {EngineError}


def test_a_template_without_a_system_role_gets_the_text_in_the_first_turn(tmp_path):
    refusal = "{% if messages[0].role == 'system' %}{{ raise_exception('no') }}{% endif %}"
    model = save_model(tmp_path, template=refusal + TEMPLATE)
    (reply,) = complete(model, [ask("a", system="b")])
    assert reply.prompt_tokens == len("user:b\n\na;assistant:")


def test_a_base_model_continues_raw_text_and_refuses_a_chat(tmp_path):
    model = save_model(tmp_path, template=None)
    requests = [ask(text, raw=True) for text in ("Why?", "Name a colour.", "Why not?")]
    assert [reply.text for reply in complete(model, requests)] == list(generate(model, requests))
    [refusal] = complete(model, [ask("Why?")])
    assert isinstance(refusal, EngineError)
    assert "has no chat template" in str(refusal)


def test_a_bad_start_says_why(tmp_path, tiny):
    with pytest.raises(EngineError, match=f"Cannot load {tmp_path}"):
        complete(str(tmp_path), [])
    with pytest.raises(UsageError, match=r"tensor_parallel_size.*It takes device"):
        complete(tiny, [], tensor_parallel_size=2)
