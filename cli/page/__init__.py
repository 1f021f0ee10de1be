"""The web page of `afcs ui`: HTML from Jinja, served by aiohttp on the loopback address."""

import asyncio
import os
import secrets
import socket
from collections.abc import Awaitable, Callable
from pathlib import Path

from aiohttp import web

from afcs_store.cli.page import guard, views
from afcs_store.cli.page.rendering import Renderer
from afcs_store.db.driver import first_line, is_database_fault
from afcs_store.errors import AfcsError, UsageError
from afcs_store.store import Store

LOOPBACK = "127.0.0.1"


def serve(store: Store, port: int, announce: Callable[[str], None]) -> None:
    """Serve until Ctrl-C or SIGTERM. `announce` is given the address once the port is open."""
    try:
        listener = socket.create_server((LOOPBACK, port))
    except OSError as error:
        raise AfcsError(
            f"Cannot listen on port {port}: {os.strerror(error.errno or 0)}. "
            "Give another --port, or --port 0 for any that is free."
        ) from None
    key = secrets.token_urlsafe(16)
    url = f"http://{LOOPBACK}:{listener.getsockname()[1]}/{key}/"
    app = application(store, key)
    web.run_app(
        app, sock=listener, access_log=None, shutdown_timeout=1, print=lambda _: announce(url)
    )


def application(store: Store, key: str) -> web.Application:
    """Every address begins with the key."""
    root = f"/{key}/"
    renderer = Renderer(root)
    app = web.Application(middlewares=[guard.admitting(key)])
    app.on_response_prepare.append(guard.add_headers)
    app.router.add_static(f"{root}static", Path(__file__).parent / "static")
    app.router.add_post(f"{root}reject", _handler(store, renderer, views.reject))
    for path, view in views.ROUTES.items():
        app.router.add_get(root + path, _handler(store, renderer, view))
    return app


def _handler(
    store: Store, renderer: Renderer, view: views.View
) -> Callable[[web.Request], Awaitable[web.Response]]:
    def respond(given: dict[str, object]) -> web.Response:
        try:
            return renderer.response(view(store, views.asked(given)))
        except AfcsError as error:
            return renderer.error(str(error), 400 if isinstance(error, UsageError) else 503)
        except Exception as error:
            if not is_database_fault(error):
                raise
            return renderer.error(f"The database failed: {first_line(error)}. Check it.", 503)

    async def handle(request: web.Request) -> web.Response:
        form = await request.post()
        return await asyncio.to_thread(respond, {**request.query, **form, **request.match_info})

    return handle
