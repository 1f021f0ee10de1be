"""A task's way to the models: it renders prompts, cleans replies and counts what they cost."""

import asyncio
import re
from collections import Counter, defaultdict
from collections.abc import Awaitable, Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import Any, TypeVar, cast

from msgspec import Struct

from afcs_store.hashing import number
from afcs_store.synthesis.ledger import Ledger
from afcs_store.synthesis.model import (
    CallError,
    Entailment,
    Model,
    NliModel,
    Request,
    UnusableReplyError,
)
from afcs_store.synthesis.records import Call, Result
from afcs_store.synthesis.templates import JOINER, Prompt

GENERATION_TEMPERATURE = 0.7

_END_OF_TURN = re.compile(r"(?:<[|｜][\w▁ .-]{1,30}[|｜]>|</s>|<end_of_turn>|<eos>)\s*\Z")
_UNSTORABLE = re.compile(f"[\0\ud800-\udfff{JOINER}]")

Outcome = TypeVar("Outcome")
Embed = Callable[[str], Awaitable[tuple[str, list[float], int]]]
"""Gives the embedding model's name, a text's vector and the tokens that it read."""


class Answer(Struct, frozen=True, kw_only=True):
    """A reply without its thinking."""

    text: str = ""
    tokens: int = 0
    first_token: dict[str, float] = {}
    fault: str | None = None
    """`empty reply` or `cut off`."""

    def or_fail(self) -> "Answer":
        if not self.text:
            raise UnusableReplyError("empty reply")
        return self

    @property
    def lines(self) -> list[str]:
        """The lines that the model finished."""
        lines = self.text.split("\n")
        finished = lines[:-1] if self.fault else lines
        return [line.strip() for line in finished if line.strip() and not line.startswith("```")]


@dataclass
class ModelSession:
    model: Model
    prompts: dict[str, Prompt]
    nli: NliModel | None = None
    language: str = "en"
    keep_calls: bool = False
    on_call: Callable[[int, int], None] | None = None
    """Told the prompt and output tokens of each call as it ends."""
    usage: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    calls: list[Call] = field(default_factory=list)
    embedder: Embed | None = None

    async def ask(
        self,
        prompt: str,
        values: dict[str, object],
        *,
        max_tokens: int,
        variant: int | None = None,
        **options: Any,
    ) -> Answer:
        """Decode greedily or, given a `variant`, sample with a seed that follows from it.

        Raises `CallError`.
        """
        language = None if self.is_english else _name_of(self.language)
        messages = self.prompts[prompt].render(language=language, **values)
        if variant is not None:
            seed = number(messages[-1].content, variant) % 2**31
            options |= {"temperature": GENERATION_TEMPERATURE, "seed": seed}
        # The caps are set for English, and other scripts can take a token a character.
        max_tokens *= 1 if self.is_english or max_tokens == 1 else 2
        reply = await self.model.complete(
            Request(messages=messages, max_tokens=max_tokens, **options)
        )
        self._count(self.model.name, reply.prompt_tokens, reply.output_tokens)
        raw = storable(reply.text)
        if self.keep_calls:
            self.calls.append(Call(self.model.name, prompt, messages, raw, reply.cut_off))
        text = _END_OF_TURN.sub("", _without_thought(raw, messages[-1].content)).lstrip()
        fault = "empty reply" if not text else "cut off" if reply.cut_off else None
        return Answer(
            text=text, tokens=reply.output_tokens, first_token=reply.first_token, fault=fault
        )

    async def try_asking(self, prompt: str, values: dict[str, object], max_tokens: int) -> Answer:
        """Like `ask`, but a call that fails gives an empty answer with the error as its fault."""
        try:
            return await self.ask(prompt, values, max_tokens=max_tokens)
        except CallError as error:
            return Answer(fault=f"call failed: {error}")

    async def entail(self, premise: str, claim: str) -> Entailment:
        assert self.nli is not None
        scores = await self.nli.entail(premise, claim)
        self._count(self.nli.name, scores.tokens, 0)
        return scores

    async def embed(self, text: str) -> tuple[str, list[float]]:
        """The embedder's name and the text's vector. Raises `CallError`."""
        assert self.embedder is not None
        name, vector, tokens = await self.embedder(text)
        self._count(name, tokens, 0)
        return name, vector

    @property
    def is_small(self) -> bool:
        """A model that is too small to verify is also given one thing at a time."""
        return self.nli is not None

    @property
    def uses_nli(self) -> bool:
        """The NLI model reads only English."""
        return self.nli is not None and self.is_english

    @property
    def is_english(self) -> bool:
        return self.language.split("-")[0] in ("en", "simple")

    def _count(self, model: str, prompt_tokens: int, output_tokens: int) -> None:
        self.usage[model].update(calls=1, prompt_tokens=prompt_tokens, output_tokens=output_tokens)
        if self.on_call:
            self.on_call(prompt_tokens, output_tokens)


@cache
def _name_of(language: str) -> str:
    from babel import Locale  # slow to import, and English needs no name

    return str(Locale("en").languages.get(language.partition("-")[0], language))


def storable(text: str) -> str:
    return _UNSTORABLE.sub("", text)


def _without_thought(reply: str, prompt: str) -> str:
    """A chat template can open the thought itself, and an article can speak of the tags."""
    opens = reply.lstrip().startswith("<think>")
    if not opens and "/think>" in prompt:
        return reply
    _, closed, rest = reply.partition("</think>")
    return rest if closed or opens else reply


async def together(calls: Iterable[Awaitable[Outcome]]) -> list[Outcome]:
    """Run calls at once. An error is raised only when all have ended, so that all are counted."""
    waiting = list(calls)
    if len(waiting) == 1:
        return [await waiting[0]]
    outcomes = await asyncio.gather(*waiting, return_exceptions=True)
    errors = [each for each in outcomes if isinstance(each, BaseException)]
    if errors:
        raise min(errors, key=lambda error: isinstance(error, CallError))
    return cast(list[Outcome], outcomes)


Job = Callable[[ModelSession], Awaitable[list[Result]]]
"""A few calls that belong together."""

Step = Callable[[Ledger, Any], Iterator[Job]]
"""One stage of a recipe. Given its settings, it yields the jobs that are missing."""
