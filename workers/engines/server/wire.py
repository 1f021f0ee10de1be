"""The JSON of the OpenAI API, to and from this project's records."""

import re
from collections.abc import Set
from contextlib import suppress
from typing import Any, NamedTuple

import msgspec
from msgspec import Struct

from afcs_store.synthesis.model import Reply, Request, tokens_in
from afcs_store.workers.engines.contract import FIRST_TOKENS, NO_THINKING, token_probabilities

Body = dict[str, Any]

NEWER_LIMIT = "max_completion_tokens"
"""What OpenAI's newer models take in place of `max_tokens`."""
WHOLE = ("", "stop", "stop_sequence", "eos", "eos_token", "end_turn", "complete")
"""The reasons that servers give for a reply that ended by itself. Any other is cut off."""
UNANSWERED = ("abort", "error")
"""vLLM and SGLang end their calls so, with HTTP 200, when they shut down."""

_TOO_LONG = re.compile(
    r"context[ _](length|size|window)|max(imum)?[ _]model[ _]len|input_tokens|too many tokens"
    r"|(prompt|input) is too long|`inputs` tokens",
    re.IGNORECASE,
)
_THOUGHT = re.compile(r"\s*<think>.*?(?:</think>|\Z)\s*", re.DOTALL)


class _Candidate(Struct):
    token: str
    logprob: float | None = None


class _Position(Struct):
    top_logprobs: list[_Candidate] | None = None


class _Logprobs(Struct):
    content: list[_Position] | None = None


class _Part(Struct):
    text: str = ""


class _Message(Struct):
    content: str | list[_Part] | None = None
    reasoning: Any = None
    reasoning_content: Any = None


class _Choice(Struct):
    message: _Message | None = None
    text: str | None = None
    """In place of a message, in the reply to a raw request."""
    finish_reason: str | None = None
    logprobs: _Logprobs | None = None


class _Usage(Struct):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None


class _Completion(Struct):
    choices: list[_Choice]
    usage: _Usage | None = None


class Listed(Struct):
    """A model that a server has."""

    id: str
    owned_by: str | None = None


class _Listing(Struct):
    data: list[Listed] | None


class Completion(NamedTuple):
    reply: Reply
    has_thought: bool
    """Whether the model began with a thought, even an empty one."""
    is_blank: bool
    """Whether nothing came after that."""


def optional_parts(request: Request) -> dict[str, Body]:
    """The parts of a call that some servers refuse, by the name that a warning gives them."""
    parts: dict[str, Body] = {
        # Some servers refuse only one value, as TGI does a `top_p` of 1.
        f"temperature={request.temperature}": {"temperature": request.temperature},
        f"top_p={request.top_p}": {"top_p": request.top_p},
        "max_tokens": {"max_tokens": request.max_tokens},
    }
    if request.seed is not None:
        parts["seed"] = {"seed": request.seed}
    if request.stop:
        parts["stop"] = {"stop": request.stop}
    if not request.raw:
        parts["chat_template_kwargs"] = {"chat_template_kwargs": NO_THINKING}
        parts["reasoning_effort"] = {"reasoning_effort": "none"}
    if request.schema is not None:
        shape = {"type": "json_schema", "json_schema": {"name": "reply", "schema": request.schema}}
        parts["response_format"] = {"response_format": shape}
    if request.probabilities:
        parts["logprobs"] = {"logprobs": True, "top_logprobs": FIRST_TOKENS}
    return parts


def chat_body(model: str, request: Request, omitted: Set[str], extra: Body) -> Body:
    """The body of a call, without the `omitted` parts. A `None` in `extra` removes a field."""
    body: Body = {"model": model}
    body |= {"prompt": request.text} if request.raw else {"messages": request.messages}
    for name, fields in optional_parts(request).items():
        if name not in omitted:
            body |= fields
    if "max_tokens" in omitted:
        body[NEWER_LIMIT] = request.max_tokens
    if extra.get("chat_template_kwargs"):  # the user has a say on thinking
        body.pop("reasoning_effort", None)
    return {name: value for name, value in (body | extra).items() if value is not None}


def read_reply(data: bytes, request: Request) -> Completion:
    """Raises `ValueError` unless the data is a chat completion that the server saw through."""
    completion: _Completion = _decode(data, _Completion)
    if not completion.choices:
        raise ValueError("it has no choices")
    choice, usage = completion.choices[0], completion.usage or _Usage()
    ending = (choice.finish_reason or "").lower()
    if ending in UNANSWERED:
        raise ValueError(f"its finish_reason is {ending}")
    content = (choice.message.content or "") if choice.message else choice.text
    if content is None:
        raise ValueError("it has neither a message nor a text")
    text = content if isinstance(content, str) else "".join(part.text for part in content)
    message = choice.message or _Message()
    thought = _THOUGHT.match(text)
    # The server may not have been given the stop strings, or may leave the one that it met in.
    start = thought.end() if thought else len(text) - len(text.lstrip())
    stops = [at for stop in request.stop if (at := text.find(stop, start)) >= 0]
    reply = Reply(
        text=text[: min(stops, default=None)],
        cut_off=not stops and ending not in WHOLE,
        prompt_tokens=usage.prompt_tokens or tokens_in(request.text),
        output_tokens=usage.completion_tokens or tokens_in(text),
        first_token=_first_token(choice.logprobs),
    )
    has_thought = bool(thought or message.reasoning or message.reasoning_content)
    return Completion(reply, has_thought, is_blank=start == len(text))


def read_models(data: bytes) -> list[Listed]:
    """Raises `ValueError` unless the data is a list of models. Together's is a bare array."""
    listing: _Listing | list[Listed] = _decode(data, _Listing | list[Listed])
    return listing if isinstance(listing, list) else listing.data or []


def read_error(data: bytes) -> str:
    """The message in an error's JSON, or else all of it."""
    said: Any = data.decode(errors="replace")
    with suppress(ValueError, RecursionError):
        found = msgspec.json.decode(said)
        for field in ("error", "message"):
            found = found.get(field, found) if isinstance(found, dict) else found
        said = found if isinstance(found, str) else said
    return str(said)


def says_too_long(error: bytes) -> bool:
    return _TOO_LONG.search(error.decode(errors="replace")) is not None


def _decode(data: bytes, shape: Any) -> Any:
    # A reply that was cut off can end in the middle of a character.
    return msgspec.json.decode(data.decode(errors="replace"), type=shape)


def _first_token(logprobs: _Logprobs | None) -> dict[str, float]:
    if logprobs is None or not logprobs.content:
        return {}
    candidates = logprobs.content[0].top_logprobs or ()
    return token_probabilities((c.token, c.logprob) for c in candidates if c.logprob is not None)
