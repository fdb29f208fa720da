"""Lets in only requests that carry the token, come to one of our names, and come from our pages."""

import hashlib
import hmac
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import quote, urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import HTMLResponse, PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

_LOOPBACK = {"localhost", "127.0.0.1", "::1"}
_COOKIE_LIFETIME_S = 30 * 24 * 3600
_SIGN_IN_PAGE = Path(__file__).with_name("sign_in.html").read_text("utf-8")
_HEADERS = {
    # Whatever a name or a prompt holds, the browser will contact no other host.
    "Content-Security-Policy": (
        "default-src 'self' data: blob: 'unsafe-inline' 'unsafe-eval'; frame-ancestors 'none'"
    ),
    # Pages on another port of this machine send our cookie, and must still get no footage.
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class AccessControl:
    """ASGI middleware, so it also covers Streamlit's own routes and its WebSocket."""

    def __init__(self, app: ASGIApp, token: str, hosts: Iterable[str], port: int) -> None:
        self._app = app
        self._token = token
        self._hosts = _LOOPBACK | {_host_name(host) for host in hosts} - {"0.0.0.0", ""}
        self._cookie = f"lap-access-{port}"  # browsers share cookies between ports
        self._pass = hashlib.sha256(token.encode()).hexdigest()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        answer = None if scope["type"] == "lifespan" else self._intercept(HTTPConnection(scope))
        if answer is None:
            await self._app(scope, receive, send_with_headers)
        elif scope["type"] == "websocket":
            await WebSocketClose(code=1008)(scope, receive, send)
        else:
            await answer(scope, receive, send_with_headers)

    def _intercept(self, request: HTTPConnection) -> Response | None:
        """Our own answer, or None to let the request through."""
        host, origin = request.headers.get("host", ""), request.headers.get("origin")
        if _host_name(host) not in self._hosts:
            return PlainTextResponse("Unknown host name. Add it to LAP_ALLOWED_HOSTS.", 403)
        if origin is not None and origin.lower().partition("://")[2] != host.lower():
            return PlainTextResponse("Requests from other sites are refused.", 403)
        if _same(request.query_params.get("token", ""), self._token):
            return self._sign_in(request)
        bearer = request.headers.get("authorization", "").removeprefix("Bearer ")
        if _same(request.cookies.get(self._cookie, ""), self._pass) or _same(bearer, self._token):
            return None
        return HTMLResponse(_SIGN_IN_PAGE, 401)

    def _sign_in(self, request: HTTPConnection) -> Response:
        """Trade the token for a cookie, and take it out of the address bar."""
        query = request.url.remove_query_params("token").query
        path = quote("/" + request.scope["path"].lstrip("/"))
        response = RedirectResponse(f"{path}?{query}" if query else path, 303)
        is_https = request.headers.get("x-forwarded-proto", request.url.scheme) == "https"
        response.set_cookie(
            self._cookie, self._pass, _COOKIE_LIFETIME_S, httponly=True, secure=is_https
        )
        return response


def _same(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.encode(), secret.encode())


def _host_name(host: str) -> str:
    """`[::1]:8501` is `::1`, and `https://Example.org` is `example.org`."""
    if host.count(":") > 1 and "[" not in host and "//" not in host:
        return host.lower()
    try:
        return urlsplit(host if "//" in host else f"//{host}").hostname or ""
    except ValueError:
        return ""
