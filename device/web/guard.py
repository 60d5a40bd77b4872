"""What every request must pass before any route sees it, so that no route can forget."""

from __future__ import annotations

import re
import socket
from collections.abc import Iterable
from ipaddress import ip_address

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from facelatch.device.web.credentials import Credentials
from facelatch.device.web.signin import cookie_name, signin_page
from facelatch.models.errors import InputError

OPEN = {("GET", "/healthz"), ("POST", "/signin")}  # the second refuses all but the right secret
BODY_BYTES = 65_536
UPLOAD_BYTES = {"/api/people": 40_000_000, "/api/import": 100_000_000}
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; "
    "style-src 'self' 'unsafe-inline'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
    "Cache-Control": "no-store",  # a removed face must not live on in a browser
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def own_names() -> list[str]:
    """What a home network may call this device. Nobody outside it can register any of these."""
    name = socket.gethostname().lower().partition(".")[0]
    return [
        "localhost",
        name,
        *(f"{name}.{end}" for end in ("local", "lan", "home.arpa", "internal")),
    ]


def is_signed_in(request: Request, credentials: Credentials) -> bool:
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() == "bearer":
        return credentials.is_token(token.strip())
    return credentials.is_session(request.cookies.get(cookie_name(request), ""))


def refusal(status: int, detail: str) -> Response:
    return JSONResponse(
        {"detail": detail}, status, {"WWW-Authenticate": "Bearer"} if status == 401 else {}
    )


class Guard:
    def __init__(self, app: ASGIApp, credentials: Credentials, hosts: Iterable[str]) -> None:
        self._app, self._credentials = app, credentials
        self._hosts = {*own_names(), *(host.lower() for host in hosts)}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(HEADERS)
            await send(message)

        if scope["type"] == "http":
            try:
                answer: ASGIApp = self._refusal(Request(scope)) or self._app
            except InputError as error:
                answer = refusal(503, str(error))
            await answer(scope, receive, send_with_headers)

    def _refusal(self, request: Request) -> Response | None:
        headers, path = request.headers, request.scope["path"]
        if not self._is_own_host(headers.get("host", "")):
            return refusal(400, "That is not this door's name. Add it to web.hosts in config.toml.")
        if request.method not in ("GET", "HEAD") and _is_cross_site(request):
            return refusal(403, "That request came from another site.")
        if (request.method, path) not in OPEN and not is_signed_in(request, self._credentials):
            if (request.method, path) == ("GET", "/"):
                return signin_page(self._credentials, code=request.query_params.get("code", ""))
            return refusal(401, "Sign in, or send a token.")
        if "transfer-encoding" in headers:
            return refusal(411, "Send the body with a Content-Length.")
        limit = UPLOAD_BYTES.get(path, BODY_BYTES)
        if int(headers.get("content-length", 0)) > limit:
            return refusal(413, f"That is over {limit / 1e6:g} MB. Send a smaller file.")
        return None

    def _is_own_host(self, header: str) -> bool:
        """DNS rebinding needs a name, so any bare address will do."""
        host = re.sub(r":\d+$", "", header.lower()).rstrip(".")
        try:
            return host in self._hosts or bool(ip_address(host.strip("[]")))
        except ValueError:
            return False


def _is_cross_site(request: Request) -> bool:
    """Browsers send at least one of these headers with a change. Other clients cannot be duped."""
    origin = request.headers.get("origin")
    own = {f"{scheme}://{request.headers['host']}" for scheme in (request.scope["scheme"], "https")}
    if origin is not None and origin not in own:
        return True
    return request.headers.get("sec-fetch-site", "none") not in ("none", "same-origin")
