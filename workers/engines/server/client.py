"""Single HTTP calls to one server, and what each way of failing means."""

import logging
from contextlib import suppress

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


class RefusedError(NoAnswerError):
    """The server understood the call and would not take it."""


class BusyError(NoAnswerError):
    """The server has no room for the call, and may have said for how long."""

    def __init__(self, cause: str, seconds: float) -> None:
        super().__init__(cause)
        self.seconds = seconds


class Client:
    """Calls one server, and learns which optional fields it refuses."""

    def __init__(
        self, session: aiohttp.ClientSession, address: Address, timeout: float, extra: wire.Body
    ) -> None:
        self.url = address.url
        self._session = session
        self._address = address
        self._headers = address.headers | {"Content-Type": "application/json"}
        self._timeout = timeout
        self._extra = extra
        self._omitted: frozenset[str] = frozenset()

    async def models(self) -> list[str]:
        data = await self._send("models", None, min(self._timeout, LISTING_TIMEOUT))
        try:
            return wire.read_models(data)
        except ValueError as error:
            raise NoAnswerError(f"its reply is not a list of models: {error}") from None

    async def chat(self, model: str, request: Request) -> Reply:
        omitted = self._omitted
        try:
            return await self._chat(model, request, omitted)
        except RefusedError:
            for more in wire.omissions(wire.chat_body(model, request, omitted, self._extra)):
                with suppress(RefusedError):
                    reply = await self._chat(model, request, omitted | more)
                    self._omit(more)
                    return reply
            raise

    def _omit(self, fields: frozenset[str]) -> None:
        if new := fields - self._omitted:
            log.warning("%s refuses %s; doing without.", self.url, " and ".join(sorted(new)))
            self._omitted |= new

    async def _chat(self, model: str, request: Request, omitted: frozenset[str]) -> Reply:
        body = msgspec.json.encode(wire.chat_body(model, request, omitted, self._extra))
        path = "completions" if request.raw else "chat/completions"
        data = await self._send(path, body, self._timeout)
        try:
            return wire.read_reply(data, request)
        except ValueError as error:
            raise NoAnswerError(f"its reply is not a chat completion: {error}") from None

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
            raise NoAnswerError("timed out") from None
        except (aiohttp.ClientError, OSError) as error:
            raise NoAnswerError(self._address.quote(str(error) or type(error).__name__)) from None
        if response.status != 200:
            raise self._failure(response, data.decode(errors="replace"))
        return data

    def _failure(self, response: aiohttp.ClientResponse, text: str) -> Exception:
        status = response.status
        cause = self._address.quote(f"HTTP {status} {text}")
        if status == 401:
            return EngineError(
                f"{self.url} refused the login ({cause}). "
                "Check AFCS_API_KEY, or the password in the URL."
            )
        if status in (429, 503):
            return BusyError(cause, retry_after(response.headers.get("Retry-After")) or 0.0)
        if status == 413 or wire.says_too_long(text):
            return PromptTooLongError(
                f"The prompt is too long for {self.url} ({cause}). Give it a longer context."
            )
        if status in (400, 402, 403, 405, 422):
            return RefusedError(cause)
        return NoAnswerError(cause)
