"""One server's health: tell its outages from bad requests, and wait for it to come back."""

import asyncio
import logging
import math
import time
from itertools import count

from msgspec.structs import replace

from afcs_store.synthesis.model import CallError, EngineError, Message, Reply, Request
from afcs_store.workers.engines.server.client import BusyError, Client, NoAnswerError, RefusedError
from afcs_store.workers.engines.server.window import Window, pause

log = logging.getLogger(__name__)

SECONDS_BETWEEN_WARNINGS = 60.0
GREETING = Request(messages=(Message("user", "Hello."),), max_tokens=1)


class Endpoint:
    """A server that should have the model. While it is out, only one probe at a time calls it."""

    def __init__(self, client: Client, model: str) -> None:
        self.url = client.url
        self.window = Window()
        self._recovery: asyncio.Task[None] | None = None
        self._client = client
        self._model = model
        self._answered: Request | None = None
        self._examination: asyncio.Task[bool] | None = None
        self._warned_at = -math.inf

    def start(self, listing: list[str] | NoAnswerError) -> None:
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
        return reply

    async def is_to_blame(self, failure: NoAnswerError) -> bool:
        """Whether a failure is the server's and not the request's. If so, it is given a rest."""
        if isinstance(failure, BusyError):
            self.window.refused(failure.seconds)
            self._warn("%s is busy (%s). Sending it less.", failure)
            return True
        if not self.is_up():
            return True
        if self._examination is None or self._examination.done():
            self._examination = asyncio.create_task(self._examine())
        return not await asyncio.shield(self._examination)

    async def _examine(self) -> bool:
        failure = await self._probe()
        if failure:
            self._take_out(failure)
        return failure is None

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
            asked = failure.seconds if isinstance(failure, BusyError) else 0.0
            await asyncio.sleep(pause(failures, asked))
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

    def _require_model(self, models: list[str]) -> None:
        if self._model not in models:
            raise EngineError(
                f"{self.url} does not serve {self._model}; it has {', '.join(models) or 'none'}. "
                "Set AFCS_MODEL to one that it has, or start it with this one."
            )
