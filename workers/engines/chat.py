"""Turns a request's messages into tokens, for the engines that hold the tokenizer themselves."""

from functools import lru_cache
from typing import Any, NamedTuple

from jinja2 import TemplateError

from afcs_store.synthesis.model import EngineError, Message, Request
from afcs_store.web import one_line
from afcs_store.workers.engines.contract import NO_THINKING

OPENINGS_KEPT = 256
_MARK = "The last message,\nwhich is marked."


class _Frame(NamedTuple):
    """What a chat template puts around the last message, given the ones before it."""

    tokens: list[int]
    """Up to the last special token before the message. No token spans one of those."""
    before: str
    after: str


class ChatTemplate:
    """A model's chat template. A base model has none, and takes only raw requests."""

    def __init__(self, model: str, tokenizer: Any) -> None:
        self._model, self._tokenizer = model, tokenizer
        # Mistral's tokenizers have no Jinja template, and go straight from messages to tokens.
        self._is_jinja = bool(getattr(tokenizer, "chat_template", None))
        self._takes_system = not self._is_jinja or self._renders_system()
        self._frame = lru_cache(OPENINGS_KEPT)(self._find_frame)

    def encode(self, request: Request) -> list[int]:
        """The messages that requests share are templated and tokenised only once."""
        if request.raw:
            return list(self._tokenizer.encode(request.text, add_special_tokens=True))
        last = request.messages[-1]
        # Some templates trim a message, or take one that opens with a tag for a tool's reply.
        is_plain = last.content == last.content.strip() and not last.content.startswith("<")
        frame = self._frame(request.messages[:-1], last.role) if is_plain else None
        if frame is None:
            return self._encode_whole(request.messages)
        return frame.tokens + self._tokens(f"{frame.before}{last.content}{frame.after}")

    def _find_frame(self, opening: tuple[Message, ...], role: Any) -> _Frame | None:
        if not self._is_jinja:
            return None
        text = self._chat((*opening, Message(role, _MARK)))
        before, found, after = text.partition(_MARK)
        special = {id: token for token, id in self._tokenizer.get_added_vocab().items()}
        last = next((special[id] for id in reversed(self._tokens(before)) if id in special), "")
        cut = max(before.rfind(last), 0) if last else 0
        frame = _Frame(self._tokens(before[:cut]), before[cut:], after)
        is_exact = frame.tokens + self._tokens(text[cut:]) == self._tokens(text)
        return frame if found and _MARK not in after and is_exact else None

    def _encode_whole(self, messages: tuple[Message, ...]) -> list[int]:
        if self._is_jinja:
            return self._tokens(self._chat(messages))
        try:
            return list(self._apply(messages, tokenize=True, return_dict=False))
        except ValueError as error:
            raise EngineError(
                f"{self._model} has no chat template ({one_line(error)[:100]}). "
                "Set AFCS_MODEL to a chat model."
            ) from None

    def _tokens(self, text: str) -> list[int]:
        """A template writes the token that begins a text itself."""
        return list(self._tokenizer.encode(text, add_special_tokens=False, verbose=False))

    def _renders_system(self) -> bool:
        try:
            self._apply((Message("system", "Be brief."), Message("user", "Hi.")), tokenize=False)
        except TemplateError:
            return False
        return True

    def _chat(self, messages: tuple[Message, ...]) -> str:
        if not self._takes_system and len(messages) > 1 and messages[0].role == "system":
            system, first, *rest = messages
            messages = (Message(first.role, f"{system.content}\n\n{first.content}"), *rest)
        return str(self._apply(messages, tokenize=False, **NO_THINKING))

    def _apply(self, messages: tuple[Message, ...], **options: Any) -> Any:
        turns = [{"role": message.role, "content": message.content} for message in messages]
        return self._tokenizer.apply_chat_template(turns, add_generation_prompt=True, **options)
