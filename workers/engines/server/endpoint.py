"""One server's health: tell its outages from bad requests, and wait for it to come back."""

import asyncio
import logging
import math
import random
import time
from itertools import count

from msgspec.structs import replace

from afcs_store.synthesis.model import CallError, EngineError, Message, Reply, Request
from afcs_store.workers.engines.server.client import BusyError, Client, NoAnswerError, RefusedError

log = logging.getLogger(__name__)

FIRST_PAUSE = 0.25
LONGEST_PAUSE = 10.0
LONGEST_RETRY_AFTER = 3600.0
SECONDS_BETWEEN_WARNINGS = 60.0
GREETING = Request(messages=(Message("user", "Hello."),), max_tokens=1)


def pause(failures: int) -> float:
    """Seconds to wait, with jitter so that a fleet of workers does not return all at once."""
    return min(FIRST_PAUSE * 2.0 ** min(failures, 16), LONGEST_PAUSE) * random.uniform(0.5, 1)


async def models_at_start(client: Client) -> list[str]:
    try:
        return await client.models()
    except NoAnswerError as failure:
        raise EngineError(
            f"No model server answers at {client.url} ({failure}). "
            "Start it, or check AFCS_SERVER_URL, which ends in /v1, and AFCS_API_KEY."
        ) from None


class Endpoint:
    """A server that should have the model. While it is out, only one probe at a time calls it."""

    def __init__(self, client: Client, model: str) -> None:
        self.url = client.url
        self.in_flight = 0
        self.recovery: asyncio.Task[None] | None = None
        self._client = client
        self._model = model
        self._answered: Request | None = None
        self._examination: asyncio.Task[bool] | None = None
        self._warned_at = -math.inf

    async def start(self) -> None:
        self._require_model(await models_at_start(self._client))

    async def close(self) -> None:
        tasks = [task for task in (self._examination, self.recovery) if task]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    def is_up(self) -> bool:
        """Raises `EngineError` if it came back unusable."""
        if self.recovery and self.recovery.done():
            self.recovery.result()
            self.recovery = None
        return self.recovery is None

    async def complete(self, request: Request) -> Reply:
        self.in_flight += 1
        try:
            reply = await self._client.chat(self._model, request)
        finally:
            self.in_flight -= 1
        self._answered = request
        return reply

    async def is_to_blame(self, failure: NoAnswerError) -> bool:
        """Whether a failure is the server's and not the request's. If so, it is taken out."""
        if isinstance(failure, BusyError):
            self._take_out(failure)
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
        self.recovery = asyncio.create_task(self._recover(failure))
        if time.monotonic() - self._warned_at > SECONDS_BETWEEN_WARNINGS:
            self._warned_at = time.monotonic()
            log.warning("%s is not answering (%s). Waiting for it.", self.url, failure)

    async def _recover(self, failure: NoAnswerError | None) -> None:
        for failures in count():
            if failure is None:
                break
            asked = failure.seconds if isinstance(failure, BusyError) else 0.0
            await asyncio.sleep(max(pause(failures), min(asked, LONGEST_RETRY_AFTER)))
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
