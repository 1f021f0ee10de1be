"""One server's health: tell its outages from bad requests, and wait for it to come back."""

import asyncio
import logging
import math
import time
from itertools import count
from typing import Literal

from msgspec.structs import replace

from afcs_store.synthesis.model import (
    CallError,
    EngineError,
    Message,
    PromptTooLongError,
    Reply,
    Request,
)
from afcs_store.web import one_line
from afcs_store.workers.engines.server.client import (
    BusyError,
    Client,
    NoAnswerError,
    RefusedError,
    TimedOutError,
)
from afcs_store.workers.engines.server.window import Window, pause
from afcs_store.workers.engines.server.wire import Listed

log = logging.getLogger(__name__)

SECONDS_BETWEEN_WARNINGS = 60.0
GREETING = Request(messages=(Message("user", "Hello."),), max_tokens=1)
CALLS = 1536
"""Half as many again as vLLM runs at once on an H100, so that a freed slot never waits."""
FEW_CALLS = 16
"""For llama.cpp and Ollama, which run a few at a time."""
LLAMA_CPP, OLLAMA = "llamacpp", "library"
"""What these servers list as a model's owner."""
MOST_CHARACTERS_PER_TOKEN = 7

Cause = Literal["load", "outage", "request"]


class Endpoint:
    """A server that should have the model. While it is out, only one probe at a time calls it."""

    def __init__(self, client: Client, model: str) -> None:
        self.url = client.url
        self.window = Window()
        self._owner: str | None = None
        self._recovery: asyncio.Task[None] | None = None
        self._client = client
        self._model = model
        self._answered: Request | None = None
        self._examination: asyncio.Task[Cause] | None = None
        self._warned_at = -math.inf

    @property
    def concurrency(self) -> int:
        return FEW_CALLS if self._owner in (LLAMA_CPP, OLLAMA) else CALLS

    def start(self, listing: list[Listed] | NoAnswerError) -> None:
        if isinstance(listing, NoAnswerError):
            self._take_out(listing)
        else:
            self._require_model(listing)

    async def close(self) -> None:
        tasks = [task for task in (self._examination, self._recovery) if task]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    def is_up(self) -> bool:
        """Raises `EngineError` if it came back unusable."""
        if self._recovery and self._recovery.done():
            self._recovery.result()
            self._recovery = None
        return self._recovery is None

    async def complete(self, request: Request) -> Reply:
        self.window.in_flight += 1
        try:
            reply = await self._client.chat(self._model, request)
        finally:
            self.window.in_flight -= 1
        self._answered = request
        self.window.answered()
        # Ollama cuts a prompt that is too long to half of its context, and says so only in its log.
        read = reply.prompt_tokens
        if self._owner == OLLAMA and 1000 < read < len(request.text) / MOST_CHARACTERS_PER_TOKEN:
            raise PromptTooLongError(
                f"{self.url} read only {read:,} tokens of a longer prompt. "
                "Start it with OLLAMA_CONTEXT_LENGTH=8192."
            )
        return reply

    async def cause_of(self, failure: NoAnswerError, is_first: bool) -> Cause:
        """Why a call failed, for the first time or again. A server at fault is given a rest."""
        if is_first and isinstance(failure, BusyError | TimedOutError):
            self.window.shrink()
        if is_first and isinstance(failure, BusyError) and not failure.seconds:
            return self._hold_back(failure)
        if not self.is_up():
            return "outage"
        if self._examination is None or self._examination.done():
            self._examination = asyncio.create_task(self._examine())
        return await asyncio.shield(self._examination)

    async def _examine(self) -> Cause:
        failure = await self._probe()
        if failure is None:
            return "request"
        if isinstance(failure, BusyError):
            self.window.shrink()
            return self._hold_back(failure)
        self._take_out(failure)
        return "outage"

    def _hold_back(self, failure: BusyError) -> Cause:
        self.window.close(failure.seconds)
        self._warn("%s is busy (%s). Sending it less.", failure)
        return "load"

    def _take_out(self, failure: NoAnswerError) -> None:
        if not self.is_up():
            return
        self._recovery = asyncio.create_task(self._recover(failure))
        self._warn("%s is not answering (%s). Waiting for it.", failure)

    def _warn(self, message: str, failure: NoAnswerError) -> None:
        if time.monotonic() - self._warned_at > SECONDS_BETWEEN_WARNINGS:
            self._warned_at = time.monotonic()
            log.warning(message, self.url, failure)

    async def _recover(self, failure: NoAnswerError | None) -> None:
        for failures in count():
            if failure is None:
                break
            await asyncio.sleep(pause(failures, failure.seconds))
            failure = await self._probe()
        log.info("%s is answering again.", self.url)

    async def _probe(self) -> NoAnswerError | None:
        """Ask for one token of a call that worked before. A stuck server still lists models."""
        request = replace(self._answered or GREETING, max_tokens=1)
        try:
            self._require_model(await self._client.models())
            await self._client.chat(self._model, request)
        except RefusedError as refusal:
            raise EngineError(
                f"{self.url} refuses every call ({refusal}). "
                "Check AFCS_API_KEY, engine_options, and that the model is a chat model."
            ) from None
        except NoAnswerError as failure:
            return failure
        except CallError:
            pass  # It came back with a shorter context, but it is back.
        return None

    def _require_model(self, models: list[Listed]) -> None:
        owners = {model.id: model.owned_by for model in models}
        for name in (self._model, f"{self._model}:latest"):  # as Ollama lists a model with no tag
            if name in owners:
                self._owner = owners[name]
                return
        raise EngineError(
            f"{self.url} does not serve {self._model}; it has {names_of(models)}. "
            "Set AFCS_MODEL to one that it has, or start it with this one."
        )


def names_of(models: list[Listed]) -> str:
    return one_line(", ".join(model.id for model in models)) or "none"
