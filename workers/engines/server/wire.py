"""The JSON of the OpenAI API, to and from this project's records."""

import re
from collections.abc import Iterator
from itertools import combinations
from typing import Any, TypeVar

import msgspec
from msgspec import Struct

from afcs_store.synthesis.model import Reply, Request, tokens_in
from afcs_store.workers.engines.contract import FIRST_TOKENS, NO_THINKING, token_probabilities

Body = dict[str, Any]
Shape = TypeVar("Shape", bound=Struct)

OPTIONAL_FIELDS = ("chat_template_kwargs", "response_format", "logprobs", "seed", "max_tokens")
"""Fields that some servers refuse, and that a call can do without."""
_TOO_LONG = re.compile(
    r"context[ _](length|size|window)|max(imum)?[ _]model[ _]len|input_tokens|too many tokens"
    r"|(prompt|input) is too long|`inputs` tokens",
    re.IGNORECASE,
)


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


class _Listed(Struct):
    id: str


class _Listing(Struct):
    data: list[_Listed]


def chat_body(model: str, request: Request, omitted: frozenset[str], extra: Body) -> Body:
    """The body of a call, without the `omitted` fields. A `None` in `extra` removes a field."""
    body: Body = {
        "model": model,
        "temperature": request.temperature,
        "top_p": request.top_p,
        "seed": request.seed,
        "stop": request.stop or None,
        # OpenAI's newer models know the limit only by its newer name.
        "max_completion_tokens" if "max_tokens" in omitted else "max_tokens": request.max_tokens,
    }
    if request.raw:
        body["prompt"] = request.text
    else:
        body |= {"messages": request.messages, "chat_template_kwargs": NO_THINKING}
    if request.schema is not None:
        schema = {"name": "reply", "schema": request.schema}
        body["response_format"] = {"type": "json_schema", "json_schema": schema}
    if request.probabilities and "logprobs" not in omitted:
        body |= {"logprobs": True, "top_logprobs": FIRST_TOKENS}
    body |= extra
    return {name: value for name, value in body.items() if not (value is None or name in omitted)}


def omissions(body: Body) -> Iterator[frozenset[str]]:
    """What could be left out of a refused body, least first; servers seldom name the field."""
    present = [name for name in OPTIONAL_FIELDS if name in body]
    for count in range(1, len(present) + 1):
        yield from map(frozenset, combinations(present, count))


def read_reply(data: bytes, request: Request) -> Reply:
    """Raises `ValueError` unless the data is a chat completion."""
    completion = _decode(data, _Completion)
    if not completion.choices:
        raise ValueError("it has no choices")
    choice, usage = completion.choices[0], completion.usage or _Usage()
    content = (choice.message.content or "") if choice.message else choice.text
    if content is None:
        raise ValueError("it has neither a message nor a text")
    text = content if isinstance(content, str) else "".join(part.text for part in content)
    return Reply(
        text=text,
        cut_off=choice.finish_reason in ("length", "content_filter"),
        prompt_tokens=usage.prompt_tokens or sum(tokens_in(m.content) for m in request.messages),
        output_tokens=usage.completion_tokens or tokens_in(text),
        first_token=_first_token(choice.logprobs),
    )


def read_models(data: bytes) -> list[str]:
    """Raises `ValueError` unless the data is a list of models."""
    return [model.id for model in _decode(data, _Listing).data]


def says_too_long(error: str) -> bool:
    return _TOO_LONG.search(error) is not None


def _decode(data: bytes, shape: type[Shape]) -> Shape:
    # A reply that was cut off can end in the middle of a character.
    return msgspec.json.decode(data.decode(errors="replace"), type=shape)


def _first_token(logprobs: _Logprobs | None) -> dict[str, float]:
    if logprobs is None or not logprobs.content:
        return {}
    candidates = logprobs.content[0].top_logprobs or ()
    return token_probabilities((c.token, c.logprob) for c in candidates if c.logprob is not None)
