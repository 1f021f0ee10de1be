"""HTTP to wikis as their operators ask: signed, one request at a time, paced, and backing off."""

import logging
from time import monotonic, sleep

import httpx2
import msgspec

from afcs_store.errors import AfcsError
from afcs_store.settings import Settings
from afcs_store.sources.live.address import user_agent
from afcs_store.web import one_line, retry_after

ATTEMPTS = 5
FIRST_PAUSE = 5.0
SLOW_REPLY = 1.0
"""Seconds from which a reply of the Action API is a sign of load, and earns a pause."""
TIMEOUT = 90.0

_BUSY_STATUSES = (429, 502, 503, 504)
_BUSY_CODES = ("maxlag", "ratelimited", "readonly", "internal_api_error")

log = logging.getLogger(__name__)


class WikiError(AfcsError):
    """A request came to nothing. It says nothing of whether a page changed or exists."""


class _BusyError(Exception):
    def __init__(self, cause: str, seconds: float | None = None) -> None:
        super().__init__(cause)
        self.seconds = seconds


class _Envelope(msgspec.Struct):
    """The Action API sends its errors with HTTP 200."""

    class Error(msgspec.Struct):
        code: str
        info: str = ""

    error: Error | None = None


class Client:
    """One for all wikis, since Wikimedia counts requests over all of its own."""

    def __init__(self, settings: Settings) -> None:
        self._interval = 60 / settings.wiki_rate
        self._not_before = 0.0
        headers = {"User-Agent": user_agent(settings.contact, "httpx2", needs_contact=True)}
        self._http = httpx2.Client(headers=headers, timeout=TIMEOUT, follow_redirects=True)

    def close(self) -> None:
        self._http.close()

    def get(self, url: str, parameters: dict[str, str] | None = None) -> bytes:
        """The body of a good reply in JSON. Only the Action API takes parameters."""
        for attempt in range(ATTEMPTS):
            sleep(max(0.0, self._not_before - monotonic()))
            self._not_before = monotonic() + self._interval
            try:
                return self._send(url, parameters)
            except _BusyError as busy:
                cause = str(busy)
                pause = FIRST_PAUSE * 2**attempt if busy.seconds is None else busy.seconds
                self._hold_off(pause)
                log.warning("%s is not ready (%s). Pausing for %.0f s.", url, cause, pause)
        raise WikiError(f"{url} failed {ATTEMPTS} times ({cause}). Try again later.")

    def _hold_off(self, seconds: float) -> None:
        self._not_before = max(self._not_before, monotonic() + seconds)

    def _send(self, url: str, parameters: dict[str, str] | None) -> bytes:
        try:
            response = self._http.get(url, params=parameters)
        except httpx2.RequestError as failure:
            raise _BusyError(str(failure) or type(failure).__name__) from None
        if parameters and response.elapsed.total_seconds() > SLOW_REPLY:
            self._hold_off(FIRST_PAUSE)
        pause = retry_after(response.headers.get("Retry-After"))
        if response.status_code in _BUSY_STATUSES:
            raise _BusyError(_quote(response), pause)
        try:
            error = msgspec.json.decode(response.raise_for_status().content, type=_Envelope).error
        except (httpx2.HTTPStatusError, msgspec.DecodeError):
            raise WikiError(
                f"{url} answered with {_quote(response)}. "
                "Check AFCS_WIKI_URL and AFCS_CONTACT, or try again later."
            ) from None
        if error and error.code.startswith(_BUSY_CODES):
            raise _BusyError(error.code, pause)
        if error:
            raise WikiError(
                f"{url} refused a query ({error.code}: {one_line(error.info)}). "
                "afcs needs a wiki that can be read without logging in."
            )
        return response.content


def _quote(response: httpx2.Response) -> str:
    return f"HTTP {response.status_code} {one_line(response.text)}".strip()
