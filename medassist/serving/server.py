"""Listening on a port, for as long as a `with` block lasts."""

import logging
import os
import socket
import ssl
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn
from starlette.types import ASGIApp

from medassist.errors import MedAssistError
from medassist.serving.settings import DEFAULT_PORT, Settings

_PORTS_TO_TRY = 100


def listen(settings: Settings) -> socket.socket:
    ports = range(DEFAULT_PORT, DEFAULT_PORT + _PORTS_TO_TRY) if settings.port is None else [settings.port]
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    for port in ports:
        try:
            listener = socket.create_server((settings.host, port), family=family)
        except OSError as error:
            cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such address"
        else:
            # Connections inherit it. Without it, each answer's body waits 40 ms behind its headers.
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            return listener
    raise MedAssistError(
        f"Cannot listen on {settings.host}, port {ports[0]}: {cause}. See --host and --port."
    )


def address(settings: Settings, listener: socket.socket) -> str:
    """Where a browser on this machine finds the page."""
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    scheme = "https" if settings.certificate else "http"
    return f"{scheme}://{f'[{host}]' if ':' in host else host}:{port}{settings.prefix}/"


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config) -> None:
        super().__init__(config)
        self.settled = threading.Event()

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        try:
            await super().startup(sockets)
        finally:
            self.settled.set()


@contextmanager
def answering(app: ASGIApp, settings: Settings, listener: socket.socket) -> Iterator[None]:
    config = uvicorn.Config(
        app,
        log_config=None,
        log_level=logging.ERROR,
        access_log=False,
        server_header=False,
        ws="none",
        # Longer than a proxy keeps an idle connection, so that it never writes to one that is closing.
        timeout_keep_alive=75,
        timeout_graceful_shutdown=5,
        ssl_certfile=settings.certificate,
        ssl_keyfile=settings.key,
    )
    try:
        config.load()
    except (ssl.SSLError, OSError) as error:
        raise MedAssistError(
            f"The certificate {settings.certificate} or its key is unusable: {error}"
        ) from error
    server = _Server(config)
    thread = threading.Thread(target=server.run, args=([listener],), name="server", daemon=True)
    thread.start()
    try:
        server.settled.wait()
        if not server.started:
            raise MedAssistError("The server did not start.")
        yield
    finally:
        server.should_exit = True
        thread.join()
