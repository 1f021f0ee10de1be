"""Keeps out other sites, and the other users of this machine.

Anyone on the machine can reach a loopback port, so each address holds a secret key. It is in the
path and not in a cookie, since a browser sends its cookies to every port of a host.
"""

import re
from secrets import compare_digest

from aiohttp import web
from aiohttp.typedefs import Handler, Middleware

# Any port, so that `ssh -L` can choose its own. Any other name may be a site's, rebound to here.
_LOCAL_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:[0-9]{1,5})?", re.IGNORECASE)

HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Referrer-Policy": "same-origin",  # so that a link to an article's source keeps the key here
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",  # so that Back shows what holds now
}


def admitting(key: str) -> Middleware:
    @web.middleware
    async def admit(request: web.Request, handler: Handler) -> web.StreamResponse:
        if refusal := _refusal(request, key):
            return web.Response(status=403, text=refusal)
        if request.path == f"/{key}":
            raise web.HTTPFound(f"/{key}/")
        return await handler(request)

    return admit


async def add_headers(_request: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(HEADERS)


def _refusal(request: web.Request, key: str) -> str | None:
    host = request.headers.get("Host", "")
    given = request.path[1:].partition("/")[0]
    if not _LOCAL_HOST.fullmatch(host):
        return "This page answers only as 127.0.0.1 or localhost. From afar, use `ssh -L`."
    if not (given.isascii() and compare_digest(given, key)):
        return "This address lacks the key, which is new at each start. Use the one `afcs ui` gave."
    if request.method not in ("GET", "HEAD") and request.headers.get("Origin") != f"http://{host}":
        return "Only the page itself can change the store. From a script, use `afcs reject`."
    return None
