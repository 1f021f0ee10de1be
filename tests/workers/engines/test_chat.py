import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from afcs_store.synthesis.model import Message, Request
from afcs_store.workers.engines.chat import ChatTemplate

pytestmark = pytest.mark.model

OPENING = (Message("system", "List facts."), Message("user", "A."), Message("assistant", "B."))
TEMPLATES = [
    None,
    "{% for m in messages %}<|im_start|>{{ m.content | trim }}{% endfor %}",
    "{% for m in messages %}{{ m.role }}: {{ m.content }}{% endfor %}",
    "{% for m in messages %}<|im_start|>{{ m.content | upper }}{% endfor %}",
]
PIECES = ["\n", " ", "The", "é", "東京", "12", "<|im_end|>", "<", "."]


@pytest.mark.parametrize("template", TEMPLATES)
def test_a_cached_opening_gives_the_tokens_of_the_whole_prompt(template):
    from transformers import AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained("HuggingFaceTB/SmolLM2-135M-Instruct")
    tokenizer.chat_template = template or tokenizer.chat_template
    chat = ChatTemplate("model", tokenizer)

    @settings(max_examples=60)
    @given(st.lists(st.sampled_from(PIECES)).map("".join), st.sampled_from([(), OPENING]))
    def check(text, opening):
        messages = (*opening, Message("user", text))
        turns = [{"role": message.role, "content": message.content} for message in messages]
        whole = tokenizer.apply_chat_template(turns, add_generation_prompt=True, return_dict=False)
        assert chat.encode(Request(messages=messages, max_tokens=1)) == whole

    check()
