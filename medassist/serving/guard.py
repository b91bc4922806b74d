"""What every request passes first, and every answer last."""

import re
import socket
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from medassist.serving.settings import Settings, is_address, is_loopback
from medassist.serving.web import refusal
from medassist.worklist.errors import log_fault

MAX_BODY = 16 * 2**20
# Each limits an upload as it arrives.
_UPLOADS = ("/room/teaching/import", "/room/import", "/api/studies", "/gradio_api/upload")
_OURS = re.compile(r"/((room|api)/.*|login|logout)")
# Of Gradio, only the page, its code and its queue: no proxy, history or monitoring.
# The upload and the file are ours, and any other path or method there would reach Gradio's.
_GRADIOS = re.compile(
    r"(GET|HEAD) /(|config|theme\.css|favicon\.ico|manifest\.json|(assets|static|svelte)/.*)"
    r"|GET /gradio_api/(info|queue/data|file=\w+/[\w.-]+)|POST /gradio_api/(upload|queue/join)"
)
_CHANGES = "/gradio_api/dev/reload"
_PAGES = ("/", "/login")
_OWN_ORIGIN_ONLY = (
    "default-src 'self' blob: data:; script-src 'self' blob: 'unsafe-inline' 'unsafe-eval'; "
    "style-src 'self' 'unsafe-inline'; object-src 'none'; base-uri 'self'; form-action 'self'"
)


class Guard:
    """`private` is a server without logins, for the person at this machine alone."""

    def __init__(self, app: ASGIApp, settings: Settings, private: bool) -> None:
        self._app = app
        self._limited = RequestBodyLimitMiddleware(app, MAX_BODY)
        self._settings = settings
        self._private = private
        machine = socket.gethostname()
        self._names = {name.lower() for name in (*settings.names, settings.host, machine, f"{machine}.local")}
        self._headers = {
            "content-security-policy": _OWN_ORIGIN_ONLY
            + ("" if settings.space else "; frame-ancestors 'none'"),
            "cache-control": "no-store",
            "referrer-policy": "same-origin",
            "x-content-type-options": "nosniff",
            "x-dns-prefetch-control": "off",
        }

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        started = False

        async def send_with_headers(message: Message) -> None:
            nonlocal started
            if message["type"] == "http.response.start":
                started = True
                headers = MutableHeaders(scope=message)
                if scope["path"].startswith("/assets/") and message["status"] == 200:
                    # Gradio names these files after their content.
                    headers["cache-control"] = "private, max-age=31536000, immutable"
                for name, value in self._headers.items():
                    headers.setdefault(name, value)
            await send(message)

        request = Request(scope)
        try:
            answer = self._enter_prefix(scope) or self._refuse(request)
            app = answer or (self._app if scope["path"] in _UPLOADS else self._limited)
            await app(scope, receive, send_with_headers)
        except ClientDisconnect:
            pass
        except Exception as error:
            log_fault("A request failed", error)
            if not started:
                await refusal(request, 500, "The server failed.")(scope, receive, send_with_headers)
        return None

    def _enter_prefix(self, scope: Scope) -> Response | None:
        """Works whether or not the proxy has taken the prefix off."""
        prefix = self._settings.prefix
        if scope["path"] == prefix:
            return RedirectResponse(f"{prefix}/")
        if scope["path"].startswith(f"{prefix}/"):
            scope["path"] = scope["path"].removeprefix(prefix)
        return None

    def _refuse(self, request: Request) -> Response | None:
        path = request.scope["path"]
        if not self._knows(_host_name(request.headers.get("host", ""))):
            return refusal(request, 421, "This server has another name. To give it this one, use --name.")
        if self._private and any(name in request.headers for name in ("forwarded", "x-forwarded-for")):
            return refusal(request, 403, "Behind a proxy, MedAssist needs logins: see `medassist user add`.")
        if _from_another_site(request) and not (
            request.method == "GET" and path in _PAGES and _opens(request)
        ):
            return refusal(request, 403, "A request from another site is refused.")
        gradios = _GRADIOS.fullmatch(f"{request.method} {path}") or (
            self._settings.watched and path == _CHANGES
        )
        if ".." in path or not (gradios or _OURS.fullmatch(path)):
            return refusal(request, 404, "There is nothing at this address.")
        if path in ("/", "/config"):
            # Gradio would read saved state from the file that a `deep_link` names.
            request.scope["query_string"] = b""
        return None

    def _knows(self, host: str) -> bool:
        """Another site can point its own name at this machine, and so become the page's origin."""
        if self._private:
            return is_loopback(host)
        return self._settings.space or is_loopback(host) or is_address(host) or host in self._names


def _host_name(authority: str) -> str:
    try:
        return (urlsplit(f"//{authority}").hostname or "").removesuffix(".")
    except ValueError:
        return ""


def _from_another_site(request: Request) -> bool:
    if site := request.headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    # Browsers send that header only over HTTPS and to loopback.
    origin = request.headers.get("origin")
    return origin is not None and origin.partition("://")[2] != request.headers.get("host")


def _opens(request: Request) -> bool:
    """Whether a person followed a link to it."""
    return request.headers.get("sec-fetch-mode") == "navigate"
