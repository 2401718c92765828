"""The HTTP server. It answers GET and nothing else."""

import ipaddress
import json
import logging
import re
import socket
import socketserver
import threading
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from importlib.resources import files
from typing import Any

from helmsight.core.threads import give_way
from helmsight.service.config import StatusConfig
from helmsight.service.health import HealthBoard
from helmsight.service.status.board import StatusBoard

log = logging.getLogger(__name__)

_MOST_CLIENTS = 24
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


class StatusServer:
    """A port that is taken is reported and tried again; it stops nothing else."""

    def __init__(self, settings: StatusConfig, board: StatusBoard, health: HealthBoard) -> None:
        self._settings, self._board, self._health = settings, board, health
        self._server: _Server | None = None

    def __enter__(self) -> "StatusServer":
        self.ensure_listening()
        return self

    def __exit__(self, *_: object) -> None:
        if self._server:
            self._server.stop()

    def ensure_listening(self) -> None:
        if self._server or not self._settings.enabled:
            return
        host, port = self._settings.host, self._settings.port
        try:
            self._server = _Server(host, port, self._board)
        except OSError as error:
            message = f"Cannot listen on {host}:{port}: {error.strerror}. Set [status] port."
            self._health.report("status page", "unavailable", message, fault=False)
            return
        self._health.clear("status page")
        shown = f"[{host}]" if ":" in host else host
        log.info("The status page is at http://%s:%d/", shown, self._server.server_address[1])


class _Server(socketserver.ThreadingTCPServer):
    allow_reuse_address = daemon_threads = True
    request_queue_size = _MOST_CLIENTS

    def __init__(self, host: str, port: int, board: StatusBoard) -> None:
        self.address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        super().__init__((host, port), _Handler)
        self.board = board
        self.is_private = ipaddress.ip_address(self.socket.getsockname()[0]).is_loopback
        self._clients = threading.BoundedSemaphore(_MOST_CLIENTS)
        self._stopping = False
        threading.Thread(target=self._serve, name="status", daemon=True).start()

    def _serve(self) -> None:
        give_way(_NICENESS)  # The threads that answer inherit it.
        while not self._stopping:
            self.handle_request()
        self.server_close()

    def stop(self) -> None:
        self._stopping = True
        self.socket.shutdown(socket.SHUT_RDWR)

    def verify_request(self, request: Any, client_address: Any) -> bool:
        return self._clients.acquire(blocking=False)

    def finish_request(self, request: Any, client_address: Any) -> None:
        try:
            with suppress(OSError):
                super().finish_request(request, client_address)
        finally:
            self._clients.release()


class _Handler(BaseHTTPRequestHandler):
    server: _Server
    timeout = 5

    def log_message(self, format: str, *args: Any) -> None:
        pass

    def do_GET(self) -> None:
        status, kind, body = self._answer(self.path.partition("?")[0])
        self.send_response(status)
        charset = "" if kind.startswith("image") else "; charset=utf-8"
        sized = {"Content-Type": kind + charset, "Content-Length": str(len(body))}
        for name, value in (_HEADERS | sized).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def _answer(self, path: str) -> tuple[HTTPStatus, str, bytes]:
        board = self.server.board
        # A web page elsewhere could otherwise point its own name at this address, and read on.
        local = re.fullmatch(
            r"(localhost|[\d.]+|\[[\da-f:]+\])(:\d+)?", self.headers["Host"] or "0"
        )
        if self.server.is_private and not local:
            return HTTPStatus.FORBIDDEN, "text/plain", b"Open this page as localhost.\n"
        if path in _ASSETS:
            name, kind = _ASSETS[path]
            return HTTPStatus.OK, kind, files(__package__).joinpath(name).read_bytes()
        if path == "/state.json":
            return HTTPStatus.OK, "application/json", json.dumps(board.state()).encode()
        if path == "/metrics":
            from helmsight.service.status.metrics import metrics_text

            return HTTPStatus.OK, "text/plain; version=0.0.4", metrics_text(board.state())
        if path == "/healthz":
            working = board.is_working()
            lines = ["ok" if working else "not working", *board.troubles(), ""]
            status = HTTPStatus.OK if working else HTTPStatus.SERVICE_UNAVAILABLE
            return status, "text/plain", "\n".join(lines).encode()
        match = re.fullmatch(r"/cameras/(\d{1,3})(?:-([a-z]+))?\.jpg", path, re.ASCII)
        if match and (picture := board.picture(int(match[1]), match[2])):
            return HTTPStatus.OK, "image/jpeg", picture
        return HTTPStatus.NOT_FOUND, "text/plain", b"Not found.\n"
