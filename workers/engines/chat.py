"""Turn a request's messages into tokens, for the engines that hold the tokenizer themselves."""

from typing import Any

from jinja2 import TemplateError

from afcs_store.synthesis.model import EngineError, Message
from afcs_store.workers.engines.contract import NO_THINKING


class ChatTemplate:
    """A model's chat template, checked at the start so that a bad one fails no call."""

    def __init__(self, model: str, tokenizer: Any) -> None:
        self._tokenizer = tokenizer
        if not tokenizer.chat_template:
            raise EngineError(f"{model} has no chat template. Set AFCS_MODEL to a chat model.")
        try:
            self._render((Message("system", "Be brief."), Message("user", "Hello.")))
            self._takes_system = True
        except TemplateError:
            self._takes_system = False

    def encode(self, messages: tuple[Message, ...]) -> list[int]:
        if not self._takes_system and len(messages) > 1 and messages[0].role == "system":
            system, first, *rest = messages
            messages = (Message(first.role, f"{system.content}\n\n{first.content}"), *rest)
        tokens: list[int] = self._tokenizer.encode(
            self._render(messages), add_special_tokens=False, verbose=False
        )
        return tokens

    def _render(self, messages: tuple[Message, ...]) -> str:
        text: str = self._tokenizer.apply_chat_template(
            [{"role": message.role, "content": message.content} for message in messages],
            add_generation_prompt=True,
            tokenize=False,
            **NO_THINKING,
        )
        return text
