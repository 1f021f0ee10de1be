"""Where a wiki's Action API is, and how afcs names itself there."""

import re
from importlib.metadata import version
from urllib.parse import urlsplit

from afcs_store.errors import UsageError
from afcs_store.sources.wiki import wiki_of
from afcs_store.web import parse_address

_LANGUAGE = re.compile(r"[a-z][a-z-]{1,19}")


def given_api(wiki_url: str) -> str:
    """Turn the setting into an API address. It may name `api.php`, its folder or only the host."""
    address = parse_address(wiki_url, "AFCS_WIKI_URL", path="/w/api.php")
    if address.headers:
        raise UsageError(
            "AFCS_WIKI_URL holds a login, but afcs reads wikis without one. Remove it."
        )
    folder = address.url if urlsplit(address.url).path else f"{address.url}/w"
    return f"{folder.removesuffix('/api.php')}/api.php"


def wikipedia_api(language: str) -> str:
    if not _LANGUAGE.fullmatch(language):
        raise UsageError(f"{language!r} names no Wikipedia. Give a code such as en or zh-yue.")
    return f"https://{language}.wikipedia.org/w/api.php"


def wikimedia_api(source: str, page_url: str) -> str | None:
    """Return the API address of a stored page's site, if that is Wikimedia's."""
    host = urlsplit(page_url).hostname
    is_wikimedia = wiki_of(page_url) == source != host
    return f"https://{host}/w/api.php" if is_wikimedia else None


def user_agent(contact: str | None, library: str, *, needs_contact: bool = False) -> str:
    """Build the User-Agent. There is no default contact, since its users would share a quota."""
    contact = (contact or "").strip()
    is_usable = contact.isascii() and contact.isprintable() and ("@" in contact or "://" in contact)
    if not is_usable and (contact or needs_contact):
        raise UsageError(
            "A wiki's operators must be able to reach whoever sends it requests. "
            "Set AFCS_CONTACT to your email address or URL, in ASCII."
        )
    signed = f" ({contact})" if contact else ""
    return f"afcs/{version('afcs-store')}{signed} {library}/{version(library)}"
