"""Set-up, signing in and signing out."""

from __future__ import annotations

import html
import math
import threading
import time
from pathlib import Path
from string import Template
from urllib.parse import parse_qsl

from fastapi import APIRouter, Request
from starlette.concurrency import run_in_threadpool
from starlette.responses import HTMLResponse, RedirectResponse, Response

from facelatch.device.door.lockout import Lockout
from facelatch.device.web.credentials import SESSION_S, Credentials
from facelatch.models.errors import InputError

STATIC = Path(__file__).parent / "static"
MAX_CLIENTS = 1000


def cookie_name(request: Request) -> str:
    """Cookies ignore ports, and two doors may share an address."""
    return f"facelatch_{(request.scope.get('server') or ('', 0))[1]}"


def signin_page(
    credentials: Credentials, problem: str = "", code: str = "", status: int = 401
) -> Response:
    """It carries its own style, since not even a style sheet is served before signing in."""
    form = "signin.html" if credentials.is_set_up else "setup.html"
    page = Template((STATIC / "gate.html").read_text(encoding="utf-8")).substitute(
        style=(STATIC / "base.css").read_text(encoding="utf-8"),
        form=Template((STATIC / form).read_text(encoding="utf-8")).substitute(
            code=html.escape(code)
        ),
        problem=html.escape(problem),
    )
    return HTMLResponse(page, status)


class Gate:
    """One guess at a time, and a growing wait after wrong ones: for each address, and for all."""

    def __init__(self, credentials: Credentials) -> None:
        self._credentials, self._one_at_a_time = credentials, threading.Lock()
        self._everyone = Lockout(longest_wait_s=30, memory_s=3600, free_failures=30)
        self._clients: dict[str, Lockout] = {}

    def try_secret(self, client: str, form: dict[str, str]) -> Response | None:
        """The refusal, or None when the secret is right."""
        credentials = self._credentials
        code, password = form.get("code", ""), form.get("password", "")
        with self._one_at_a_time:
            now = time.monotonic()
            own = self._clients.get(
                client, Lockout(longest_wait_s=900, memory_s=86_400, free_failures=4)
            )
            if wait_s := math.ceil(max(own.wait_s(now), self._everyone.wait_s(now))):
                page = signin_page(credentials, f"Too many tries. Wait {wait_s} s.", code, 429)
                page.headers["Retry-After"] = str(wait_s)
                return page
            set_up = credentials.is_set_up
            try:
                right = (
                    credentials.is_password(password)
                    if set_up
                    else credentials.set_up(code, password)
                )
            except InputError as error:
                return signin_page(credentials, str(error), code, 400)
            self._clients.pop(client, None)
            if right:
                return None
            own.fail(now)
            self._everyone.fail(now)
            self._clients = dict([*self._clients.items(), (client, own)][-MAX_CLIENTS:])
            return signin_page(
                credentials, f"That is not the {'password' if set_up else 'set-up code'}."
            )


def signin_routes(credentials: Credentials) -> APIRouter:
    router, gate = APIRouter(include_in_schema=False), Gate(credentials)

    @router.post("/signin")
    async def sign_in(request: Request) -> Response:
        form = dict(parse_qsl((await request.body()).decode(errors="replace")))
        client = request.client.host if request.client else ""
        if refused := await run_in_threadpool(gate.try_secret, client, form):
            return refused
        response = RedirectResponse("/", 303)
        response.set_cookie(
            cookie_name(request),
            await run_in_threadpool(credentials.open_session),
            max_age=SESSION_S,
            secure=request.scope["scheme"] == "https",
            httponly=True,
            samesite="strict",
        )
        return response

    @router.post("/signout")
    def sign_out(request: Request) -> Response:
        credentials.close_session(request.cookies.get(cookie_name(request), ""))
        response = RedirectResponse("/", 303)
        response.delete_cookie(cookie_name(request))
        return response

    return router
