"""What the stages need of a model. The engines implement these protocols."""

from typing import Any, Literal, Protocol

from msgspec import Struct

from afcs_store.errors import AfcsError

BYTES_PER_TOKEN = 4


def tokens_in(text: str) -> int:
    """An estimate that needs no tokenizer. Bytes keep it near the truth for other scripts too."""
    return -(-len(text.encode()) // BYTES_PER_TOKEN)


class Message(Struct, frozen=True):
    role: Literal["system", "user", "assistant"]
    content: str


class Request(Struct, frozen=True, kw_only=True):
    """One call. Requests from one prompt differ only in their last message."""

    messages: tuple[Message, ...]
    max_tokens: int
    temperature: float = 0.0
    top_p: float = 1.0
    seed: int | None = None
    stop: tuple[str, ...] = ()
    """Text that ends the reply and is no part of it."""
    schema: dict[str, Any] | None = None
    """A JSON schema to hold the reply to, where the engine can."""
    probabilities: bool = False
    """Whether to fill `Reply.first_token`."""
    raw: bool = False
    """Whether to continue `text` with no chat template, as a base model needs."""

    @property
    def text(self) -> str:
        """The messages end to end, without their roles."""
        return "".join(message.content for message in self.messages)


class Reply(Struct, frozen=True, kw_only=True):
    text: str
    cut_off: bool
    """Whether it ended at `max_tokens` rather than by itself."""
    prompt_tokens: int
    output_tokens: int
    first_token: dict[str, float] = {}
    """The likeliest first tokens and their probabilities; empty where the engine gives none."""


class Model(Protocol):
    """A language model. Callers make many calls at once, and the engine batches them."""

    @property
    def name(self) -> str: ...

    async def complete(self, request: Request) -> Reply:
        """Answer one request, waiting out an outage. Raises `CallError` or `EngineError`."""


class Entailment(Struct, frozen=True, kw_only=True):
    """How likely a premise is to entail or contradict a claim. The rest is neutral."""

    entails: float
    contradicts: float
    tokens: int


class NliModel(Protocol):
    """A natural language inference model, batched like `Model`."""

    @property
    def name(self) -> str: ...

    async def entail(self, premise: str, claim: str) -> Entailment:
        """Score one pair. A premise that is too long loses its beginning."""


class CallError(AfcsError):
    """This one request cannot be answered. Others can."""


class UnusableReplyError(CallError):
    """The model answered, but with nothing that can be used."""


class PromptTooLongError(CallError):
    """The prompt and its reply do not fit the model's context."""


class EngineError(AfcsError):
    """The engine is misconfigured or dead. The worker stops, and no task loses an attempt."""
