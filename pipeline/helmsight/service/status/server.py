"""The HTTP server. It is read-only, and runs on a low-priority thread of its own."""

import asyncio
import ipaddress
import logging
import re
import socket
import threading
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from importlib.resources import files

from aiohttp import web

from helmsight.config.vessel import StatusSettings
from helmsight.core.status import Status
from helmsight.core.threads import lower_priority
from helmsight.service.health import HealthBoard
from helmsight.service.status.board import StatusBoard
from helmsight.service.status.metrics import metrics_text

log = logging.getLogger(__name__)

_MOST_CLIENTS = 64
_NICENESS = 15
_ASSETS = {
    "/": ("page.html", "text/html"),
    "/page.css": ("page.css", "text/css"),
    "/page.js": ("page.js", "text/javascript"),
}
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_LOCAL_HOST = re.compile(r"(localhost|[\d.]+|\[[\da-f:]+\])(:\d+)?")

# aiohttp logs a traceback for each request that it cannot parse. That is the client's trouble.
_CLIENT_LOG = logging.getLogger(f"{__name__}.clients")
_CLIENT_LOG.disabled = True

_Handler = Callable[[web.Request], Awaitable[web.StreamResponse]]


class StatusServer:
    """A port that is taken is reported and tried again; it stops nothing else."""

    def __init__(self, settings: StatusSettings, board: StatusBoard, health: HealthBoard) -> None:
        self._settings, self._board, self._health = settings, board, health
        self._stop: Callable[[], object] | None = None

    def ensure_listening(self) -> None:
        if self._stop or not self._settings.enabled:
            return
        host, port = self._settings.host, self._settings.port
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        try:
            listener = socket.create_server(
                (host, port), family=family, dualstack_ipv6=host == "::"
            )
        except (OSError, ValueError) as error:
            cause = str(getattr(error, "strerror", None) or error).partition(" (")[0]
            message = f"Cannot listen on {host}:{port}: {cause}. Set [status] port."
            self._health.report("status page", Status.UNAVAILABLE, message, fault=False)
            return
        shown, port = f"[{host}]" if ":" in host else host, listener.getsockname()[1]
        loop, stopping = asyncio.new_event_loop(), asyncio.Event()
        self._stop = partial(loop.call_soon_threadsafe, stopping.set)

        def run() -> None:
            lower_priority(_NICENESS)
            loop.run_until_complete(_serve(listener, self._board, stopping))
            loop.close()

        threading.Thread(target=run, name="status", daemon=True).start()
        self._health.clear("status page")
        log.info("The status page is at http://%s:%d/", shown, port)

    def stop(self) -> None:
        if self._stop:
            self._stop()


async def _serve(listener: socket.socket, board: StatusBoard, stopping: asyncio.Event) -> None:
    is_private = ipaddress.ip_address(listener.getsockname()[0]).is_loopback
    app = _application(board, is_private=is_private)
    runner = web.AppRunner(app, access_log=None, logger=_CLIENT_LOG, shutdown_timeout=0.1)
    await runner.setup()

    def accept() -> asyncio.Protocol:
        """The oldest clients make room, so that idle ones neither pile up nor lock others out."""
        assert runner.server is not None
        for client in runner.server.connections[:-_MOST_CLIENTS]:
            client.force_close()
        return runner.server()

    server = await asyncio.get_running_loop().create_server(accept, sock=listener)
    await stopping.wait()
    server.close()
    with suppress(OSError):
        await runner.cleanup()


def _application(board: StatusBoard, *, is_private: bool) -> web.Application:
    @web.middleware
    async def guard(request: web.Request, handler: _Handler) -> web.StreamResponse:
        # A web page elsewhere could otherwise point its own name at this address, and read on.
        if is_private and not _LOCAL_HOST.fullmatch(request.headers.get("Host") or "0"):
            raise web.HTTPForbidden(text="Open this page as localhost.\n")
        try:
            return await handler(request)
        except web.HTTPException:
            raise
        except Exception as error:
            log.error("The status page failed with %r. Please report this.", error)
            raise

    async def add_headers(_: web.Request, response: web.StreamResponse) -> None:
        response.headers.update(_HEADERS)

    async def asset(request: web.Request) -> web.Response:
        name, kind = _ASSETS[request.path]
        return web.Response(
            text=files(__package__).joinpath(name).read_text("utf-8"), content_type=kind
        )

    async def state(_: web.Request) -> web.Response:
        return web.json_response(board.state())

    async def metrics(_: web.Request) -> web.Response:
        kind = {"Content-Type": "text/plain; version=0.0.4; charset=utf-8"}
        return web.Response(body=metrics_text(board.state()), headers=kind)

    async def healthz(_: web.Request) -> web.Response:
        working = board.is_working()
        lines = ["ok" if working else "not working", *board.health.troubles(), ""]
        return web.Response(text="\n".join(lines), status=200 if working else 503)

    async def picture(request: web.Request) -> web.Response:
        jpeg = board.picture(int(request.match_info["index"]), request.match_info.get("map"))
        if jpeg is None:
            raise web.HTTPNotFound()
        return web.Response(body=jpeg, content_type="image/jpeg")

    app = web.Application(middlewares=[guard])
    app.on_response_prepare.append(add_headers)
    app.add_routes(
        [
            *(web.get(path, asset) for path in _ASSETS),
            web.get("/state.json", state),
            web.get("/metrics", metrics),
            web.get("/healthz", healthz),
            web.get("/cameras/{index:[0-9]{1,3}}.jpg", picture),
            web.get("/cameras/{index:[0-9]{1,3}}-{map}.jpg", picture),
        ]
    )
    return app
