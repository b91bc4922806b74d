"""Small pieces of HTTP that the guard, the logins and the demo share."""

from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, Response


def refusal(request: Request, status: int, message: str) -> Response:
    """As text for a person who opened an address, and as JSON for the page's script."""
    if "text/html" in request.headers.get("accept", ""):
        return PlainTextResponse(message, status)
    return JSONResponse({"error": message}, status)


def over_https(request: Request) -> bool:
    return request.scope["scheme"] == "https" or request.headers.get("x-forwarded-proto", "").startswith(
        "https"
    )
