"""What every HTTP client here shares: checking a URL, hiding its secrets, and `Retry-After`."""

import math
import time
from base64 import b64encode
from contextlib import suppress
from dataclasses import dataclass, field
from email.utils import parsedate_to_datetime
from urllib.parse import unquote, urlsplit

from afcs_store.errors import UsageError

LONGEST_RETRY_AFTER = 3600.0
QUOTED_CHARACTERS = 400


@dataclass(frozen=True)
class Address:
    """Where a server is and how to log in, kept apart so that no secret is ever shown."""

    url: str
    """Without user, password and final slash, so it is safe to show."""
    headers: dict[str, str] = field(default_factory=dict, repr=False)
    secrets: tuple[str, ...] = field(default=(), repr=False)

    def quote(self, text: str) -> str:
        """Shorten what the server said to one line, without secrets: some repeat a refused key."""
        for secret in filter(None, self.secrets):
            text = text.replace(secret, "***")
        return one_line(text)


def one_line(said: object) -> str:
    """Shorten a message from outside to one printable line."""
    text = " ".join(str(said).split())[:QUOTED_CHARACTERS]
    return "".join(filter(str.isprintable, text))


def parse_address(url: str, setting: str, path: str = "/v1", key: str = "") -> Address:
    """Check the URL that `setting` holds. A login in it wins over the API `key`."""
    url = url.strip()
    if not _is_base_url(url):
        # It is not quoted, because there is no telling which part of it is a password.
        raise UsageError(
            f"{setting} is not of the form http[s]://[USER:PASSWORD@]HOST[:PORT]{path}. "
            "Correct it, and percent-encode special characters in a password."
        )
    if not (key.isascii() and key.isprintable()):
        raise UsageError(f"The API key for {setting} is not printable ASCII. Set it again.")
    parts = urlsplit(url)
    login, _, host = parts.netloc.rpartition("@")
    public = f"{parts.scheme}://{host}{parts.path.rstrip('/')}"
    if login:
        password = unquote(parts.password or "")
        token = b64encode(f"{unquote(parts.username or '')}:{password}".encode()).decode()
        return Address(public, {"Authorization": f"Basic {token}"}, (token, password))
    return Address(public, {"Authorization": f"Bearer {key}"} if key else {}, (key,))


def retry_after(header: str | None) -> float | None:
    """The seconds that a `Retry-After` header asks for, up to an hour. It can hold a date."""
    seconds = math.nan
    with suppress(ValueError):
        seconds = float(header or "")
    with suppress(ValueError, OverflowError):
        seconds = parsedate_to_datetime(header or "").timestamp() - time.time()
    return None if math.isnan(seconds) else min(max(seconds, 0.0), LONGEST_RETRY_AFTER)


def _is_base_url(url: str) -> bool:
    try:
        parts = urlsplit(url)
        has_host = bool((parts.hostname or "").encode("idna")) and parts.port != 0
    except ValueError:
        return False
    has_leftovers = bool(parts.query or parts.fragment) or "@" in parts.path
    is_one_word = url.isprintable() and " " not in parts.netloc.rpartition("@")[2]
    return parts.scheme in ("http", "https") and has_host and is_one_word and not has_leftovers
