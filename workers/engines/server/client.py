"""Single HTTP calls to one server, and what each way of failing means."""

import asyncio
import logging
from collections.abc import Set

import aiohttp
import msgspec

from afcs_store.synthesis.model import EngineError, PromptTooLongError, Reply, Request
from afcs_store.web import Address, retry_after
from afcs_store.workers.engines.server import wire

log = logging.getLogger(__name__)

LISTING_TIMEOUT = 15.0
CONNECT_TIMEOUT = 10.0


class NoAnswerError(Exception):
    """A call failed, and it is not yet known whether the server or the request is at fault."""

    def __init__(self, cause: str, seconds: float | None = None) -> None:
        super().__init__(cause)
        self.seconds = seconds or 0.0
        """How long the server asked to be left alone."""


class RefusedError(NoAnswerError):
    """The server understood the call and would not take it."""


class BusyError(NoAnswerError):
    """The server has no room for the call."""


class TimedOutError(NoAnswerError):
    """The server is stuck, or has more calls than it can answer in time."""


class Client:
    """Calls one server, and learns which optional parts of a call it refuses."""

    def __init__(
        self, session: aiohttp.ClientSession, address: Address, timeout: float, extra: wire.Body
    ) -> None:
        self.url = address.url
        self._session = session
        self._quote = address.quote
        self._headers = address.headers | {"Content-Type": "application/json"}
        self._timeout = timeout
        self._extra = extra
        self._omitted: frozenset[str] = frozenset()
        self._accepted: set[str] = set()
        self._learning = asyncio.Lock()

    async def models(self) -> list[wire.Listed]:
        data = await self._send("models", None, min(self._timeout, LISTING_TIMEOUT))
        try:
            return wire.read_models(data)
        except ValueError as error:
            raise NoAnswerError(f"its reply is not a list of models: {error}") from None

    async def chat(self, model: str, request: Request) -> Reply:
        omitted = self._omitted
        try:
            completion = await self._chat(model, request, omitted)
        except RefusedError as refusal:
            async with self._learning:  # one call finds out for all
                if self._omitted == omitted:
                    await self._find_refused(model, request, refusal)
            return await self.chat(model, request)
        is_stopped = request.stop and "stop" not in omitted and not completion.reply.cut_off
        if is_stopped and completion.is_blank:  # perhaps by a line break in the model's thought
            completion = await self._chat(model, request, omitted | {"stop"})
            if completion.has_thought:
                self._omit({"stop"}, "stops in the model's thought at")
        return completion.reply

    async def _find_refused(self, model: str, request: Request, refusal: RefusedError) -> None:
        """Leave out the parts that the server refuses. Raises if it refuses the call itself.

        Servers seldom name the part. So all that are in doubt go, and come back one at a time.
        """

        async def refusal_of(parts: Set[str]) -> RefusedError | None:
            try:
                await self._chat(model, request, self._omitted | parts)
            except RefusedError as error:
                return error
            return None

        doubted = wire.optional_parts(request).keys() - self._accepted - self._omitted
        # `max_tokens` is renamed and not left out, which a server can refuse in its turn.
        tries = {frozenset(doubted - {"max_tokens"}), frozenset(doubted)} - {frozenset()}
        for parts in sorted(tries, key=len):
            if not (latest := await refusal_of(parts)):
                break
            is_of_renaming = "max_tokens" in parts and wire.NEWER_LIMIT in str(latest)
            refusal = refusal if is_of_renaming else latest
        else:
            raise refusal
        for part in sorted(parts):
            if not await refusal_of(parts - {part}):
                parts = parts - {part}
        self._omit(parts, "refuses")

    def _omit(self, parts: Set[str], reason: str) -> None:
        if new := parts - self._omitted:
            log.warning("%s %s %s; doing without.", self.url, reason, " and ".join(sorted(new)))
            self._omitted |= new

    async def _chat(self, model: str, request: Request, omitted: Set[str]) -> wire.Completion:
        body = msgspec.json.encode(wire.chat_body(model, request, omitted, self._extra))
        path = "completions" if request.raw else "chat/completions"
        data = await self._send(path, body, self._timeout)
        try:
            completion = wire.read_reply(data, request)
        except ValueError as error:
            said = self._quote(wire.read_error(data))
            raise NoAnswerError(f"its reply is no chat completion, as {error}: {said}") from None
        self._accepted |= wire.optional_parts(request).keys() - omitted
        return completion

    async def _send(self, path: str, body: bytes | None, seconds: float) -> bytes:
        try:
            async with self._session.request(
                "GET" if body is None else "POST",
                f"{self.url}/{path}",
                data=body,
                headers=self._headers,
                timeout=aiohttp.ClientTimeout(total=seconds, sock_connect=CONNECT_TIMEOUT),
                allow_redirects=False,
            ) as response:
                data = await response.read()
        except TimeoutError:
            raise TimedOutError("timed out") from None
        except (aiohttp.ClientError, OSError) as error:
            raise NoAnswerError(self._quote(str(error) or type(error).__name__)) from None
        if response.status != 200:
            raise self._failure(response, data)
        return data

    def _failure(self, response: aiohttp.ClientResponse, data: bytes) -> Exception:
        status = response.status
        cause = self._quote(f"HTTP {status} {wire.read_error(data)}")
        if status == 401:
            return EngineError(
                f"{self.url} refused the login ({cause}). Check AFCS_API_KEY, or the password in "
                "the URL. OPENAI_API_KEY is sent only to OpenAI."
            )
        if status == 429 and b"insufficient_quota" in data:
            return EngineError(
                f"The account at {self.url} has no credit left ({cause}). Add some, and run again."
            )
        if status in (429, 503):
            return BusyError(cause, retry_after(response.headers.get("Retry-After")))
        # With a 500, llama.cpp says that its calls together have filled the context.
        if status == 413 or (status < 500 and wire.says_too_long(data)):
            return PromptTooLongError(
                f"The prompt is too long for {self.url} ({cause}). Give it a longer context."
            )
        if status in (400, 402, 403, 405, 422):
            return RefusedError(cause)
        return NoAnswerError(cause)
