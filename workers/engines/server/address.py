"""Where the servers are and how to log in, kept apart so that no secret is ever shown."""

import os
import re
from base64 import b64encode
from dataclasses import dataclass, field
from urllib.parse import unquote, urlsplit

from afcs_store.errors import UsageError

# A comma can also be part of a password.
_BETWEEN_URLS = re.compile(r"\s*,\s*(?=https?://)")


@dataclass(frozen=True)
class Address:
    url: str
    """Without user and password, so it is safe to show."""
    headers: dict[str, str] = field(repr=False)
    secrets: tuple[str, ...] = field(repr=False)

    def redact(self, text: str) -> str:
        """Hide the secrets in what a server said; some repeat the key that they refuse."""
        for secret in filter(None, self.secrets):
            text = text.replace(secret, "***")
        return text


def read_addresses(server_url: str | None) -> list[Address]:
    if not server_url:
        raise UsageError(
            "The server engine needs a URL. Set AFCS_SERVER_URL, as in http://localhost:8000/v1."
        )
    key = (os.environ.get("AFCS_API_KEY") or os.environ.get("OPENAI_API_KEY") or "").strip()
    if not key.isprintable():
        raise UsageError("The API key holds a control character. Set AFCS_API_KEY again.")
    return [_address(url, key) for url in _BETWEEN_URLS.split(server_url.strip(", \n"))]


def _address(url: str, key: str) -> Address:
    if not _is_base_url(url):
        # It is not quoted, because there is no telling which part of it is a password.
        raise UsageError(
            "server_url is not of the form http[s]://[USER:PASSWORD@]HOST[:PORT]/v1. "
            "Put commas between several, and percent-encode special characters in a password."
        )
    parts = urlsplit(url)
    login, _, host = parts.netloc.rpartition("@")
    public = f"{parts.scheme}://{host}{parts.path.rstrip('/')}"
    if login:
        password = unquote(parts.password or "")
        token = b64encode(f"{unquote(parts.username or '')}:{password}".encode()).decode()
        return Address(public, {"Authorization": f"Basic {token}"}, (token, password))
    return Address(public, {"Authorization": f"Bearer {key}"} if key else {}, (key,))


def _is_base_url(url: str) -> bool:
    try:
        parts = urlsplit(url)
        has_host = bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
    has_leftovers = bool(parts.query or parts.fragment) or "@" in parts.path
    return parts.scheme in ("http", "https") and has_host and not has_leftovers
