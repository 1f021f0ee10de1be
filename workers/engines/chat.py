"""Turn a request's messages into tokens, for the engines that hold the tokenizer themselves."""

from typing import Any

from jinja2 import TemplateError

from afcs_store.synthesis.model import EngineError, Message, Request
from afcs_store.workers.engines.contract import NO_THINKING


class ChatTemplate:
    """A model's chat template. A base model has none, and takes only raw requests."""

    def __init__(self, model: str, tokenizer: Any) -> None:
        self._model, self._tokenizer = model, tokenizer
        self._takes_system = bool(tokenizer.chat_template) and self._renders_system()

    def encode(self, request: Request) -> list[int]:
        text = request.text if request.raw else self._chat(request.messages)
        # A template writes the token that begins a text itself.
        tokens: list[int] = self._tokenizer.encode(
            text, add_special_tokens=request.raw, verbose=False
        )
        return tokens

    def _renders_system(self) -> bool:
        try:
            self._render((Message("system", "Be brief."), Message("user", "Hello.")))
        except TemplateError:
            return False
        return True

    def _chat(self, messages: tuple[Message, ...]) -> str:
        if not self._tokenizer.chat_template:
            raise EngineError(
                f"{self._model} has no chat template. Set AFCS_MODEL to a chat model."
            )
        if not self._takes_system and len(messages) > 1 and messages[0].role == "system":
            system, first, *rest = messages
            messages = (Message(first.role, f"{system.content}\n\n{first.content}"), *rest)
        return self._render(messages)

    def _render(self, messages: tuple[Message, ...]) -> str:
        text: str = self._tokenizer.apply_chat_template(
            [{"role": message.role, "content": message.content} for message in messages],
            add_generation_prompt=True,
            tokenize=False,
            **NO_THINKING,
        )
        return text
