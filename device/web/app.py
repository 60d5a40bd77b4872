"""The routes, put together behind the guard."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from fastapi import Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.security import HTTPBearer
from fastapi.staticfiles import StaticFiles
from starlette.responses import FileResponse

from facelatch.device.service import Service
from facelatch.device.settings import Settings
from facelatch.device.web.admin import admin_routes
from facelatch.device.web.credentials import Credentials
from facelatch.device.web.guard import Guard, is_signed_in, refusal
from facelatch.device.web.health import health_routes
from facelatch.device.web.live import live_routes
from facelatch.device.web.people import people_routes
from facelatch.device.web.signin import STATIC, signin_routes
from facelatch.device.web.visits import visit_routes
from facelatch.models.errors import InputError


def make_app(service: Service, on_change: Callable[[Settings], None]) -> FastAPI:
    verifier, credentials = service.verifier, Credentials(service.verifier.home)
    # The interactive docs load scripts from elsewhere. The bearer here only describes the guard.
    bearer = Depends(HTTPBearer(auto_error=False))
    app = FastAPI(
        title="facelatch", version="1", docs_url=None, redoc_url=None, dependencies=[bearer]
    )
    app.add_middleware(Guard, credentials=credentials, hosts=verifier.settings.web.hosts)
    for router in (
        signin_routes(credentials),
        live_routes(service, partial(is_signed_in, credentials=credentials)),
        people_routes(verifier),
        visit_routes(verifier.gallery),
        admin_routes(service, credentials, on_change),
        health_routes(service),
    ):
        app.include_router(router)
    app.mount("/static", StaticFiles(directory=STATIC, follow_symlink=True))

    @app.get("/", include_in_schema=False)
    def page() -> Response:
        return FileResponse(STATIC / "index.html")

    @app.exception_handler(InputError)
    def explain(_: Request, error: InputError) -> Response:
        return refusal(400, str(error))

    @app.exception_handler(OSError)
    def explain_disk(_: Request, error: OSError) -> Response:
        return refusal(507, f"Nothing was changed: {error.strerror}. Check the door's disk.")

    @app.exception_handler(RequestValidationError)
    def explain_form(_: Request, error: RequestValidationError) -> Response:
        problem = error.errors()[0]  # without its input, which may be a secret
        return refusal(400, f"{problem['loc'][-1]}: {problem['msg'].removeprefix('Value error, ')}")

    return app
