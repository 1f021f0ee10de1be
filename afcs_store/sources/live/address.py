"""Where a wiki's Action API is."""

import re
from urllib.parse import urlsplit

from afcs_store.errors import UsageError
from afcs_store.sources.wiki import wiki_of

_LANGUAGE = re.compile(r"[a-z][a-z-]{1,19}")
_URL = re.compile(
    r"(?P<site>https?://(?:[\w.-]+|\[[\da-f:]+\])(?::(?P<port>\d{1,5}))?)(?P<path>/[^\s?#]*)?",
    re.ASCII,
)


def given_api(wiki_url: str) -> str:
    """From the setting, which can also name the script's folder, or only the host."""
    url = _URL.fullmatch(wiki_url.strip().rstrip("/"))
    if not url or int(url["port"] or 0) >= 2**16:
        # It is not quoted, because it may hold a password.
        raise UsageError(
            "AFCS_WIKI_URL is not of the form http[s]://HOST[:PORT]/w/api.php. "
            "The wiki's page Special:Version gives the address of its api.php."
        )
    return f"{url['site']}{(url['path'] or '/w').removesuffix('/api.php')}/api.php"


def wikipedia_api(language: str) -> str:
    if not _LANGUAGE.fullmatch(language):
        raise UsageError(f"{language!r} names no Wikipedia. Give a code such as en or zh-yue.")
    return f"https://{language}.wikipedia.org/w/api.php"


def wikimedia_api(source: str, page_url: str) -> str | None:
    """Of the Wikimedia site that a stored page came from, if it came from one."""
    host = urlsplit(page_url).hostname
    is_wikimedia = wiki_of(page_url) == source != host
    return f"https://{host}/w/api.php" if is_wikimedia else None
